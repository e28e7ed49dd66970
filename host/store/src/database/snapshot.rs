//! Reads of the database as it was at one moment.

use std::sync::Arc;

use anyhow::Result;
use borsh::BorshDeserialize;
use rocksdb::{DB, DBRawIteratorWithThreadMode, ReadOptions, SnapshotWithThreadMode};

use super::{Database, Family, decode};

pub type Cursor<'a> = DBRawIteratorWithThreadMode<'a, DB>;

struct Pinned<'a> {
    /// Kept, because making options for each read would slow it.
    options: ReadOptions,
    snapshot: SnapshotWithThreadMode<'a, DB>,
    families: Vec<Family<'a>>,
}

self_cell::self_cell!(
    /// Some column families at one moment. They stay readable while it lives,
    /// even if they are dropped from the database.
    pub struct Snapshot {
        owner: Arc<Database>,
        #[covariant]
        dependent: Pinned,
    }
);

impl Snapshot {
    /// Reads name a family by its index in `names`.
    pub fn take(database: &Arc<Database>, names: &[&str]) -> Result<Self> {
        Self::try_new(database.clone(), |database| {
            let families = names.iter().map(|name| database.family(name));
            let families = families.collect::<Result<_>>()?;
            let (snapshot, mut options) = (database.db.snapshot(), ReadOptions::default());
            options.set_snapshot(&snapshot);
            Ok(Pinned {
                options,
                snapshot,
                families,
            })
        })
    }

    pub fn get(&self, family: usize, key: &[u8]) -> Result<Option<Vec<u8>>, rocksdb::Error> {
        let (db, pinned) = (&self.borrow_owner().db, self.borrow_dependent());
        db.get_cf_opt(&pinned.families[family], key, &pinned.options)
    }

    pub fn get_many<'a>(
        &self,
        family: usize,
        keys: impl Iterator<Item = &'a [u8]>,
    ) -> Result<Vec<Option<Vec<u8>>>, rocksdb::Error> {
        let (db, pinned) = (&self.borrow_owner().db, self.borrow_dependent());
        let values =
            db.batched_multi_get_cf_opt(&pinned.families[family], keys, false, &pinned.options);
        (values.into_iter())
            .map(|value| Ok(value?.map(|value| value.to_vec())))
            .collect()
    }

    pub fn record<T: BorshDeserialize>(&self, family: usize, key: &[u8]) -> Result<Option<T>> {
        let record = self.check_archive_read(self.get(family, key))?;
        record.as_deref().map(decode).transpose()
    }

    pub fn check_archive_read<T>(&self, read: Result<T, rocksdb::Error>) -> Result<T> {
        self.borrow_owner().check_archive_read(read)
    }

    pub fn cursor(&self, family: usize, options: ReadOptions) -> Cursor<'_> {
        let pinned = self.borrow_dependent();
        (pinned.snapshot).raw_iterator_cf_opt(&pinned.families[family], options)
    }
}
