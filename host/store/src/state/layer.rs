//! Writes that have not reached the state: a block's, or those of many gathered for one commit.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::mem;
use std::sync::{LazyLock, OnceLock};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::overlay::{Bounds, Overlay, Write, Writes};

/// One for all layers, so that merging them hashes nothing.
static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);

const COPIED_BYTES: usize = 1 << 20;

/// Hashed and in one buffer, because an ordered map of allocations costs more than the handlers.
#[derive(Clone, Default)]
pub struct Layer {
    bytes: Vec<u8>,
    slots: HashTable<Slot>,
    /// Kept only from the first scan on. Memo's handlers make none.
    order: OnceLock<BTreeSet<Box<[u8]>>>,
}

/// A key in `bytes`, followed by room for its value.
#[derive(Clone)]
struct Slot {
    hash: u64,
    start: usize,
    key_length: u32,
    room: u32,
    value_length: Option<u32>,
}

pub(super) fn hash(key: &[u8]) -> u64 {
    HASHER.hash_one(key)
}

impl Slot {
    fn key<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        &bytes[self.start..self.value_start()]
    }

    fn value<'a>(&self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        Some(&bytes[self.value_start()..][..self.value_length? as usize])
    }

    fn value_start(&self) -> usize {
        self.start + self.key_length as usize
    }
}

impl Layer {
    pub fn with_capacity(keys: usize, bytes: usize) -> Self {
        Self {
            bytes: Vec::with_capacity(bytes),
            slots: HashTable::with_capacity(keys),
            order: OnceLock::new(),
        }
    }

    /// About what it takes in memory.
    pub fn size(&self) -> usize {
        self.bytes.len() + self.slots.len() * size_of::<Slot>()
    }

    pub fn insert(&mut self, key: &[u8], value: Option<&[u8]>) {
        self.insert_hashed(hash(key), (key, value));
    }

    pub fn add(&mut self, newer: &Self) {
        // Both tables iterate in hash order, so without room the inserts would all collide.
        self.slots.reserve(newer.slots.len(), |slot| slot.hash);
        for slot in &newer.slots {
            self.insert_hashed(slot.hash, newer.write(slot));
        }
    }

    /// As `add`, but of a large layer it copies nothing.
    pub fn absorb(&mut self, mut newer: Self) {
        if newer.size() <= self.size().max(COPIED_BYTES) {
            return self.add(&newer);
        }
        newer.order.take();
        let older = mem::replace(self, newer);
        for slot in &older.slots {
            if self.lookup(slot.key(&older.bytes)).is_none() {
                self.insert_hashed(slot.hash, older.write(slot));
            }
        }
    }

    /// In no order.
    pub fn writes(&self) -> impl Iterator<Item = Write<'_>> {
        self.slots.iter().map(|slot| self.write(slot))
    }

    /// RocksDB takes keys in order several times faster.
    pub fn sorted(&self) -> impl Iterator<Item = Write<'_>> {
        // Most comparisons end in the first bytes, and then follow no pointer.
        let start = |key: &[u8]| {
            let (mut start, length) = ([0; 16], key.len().min(16));
            start[..length].copy_from_slice(&key[..length]);
            u128::from_be_bytes(start)
        };
        let key = |slot: &Slot| slot.key(&self.bytes);
        let mut slots = Vec::from_iter(self.slots.iter().map(|slot| (start(key(slot)), slot)));
        slots.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| key(a.1).cmp(key(b.1))));
        slots.into_iter().map(|(_, slot)| self.write(slot))
    }

    /// Does now what the first scan would wait for.
    pub fn prepare_for_scans(&self) {
        self.order();
    }

    pub(super) fn hashes(&self) -> impl Iterator<Item = u64> {
        self.slots.iter().map(|slot| slot.hash)
    }

    fn order(&self) -> &BTreeSet<Box<[u8]>> {
        (self.order).get_or_init(|| self.sorted().map(|(key, _)| key.into()).collect())
    }

    fn write(&self, slot: &Slot) -> Write<'_> {
        (slot.key(&self.bytes), slot.value(&self.bytes))
    }

    fn insert_hashed(&mut self, hash: u64, (key, value): Write) {
        let (bytes, content) = (&mut self.bytes, value.unwrap_or_default());
        let value_length = value.map(|value| value.len() as u32);
        let append = |bytes: &mut Vec<u8>, room: usize| {
            let start = bytes.len();
            bytes.extend_from_slice(key);
            bytes.extend_from_slice(content);
            bytes.resize(start + key.len() + room, 0);
            Slot {
                hash,
                start,
                key_length: key.len() as u32,
                room: room as u32,
                value_length,
            }
        };
        let is_key = |slot: &Slot| slot.hash == hash && slot.key(bytes) == key;
        match self.slots.entry(hash, is_key, |slot| slot.hash) {
            Entry::Vacant(entry) => {
                entry.insert(append(bytes, content.len()));
                if let Some(order) = self.order.get_mut() {
                    order.insert(key.into());
                }
            }
            Entry::Occupied(entry) => match entry.into_mut() {
                slot if content.len() <= slot.room as usize => {
                    bytes[slot.value_start()..][..content.len()].copy_from_slice(content);
                    slot.value_length = value_length;
                }
                // With room to spare, so that a value that keeps growing leaves little behind.
                slot => *slot = append(bytes, content.len() * 3 / 2),
            },
        }
    }
}

impl Overlay for Layer {
    fn lookup(&self, key: &[u8]) -> Option<Option<&[u8]>> {
        if self.slots.is_empty() {
            return None;
        }
        let hash = hash(key);
        let is_key = |slot: &Slot| slot.hash == hash && slot.key(&self.bytes) == key;
        Some(self.slots.find(hash, is_key)?.value(&self.bytes))
    }

    fn within<'a>(&'a self, bounds: Bounds<'a>) -> Writes<'a> {
        let keys = self.order().range::<[u8], _>(bounds);
        Box::new(keys.map(|key| (&**key, self.lookup(key).flatten())))
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Bound::Unbounded;

    use super::*;

    #[test]
    fn the_newer_write_wins_whichever_layer_is_larger() {
        for size in [1, 2 * COPIED_BYTES] {
            let (mut older, mut newer, large) = (Layer::default(), Layer::default(), vec![7; size]);
            for key in [b"a", b"b", b"c"] {
                older.insert(key, Some(b"old"));
            }
            newer.insert(b"a", None);
            newer.insert(b"b", Some(&large));
            older.absorb(newer);
            let expected: [Write; 3] = [(b"a", None), (b"b", Some(&large)), (b"c", Some(b"old"))];
            assert!(older.within((Unbounded, Unbounded)).eq(expected));
        }
    }

    #[test]
    fn a_value_that_keeps_growing_takes_a_few_times_its_size() {
        let (mut layer, value) = (Layer::default(), [7; 10_000]);
        (0..=value.len()).for_each(|length| layer.insert(b"key", Some(&value[..length])));
        assert_eq!(layer.lookup(b"key"), Some(Some(&value[..])));
        assert!(layer.size() < 5 * value.len());
    }
}
