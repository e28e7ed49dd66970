//! Writes that have not reached the state: a block's, or those of many gathered for one commit.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::hint::black_box;
use std::sync::{LazyLock, OnceLock};

use anyhow::Result;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use memo_primitives::KeyRange;

use super::overlay::{Overlay, Value, Write, Writes, directed};

/// One for all layers, so that merging them hashes nothing.
static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);

const READ_TOGETHER: usize = 64;

/// Hashed and in one buffer, because an ordered map of allocations costs more than the handlers.
#[derive(Clone, Default)]
pub struct Layer {
    bytes: Vec<u8>,
    /// In the order of their first writes.
    slots: Vec<Slot>,
    /// Places in `slots`. It is small enough for the processor's cache, which a table of slots is not.
    table: HashTable<u32>,
    /// Kept only from the first scan on. Memo's handlers make none.
    order: OnceLock<BTreeSet<Box<[u8]>>>,
}

/// A key in `bytes`, followed by room for its value.
#[derive(Clone, Copy)]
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

    fn is_of(&self, (hash, key): (u64, &[u8]), bytes: &[u8]) -> bool {
        self.hash == hash && self.key(bytes) == key
    }

    fn value_start(&self) -> usize {
        self.start + self.key_length as usize
    }
}

impl Layer {
    /// Makes room for more.
    pub fn reserve(&mut self, keys: usize, bytes: usize) {
        self.bytes.reserve(bytes);
        self.slots.reserve(keys);
        (self.table).reserve(keys, |&place| self.slots[place as usize].hash);
    }

    /// About what it takes in memory.
    pub fn size(&self) -> usize {
        self.bytes.len() + self.slots.len() * size_of::<Slot>()
    }

    pub fn insert(&mut self, key: &[u8], value: Option<&[u8]>) {
        self.insert_hashed(hash(key), (key, value));
    }

    pub fn add(&mut self, newer: &Self) {
        for slot in &newer.slots {
            self.insert_hashed(slot.hash, newer.write(slot));
        }
    }

    /// Takes the writes of `newer` to the keys that it has already.
    pub(super) fn update_from(&mut self, newer: &Self) {
        let slots = self.slots.iter();
        let found = slots.filter_map(|slot| newer.find(slot.hash, slot.key(&self.bytes)));
        for slot in Vec::from_iter(found) {
            self.insert_hashed(slot.hash, newer.write(slot));
        }
    }

    /// It keeps its memory.
    pub(super) fn clear(&mut self) {
        self.bytes.clear();
        self.slots.clear();
        self.table.clear();
        self.order.take();
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn get(&self, key: &[u8]) -> Option<Option<&[u8]>> {
        if self.slots.is_empty() {
            return None;
        }
        Some(self.find(hash(key), key)?.value(&self.bytes))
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
        (0..slots.len()).map(move |at| {
            // Reads that are made together miss the processor's cache together.
            if at % READ_TOGETHER == 0 {
                let ahead = slots[at..].iter().take(READ_TOGETHER);
                black_box(ahead.fold(0, |all, (_, it)| {
                    all ^ self.bytes.get(it.start).unwrap_or(&0)
                }));
            }
            self.write(slots[at].1)
        })
    }

    /// Does now what the first scan would wait for.
    pub fn prepare_for_scans(&self) {
        self.order();
    }

    pub(super) fn hashes(&self, is_wanted: impl Fn(&[u8]) -> bool) -> impl Iterator<Item = u64> {
        let slots = self.slots.iter();
        (slots.filter(move |slot| is_wanted(slot.key(&self.bytes)))).map(|slot| slot.hash)
    }

    fn find(&self, hash: u64, key: &[u8]) -> Option<&Slot> {
        let slot = |place: &u32| &self.slots[*place as usize];
        (self
            .table
            .find(hash, |it| slot(it).is_of((hash, key), &self.bytes)))
        .map(slot)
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
        let slots = &mut self.slots;
        let is_key = |&place: &u32| slots[place as usize].is_of((hash, key), bytes);
        match (self.table).entry(hash, is_key, |&place| slots[place as usize].hash) {
            Entry::Vacant(entry) => {
                entry.insert(slots.len() as u32);
                slots.push(append(bytes, content.len()));
                if let Some(order) = self.order.get_mut() {
                    order.insert(key.into());
                }
            }
            Entry::Occupied(entry) => match &mut slots[*entry.get() as usize] {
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
    fn lookup(&self, key: &[u8]) -> Result<Option<Value>> {
        Ok(self.get(key).map(|value| value.map(Vec::from)))
    }

    fn within<'a>(&'a self, range: &KeyRange<'a>) -> Writes<'a> {
        let keys = self.order().range::<[u8], _>(range.bounds());
        directed(keys.map(|key| (&**key, self.get(key).flatten())), range)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_keeps_growing_takes_a_few_times_its_size() {
        let (mut layer, value) = (Layer::default(), [7; 10_000]);
        (0..=value.len()).for_each(|length| layer.insert(b"key", Some(&value[..length])));
        assert_eq!(layer.get(b"key"), Some(Some(&value[..])));
        assert!(layer.size() < 5 * value.len());
    }
}
