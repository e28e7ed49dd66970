//! One generation at one moment.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use memo_primitives::KeyRange;
use rocksdb::ReadOptions;

use super::ingest::RECORD_KEY;
use super::key_filter::KeyFilter;
use super::overlay::Value;
use super::recent_rows::RecentRows;
use crate::database::families::family_name;
use crate::database::{Cursor, Database, Snapshot};

#[derive(Clone)]
pub struct StateSnapshot {
    snapshot: Arc<Snapshot>,
    generation: u32,
    /// Only handlers have one: it is of the newest snapshot, and a view may hold an older.
    pub(super) cache: Option<Arc<HandlerCache>>,
}

/// Spares handlers most reads of RocksDB.
#[derive(Default)]
pub(super) struct HandlerCache {
    pub keys: KeyFilter,
    pub rows: RecentRows,
}

impl StateSnapshot {
    pub(super) fn take(database: &Arc<Database>, generation: u32) -> Result<Self> {
        Ok(Self {
            snapshot: Arc::new(Snapshot::take(database, &[&family_name(generation)])?),
            generation,
            cache: None,
        })
    }

    pub(super) fn folder(&self) -> &Path {
        self.snapshot.borrow_owner().db.path()
    }

    /// `None` if it takes a read of RocksDB.
    pub(super) fn known(&self, key: &[u8]) -> Option<Value> {
        match &self.cache {
            _ if key == RECORD_KEY => Some(None),
            Some(cache) if !cache.keys.may_hold(key) => Some(None),
            Some(cache) => cache.rows.get(key),
            None => None,
        }
    }

    pub(super) fn get(&self, key: &[u8]) -> Result<Value> {
        let value = self.check_read(self.snapshot.get(0, key))?;
        self.note(key, &value);
        Ok(value)
    }

    pub(super) fn get_many<'a>(
        &self,
        keys: impl Iterator<Item = &'a [u8]> + Clone,
    ) -> Result<Vec<Value>> {
        let values = self.check_read(self.snapshot.get_many(0, keys.clone()))?;
        keys.zip(&values).for_each(|(key, it)| self.note(key, it));
        Ok(values)
    }

    pub(super) fn check_read<T>(&self, read: Result<T, rocksdb::Error>) -> Result<T> {
        self.snapshot
            .borrow_owner()
            .check_read(self.generation, read)
    }

    /// A cursor on the first key of `range`, in its direction.
    pub(super) fn seek(&self, range: &KeyRange) -> Cursor<'_> {
        self.seek_with(range, ReadOptions::default())
    }

    /// What it reads pushes nothing out of the readers' cache.
    pub(super) fn each_key_under(&self, first: u8, mut each: impl FnMut(&[u8])) -> Result<()> {
        let (end, mut options) = (first.checked_add(1).map(|it| [it]), ReadOptions::default());
        options.fill_cache(false);
        let range = KeyRange {
            start: &[first],
            end: end.as_ref().map(|it| &it[..]),
            reverse: false,
            limit: u32::MAX,
        };
        let mut cursor = self.seek_with(&range, options);
        while let Some(key) = cursor.key() {
            each(key);
            cursor.next();
        }
        self.check_read(cursor.status())
    }

    pub(super) fn estimate_keys(&self) -> Result<u64> {
        let database = self.snapshot.borrow_owner();
        let family = database.family(&family_name(self.generation))?;
        let keys = (database.db).property_int_value_cf(&family, "rocksdb.estimate-num-keys")?;
        Ok(keys.unwrap_or(0))
    }

    fn seek_with(&self, range: &KeyRange, mut options: ReadOptions) -> Cursor<'_> {
        options.set_iterate_lower_bound(range.start);
        options.set_iterate_upper_bound(range.end.unwrap_or(RECORD_KEY).min(RECORD_KEY));
        let mut cursor = self.snapshot.cursor(0, options);
        if range.reverse {
            cursor.seek_to_last();
        } else {
            cursor.seek(range.start);
        }
        cursor
    }

    fn note(&self, key: &[u8], value: &Value) {
        match (&self.cache, value) {
            (Some(cache), Some(value)) => cache.rows.keep(key, value),
            (Some(cache), None) => cache.keys.note_miss(key),
            (None, _) => {}
        }
    }
}
