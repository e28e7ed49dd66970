//! STATE: the plugin's keys as of a final block. Each generation of it is a
//! column family, so that a new one can be built while the old one serves.

use std::sync::Arc;

use anyhow::{Context, Result};
use borsh::{BorshDeserialize, BorshSerialize};
use rocksdb::{DB, DBRawIteratorWithThreadMode, Options, ReadOptions, WriteBatch};

use super::database::{Database, Snapshot, decode};
use super::{BlockId, KeyRange, Layer};

/// The id of the generation that serves.
const ACTIVE_KEY: &[u8] = b"active";
const FAMILY_PREFIX: &str = "state-";

/// Plugins with equal identities write the same keys.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct StateIdentity {
    pub plugin_name: String,
    pub state_version: u32,
}

#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub struct Generation {
    pub id: u32,
    pub identity: StateIdentity,
    /// The last block whose writes it holds.
    pub cursor: Option<BlockId>,
}

/// Names both a generation's column family and its record.
fn name(id: u32) -> String {
    format!("{FAMILY_PREFIX}{id}")
}

impl Database {
    pub fn active_generation(&self) -> Result<Option<Generation>> {
        let Some(id) = self.db.get(ACTIVE_KEY)? else {
            return Ok(None);
        };
        let record = self.db.get(name(decode(&id)?))?;
        decode(&record.context("the active generation has no record")?).map(Some)
    }

    pub fn create_generation(&self, identity: StateIdentity) -> Result<Generation> {
        let id = self.generation_ids()?.max().map_or(1, |newest| newest + 1);
        self.create_family(&name(id))?;
        Ok(Generation {
            id,
            identity,
            cursor: None,
        })
    }

    /// Makes `generation` the one that serves, and drops all others.
    pub fn activate(&self, generation: &Generation) -> Result<()> {
        let mut batch = WriteBatch::default();
        batch.put(name(generation.id), borsh::to_vec(generation)?);
        batch.put(ACTIVE_KEY, borsh::to_vec(&generation.id)?);
        self.db.write(batch)?;
        // Dropping a family is durable at once, so the switch must be too.
        self.db.flush_wal(true)?;
        (self.generation_ids()?.filter(|&id| id != generation.id))
            .try_for_each(|id| self.drop_generation(id))
    }

    pub fn drop_generation(&self, id: u32) -> Result<()> {
        self.db.delete(name(id))?;
        Ok(self.db.drop_cf(&name(id))?)
    }

    /// Stores `writes` together with the generation's new cursor.
    pub fn commit(&self, generation: &Generation, writes: &Layer) -> Result<()> {
        let name = name(generation.id);
        let family = self.family(&name)?;
        let mut batch = WriteBatch::default();
        for (key, value) in writes {
            match value {
                Some(value) => batch.put_cf(&family, key, value),
                None => batch.delete_cf(&family, key),
            }
        }
        batch.put(name, borsh::to_vec(generation)?);
        self.db.write(batch).context("cannot write the state")
    }

    pub fn state(self: &Arc<Self>, generation: &Generation) -> Result<StateSnapshot> {
        let snapshot = Snapshot::take(self, &[&name(generation.id)])?;
        Ok(StateSnapshot(Arc::new(snapshot)))
    }

    fn generation_ids(&self) -> Result<impl Iterator<Item = u32>> {
        let names = DB::list_cf(&Options::default(), self.db.path())?;
        Ok((names.into_iter()).filter_map(|name| name.strip_prefix(FAMILY_PREFIX)?.parse().ok()))
    }
}

#[derive(Clone)]
pub struct StateSnapshot(Arc<Snapshot>);

impl StateSnapshot {
    pub(super) fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        self.0.get(0, key)
    }

    /// A cursor on the first key of `range`, in its direction.
    pub(super) fn seek(&self, range: &KeyRange) -> DBRawIteratorWithThreadMode<'_, DB> {
        let mut options = ReadOptions::default();
        options.set_iterate_lower_bound(range.start);
        if let Some(end) = range.end {
            options.set_iterate_upper_bound(end);
        }
        let mut cursor = self.0.cursor(0, options);
        if range.reverse {
            cursor.seek_to_last();
        } else {
            cursor.seek(range.start);
        }
        cursor
    }
}
