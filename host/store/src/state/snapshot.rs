//! One generation at one moment.

use std::sync::Arc;

use anyhow::Result;
use memo_primitives::KeyRange;
use rocksdb::ReadOptions;

use super::layer;
use crate::bloom::BloomFilter;
use crate::database::families::family_name;
use crate::database::{Cursor, Database, Snapshot};

#[derive(Clone)]
pub struct StateSnapshot {
    snapshot: Arc<Snapshot>,
    generation: u32,
    pub(super) filter: Option<Arc<BloomFilter>>,
}

impl StateSnapshot {
    pub(super) fn take(database: &Arc<Database>, generation: u32) -> Result<Self> {
        Ok(Self {
            snapshot: Arc::new(Snapshot::take(database, &[&family_name(generation)])?),
            generation,
            filter: None,
        })
    }

    pub(super) fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        if self
            .filter
            .as_ref()
            .is_some_and(|it| !it.may_hold(layer::hash(key)))
        {
            return Ok(None);
        }
        self.check_read(self.snapshot.get(0, key))
    }

    pub(super) fn get_many<'a>(
        &self,
        keys: impl Iterator<Item = &'a [u8]>,
    ) -> Result<Vec<Option<Vec<u8>>>> {
        self.check_read(self.snapshot.get_many(0, keys))
    }

    pub(super) fn check_read<T>(&self, read: Result<T, rocksdb::Error>) -> Result<T> {
        self.snapshot
            .borrow_owner()
            .check_read(self.generation, read)
    }

    /// A cursor on the first key of `range`, in its direction.
    pub(super) fn seek(&self, range: &KeyRange) -> Cursor<'_> {
        let mut options = ReadOptions::default();
        options.set_iterate_lower_bound(range.start);
        if let Some(end) = range.end {
            options.set_iterate_upper_bound(end);
        }
        let mut cursor = self.snapshot.cursor(0, options);
        if range.reverse {
            cursor.seek_to_last();
        } else {
            cursor.seek(range.start);
        }
        cursor
    }
}
