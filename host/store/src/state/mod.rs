//! The state: the plugin's keys as of a final block, and the layers of writes above
//! it. Each generation is a column family, so that a new one can be built while the old one serves.

mod committer;
mod compaction;
mod draft;
mod ingest;
mod key_filter;
mod layer;
mod overlay;
mod recent_rows;
mod row_cache;
mod snapshot;
mod sorted_file;
mod stack;
#[cfg(test)]
mod testing;

use std::sync::Arc;

use anyhow::Result;
use borsh::{BorshDeserialize, BorshSerialize};
use itertools::Itertools;
use memo_primitives::{BlockId, Prefixes};
use rocksdb::WriteBatch;

pub use self::committer::{BATCH_BYTES, Committer};
pub use self::compaction::Compactor;
pub use self::draft::{BlockWrites, Draft};
use self::ingest::RECORD_KEY;
pub use self::layer::Layer;
pub use self::overlay::{SharedLayer, Write};
pub use self::row_cache::RowCache;
use self::snapshot::StateSnapshot;
pub use self::stack::Stack;
use crate::database::families::{REPAIRS, family_name};
use crate::database::{Database, decode};

/// Plugins with equal identities write the same keys.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct StateIdentity {
    pub plugin_name: String,
    pub state_version: u32,
    pub prefixes: Prefixes,
}

#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub struct Generation {
    pub id: u32,
    pub identity: StateIdentity,
    /// The first block that was applied to it.
    pub start_height: u32,
    /// The last block whose writes it holds.
    pub cursor: Option<BlockId>,
    /// The archive's revision when the first block was applied. It is stored in `repairs`, so that
    /// this record keeps its format.
    #[borsh(skip)]
    pub revision: u32,
}

#[derive(Clone)]
pub struct State(pub(crate) Arc<Database>);

impl State {
    pub(crate) fn open(database: Arc<Database>) -> Result<Self> {
        ingest::remove_unfinished_tables(database.db.path())?;
        Ok(Self(database))
    }

    /// `None` if it has been dropped.
    pub fn generation(&self, id: u32) -> Result<Option<Generation>> {
        let Ok(family) = self.0.family(&family_name(id)) else {
            return Ok(None);
        };
        let ingested = match self.0.check_read(id, self.0.db.get_cf(&family, RECORD_KEY)) {
            // It will be rebuilt.
            Err(_) if self.is_damaged(id) => None,
            ingested => ingested?,
        };
        let records = [ingested, self.0.db.get(family_name(id))?];
        let records = records.iter().flatten().map(|it| decode::<Generation>(it));
        // An older binary goes on from the ordinary record, and leaves the other behind.
        let generation = records
            .process_results(|all| all.max_by_key(|it| it.cursor.map(|block| block.height)))?;
        let revision = self
            .0
            .repair_record(family_name(id).as_bytes())?
            .unwrap_or(0);
        Ok(generation.map(|it| Generation { revision, ..it }))
    }

    pub fn create_generation(&self, identity: StateIdentity) -> Result<Generation> {
        let generation = Generation {
            id: self
                .0
                .generation_ids()?
                .max()
                .map_or(1, |newest| newest + 1),
            identity,
            start_height: 0,
            cursor: None,
            revision: 0,
        };
        // The record first, so that no family can be taken for an older one's.
        self.0
            .put(family_name(generation.id), borsh::to_vec(&generation)?)?;
        self.0.db.flush_wal(true)?;
        self.0.create_family(&family_name(generation.id))?;
        Ok(generation)
    }

    /// Stores `writes` together with the generation's new cursor.
    pub fn commit<'a>(
        &self,
        generation: &Generation,
        writes: impl IntoIterator<Item = Write<'a>>,
    ) -> Result<()> {
        let name = family_name(generation.id);
        let family = self.0.family(&name)?;
        let mut batch = self.revision_batch(generation)?;
        for (key, value) in writes {
            match value {
                Some(value) => batch.put_cf(&family, key, value),
                None => batch.delete_cf(&family, key),
            }
        }
        batch.delete_cf(&family, RECORD_KEY);
        batch.put(name, borsh::to_vec(generation)?);
        self.0.write(batch)
    }

    /// Whether a read of the generation has met damage.
    pub fn is_damaged(&self, generation: u32) -> bool {
        self.0.damage.in_generation(generation)
    }

    fn revision_batch(&self, generation: &Generation) -> Result<WriteBatch> {
        let mut batch = WriteBatch::default();
        if generation.revision > 0 {
            let revision = borsh::to_vec(&generation.revision)?;
            batch.put_cf(
                &self.0.family(REPAIRS)?,
                family_name(generation.id),
                revision,
            );
        }
        Ok(batch)
    }

    fn snapshot(&self, generation: &Generation) -> Result<StateSnapshot> {
        StateSnapshot::take(&self.0, generation.id)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::database::damage::is_suspected;

    #[test]
    fn a_view_of_a_dropped_generation_raises_no_new_suspicion() {
        let (_folder, state, generation) = testing::empty_state();
        let database = &*state.0;
        let mut rng = fastrand::Rng::with_seed(1);
        let value: Vec<_> = (0..10_000).map(|_| rng.u8(..)).collect();
        let writes = [(&b"key"[..], Some(&*value))];
        state.commit(&generation, writes).unwrap();
        let family = database.family(&family_name(generation.id)).unwrap();
        database.db.flush_cf(&family).unwrap();
        let name = &database.db.live_files().unwrap()[0].name;
        let table = database.db.path().join(name.trim_start_matches('/'));
        let mut bytes = fs::read(&table).unwrap();
        bytes[100] ^= 1;
        fs::write(table, bytes).unwrap();

        let view = Stack::new(state.snapshot(&generation).unwrap());
        let is_suspected_after_a_read = || {
            assert!(view.get(&Layer::default(), b"key").is_err());
            is_suspected(database.db.path())
        };
        assert!(is_suspected_after_a_read());
        database.drop_generation(generation.id).unwrap();
        assert!(!is_suspected_after_a_read());
        assert!(!state.is_damaged(generation.id));
    }
}
