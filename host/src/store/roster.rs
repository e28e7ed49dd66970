//! Which plugins the folder holds, and the generation of each. It is one
//! record, so a crash leaves a whole old roster or a whole new one.

use anyhow::{Context, Result};
use borsh::{BorshDeserialize, BorshSerialize};
use rocksdb::WriteBatch;

use super::database::{Database, decode};

const ROSTER_KEY: &[u8] = b"roster";
const PLUGIN_PREFIX: &str = "plugin-";

#[derive(Clone, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Seat {
    pub plugin_sha256: String,
    /// Whether the plugin came with the binary, so that a newer binary replaces it.
    pub built_in: bool,
    /// Two plugins that promise the same writes share one.
    pub generation: u32,
}

#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub struct Roster {
    pub active: Seat,
    /// What a rollback returns to.
    pub previous: Option<Seat>,
    /// A swap that is under way.
    pub candidate: Option<Seat>,
}

impl Roster {
    fn seats(&self) -> impl Iterator<Item = &Seat> {
        [&self.active]
            .into_iter()
            .chain(&self.previous)
            .chain(&self.candidate)
    }
}

impl Database {
    pub fn roster(&self) -> Result<Option<Roster>> {
        self.db.get(ROSTER_KEY)?.as_deref().map(decode).transpose()
    }

    /// To be called before a roster names it.
    pub fn store_plugin(&self, sha256: &str, wasm: &[u8]) -> Result<()> {
        self.put(plugin_key(sha256), wasm)
    }

    pub fn plugin(&self, seat: &Seat) -> Result<Vec<u8>> {
        let wasm = self.db.get(plugin_key(&seat.plugin_sha256))?;
        wasm.with_context(|| format!("the database lacks plugin {}", seat.plugin_sha256))
    }

    /// Stores `roster`, and drops every plugin and generation that it does not name.
    pub fn save_roster(&self, roster: &Roster) -> Result<()> {
        let mut batch = WriteBatch::default();
        for seat in self.roster()?.iter().flat_map(Roster::seats) {
            if roster
                .seats()
                .all(|kept| kept.plugin_sha256 != seat.plugin_sha256)
            {
                batch.delete(plugin_key(&seat.plugin_sha256));
            }
        }
        batch.put(ROSTER_KEY, borsh::to_vec(roster)?);
        self.write(batch)?;
        // Dropping a family is durable at once, so the switch must be too.
        self.db.flush_wal(true)?;
        (self.generation_ids()?)
            .filter(|&id| roster.seats().all(|seat| seat.generation != id))
            .try_for_each(|id| self.drop_generation(id))
    }
}

fn plugin_key(sha256: &str) -> String {
    format!("{PLUGIN_PREFIX}{sha256}")
}
