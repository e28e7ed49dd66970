use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::cmp::Ordering;
use core::slice;

use super::table::{decode, encode};
use super::{Key, Store, Table, Value};
use crate::contract::{View, Write};

/// The writes of one transaction. Reads see them.
pub struct Batch<'a> {
    store: &'a dyn Store,
    writes: BTreeMap<WrittenKey, Option<Vec<u8>>>,
}

/// Compared eight bytes at a time. WASM's `memcmp` takes one, and a transaction
/// can write half a million keys that differ only at their ends.
#[derive(PartialEq, Eq)]
struct WrittenKey(Vec<u8>);

impl Ord for WrittenKey {
    fn cmp(&self, other: &Self) -> Ordering {
        let (mut ours, mut theirs) = (&self.0[..], &other.0[..]);
        while let (Some((our_word, our_rest)), Some((their_word, their_rest))) =
            (ours.split_first_chunk(), theirs.split_first_chunk())
            && u64::from_ne_bytes(*our_word) == u64::from_ne_bytes(*their_word)
        {
            (ours, theirs) = (our_rest, their_rest);
        }
        match (ours.first_chunk(), theirs.first_chunk()) {
            (Some(&ours), Some(&theirs)) => {
                u64::from_be_bytes(ours).cmp(&u64::from_be_bytes(theirs))
            }
            _ => ours.cmp(theirs),
        }
    }
}

impl PartialOrd for WrittenKey {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<'a> Batch<'a> {
    pub fn new(store: &'a dyn Store) -> Self {
        Self {
            store,
            writes: BTreeMap::new(),
        }
    }

    pub fn get<K: Key, V: Value>(&self, table: &Table<K, V>, key: &K) -> Option<V> {
        let key = WrittenKey(table.key(key));
        match self.writes.get(&key) {
            Some(written) => written.as_deref().map(decode),
            None => stored(self.store, &key).as_deref().map(decode),
        }
    }

    pub fn put<K: Key, V: Value>(&mut self, table: &Table<K, V>, key: &K, value: &V) {
        self.writes
            .insert(WrittenKey(table.key(key)), Some(encode(value)));
    }

    /// Puts `value` unless the key has one, and says whether it did.
    pub fn put_new<K: Key, V: Value>(&mut self, table: &Table<K, V>, key: &K, value: &V) -> bool {
        let is_new = self.get(table, key).is_none();
        if is_new {
            self.put(table, key, value);
        }
        is_new
    }

    pub fn delete<K: Key, V>(&mut self, table: &Table<K, V>, key: &K) {
        self.writes.insert(WrittenKey(table.key(key)), None);
    }

    /// Changes a value, starting from its default, and returns the new one.
    pub fn update<K: Key, V: Value + Default>(
        &mut self,
        table: &Table<K, V>,
        key: &K,
        change: impl FnOnce(&mut V),
    ) -> V {
        let slot = self.writes.entry(WrittenKey(table.key(key)));
        let bytes = slot.or_insert_with_key(|key| stored(self.store, key));
        let mut value = bytes.as_deref().map(decode).unwrap_or_default();
        change(&mut value);
        *bytes = Some(encode(&value));
        value
    }

    pub fn into_writes(self) -> Vec<Write> {
        let writes = self.writes.into_iter();
        writes
            .map(|(WrittenKey(key), value)| Write { key, value })
            .collect()
    }
}

fn stored(store: &dyn Store, key: &WrittenKey) -> Option<Vec<u8>> {
    store
        .get(View::WithPending, slice::from_ref(&key.0))
        .pop()?
}
