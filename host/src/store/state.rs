//! STATE: the plugin's keys as of a final block. Each generation of it is a
//! column family, so that a new one can be built while the old one serves.

use std::sync::Arc;

use anyhow::Result;
use borsh::{BorshDeserialize, BorshSerialize};
use rocksdb::{DB, Options, ReadOptions, WriteBatch};

use super::database::{Database, REPAIRS, decode};
use super::key_filter::KeyFilter;
use super::snapshot::{Cursor, Snapshot};
use super::{BlockId, KeyRange, Write};
use crate::wire::Prefixes;

const FAMILY_PREFIX: &str = "state-";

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
    /// The archive's, when its first block was applied. It has a record of its own.
    #[borsh(skip)]
    pub revision: u32,
}

/// Names both a generation's column family and its record.
pub(super) fn family_name(id: u32) -> String {
    format!("{FAMILY_PREFIX}{id}")
}

pub(super) fn generation_id(family: &str) -> Option<u32> {
    family.strip_prefix(FAMILY_PREFIX)?.parse().ok()
}

impl Database {
    /// `None` if it has been dropped.
    pub fn generation(&self, id: u32) -> Result<Option<Generation>> {
        let record = self
            .db
            .get(family_name(id))?
            .filter(|_| self.family(&family_name(id)).is_ok());
        let generation: Option<Generation> = record.as_deref().map(decode).transpose()?;
        let revision = self.repair_record(family_name(id).as_bytes())?.unwrap_or(0);
        Ok(generation.map(|it| Generation { revision, ..it }))
    }

    pub fn create_generation(&self, identity: StateIdentity) -> Result<Generation> {
        let generation = Generation {
            id: self.generation_ids()?.max().map_or(1, |newest| newest + 1),
            identity,
            start_height: 0,
            cursor: None,
            revision: 0,
        };
        // The record first, so that no family can be taken for an older one's.
        self.put(family_name(generation.id), borsh::to_vec(&generation)?)?;
        self.db.flush_wal(true)?;
        self.create_family(&family_name(generation.id))?;
        Ok(generation)
    }

    pub(super) fn drop_generation(&self, id: u32) -> Result<()> {
        self.db.drop_cf(&family_name(id))?;
        self.forget_damage(id);
        let mut batch = WriteBatch::default();
        batch.delete(family_name(id));
        batch.delete_cf(&self.family(REPAIRS)?, family_name(id));
        self.write(batch)
    }

    /// Stores `writes` together with the generation's new cursor.
    pub fn commit<'a>(
        &self,
        generation: &Generation,
        writes: impl IntoIterator<Item = Write<'a>>,
    ) -> Result<()> {
        let name = family_name(generation.id);
        let family = self.family(&name)?;
        let mut batch = WriteBatch::default();
        for (key, value) in writes {
            match value {
                Some(value) => batch.put_cf(&family, key, value),
                None => batch.delete_cf(&family, key),
            }
        }
        if generation.revision > 0 {
            let revision = borsh::to_vec(&generation.revision)?;
            batch.put_cf(&self.family(REPAIRS)?, &name, revision);
        }
        batch.put(name, borsh::to_vec(generation)?);
        self.write(batch)
    }

    pub fn state(self: &Arc<Self>, generation: &Generation) -> Result<StateSnapshot> {
        let snapshot = Snapshot::take(self, &[&family_name(generation.id)])?;
        Ok(StateSnapshot {
            snapshot: Arc::new(snapshot),
            generation: generation.id,
            filter: None,
        })
    }

    pub(super) fn generation_ids(&self) -> Result<impl Iterator<Item = u32>> {
        let names = DB::list_cf(&Options::default(), self.db.path())?;
        Ok((names.into_iter()).filter_map(|name| generation_id(&name)))
    }
}

#[derive(Clone)]
pub struct StateSnapshot {
    snapshot: Arc<Snapshot>,
    generation: u32,
    pub(super) filter: Option<Arc<KeyFilter>>,
}

impl StateSnapshot {
    pub(super) fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        if self.filter.as_ref().is_some_and(|it| !it.may_hold(key)) {
            return Ok(None);
        }
        self.vet(self.snapshot.get(0, key))
    }

    pub(super) fn get_many<'a>(
        &self,
        keys: impl Iterator<Item = &'a [u8]>,
    ) -> Result<Vec<Option<Vec<u8>>>> {
        self.vet(self.snapshot.get_many(0, keys))
    }

    pub(super) fn vet<T>(&self, read: Result<T, rocksdb::Error>) -> Result<T> {
        self.snapshot.borrow_owner().vet(self.generation, read)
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
