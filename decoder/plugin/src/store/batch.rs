use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::cmp::Ordering;

use super::table::{decode, encode};
use super::{Key, Store, Table, Value};
use crate::contract::{View, Write};

const LISTED_WRITES: usize = 16;

/// The writes of one transaction. Reads see them.
pub struct Batch<'a> {
    store: &'a dyn Store,
    /// Most transactions write so little that a list is quicker than a tree. The last write wins.
    newest: Vec<Write>,
    older: BTreeMap<WrittenKey, Option<Vec<u8>>>,
}

#[derive(PartialEq, Eq)]
struct WrittenKey(Vec<u8>);

/// Eight bytes at a time. WASM's `memcmp` takes one, and a transaction can write
/// half a million keys that differ only at their ends.
fn compare(mut ours: &[u8], mut theirs: &[u8]) -> Ordering {
    while let (Some((our_word, our_rest)), Some((their_word, their_rest))) =
        (ours.split_first_chunk(), theirs.split_first_chunk())
        && u64::from_ne_bytes(*our_word) == u64::from_ne_bytes(*their_word)
    {
        (ours, theirs) = (our_rest, their_rest);
    }
    match (ours.first_chunk(), theirs.first_chunk()) {
        (Some(&ours), Some(&theirs)) => u64::from_be_bytes(ours).cmp(&u64::from_be_bytes(theirs)),
        _ => ours.cmp(theirs),
    }
}

impl Ord for WrittenKey {
    fn cmp(&self, other: &Self) -> Ordering {
        compare(&self.0, &other.0)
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
            newest: Vec::with_capacity(LISTED_WRITES),
            older: BTreeMap::new(),
        }
    }

    pub fn get<K: Key, V: Value>(&self, table: &Table<K, V>, key: &K) -> Option<V> {
        self.read(&WrittenKey(table.key(key)))
    }

    pub fn put<K: Key, V: Value>(&mut self, table: &Table<K, V>, key: &K, value: &V) {
        self.write(table.key(key), Some(encode(value)));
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
        self.write(table.key(key), None);
    }

    /// Changes a value, starting from its default, and returns the new one.
    pub fn update<K: Key, V: Value + Default>(
        &mut self,
        table: &Table<K, V>,
        key: &K,
        change: impl FnOnce(&mut V),
    ) -> V {
        let key = WrittenKey(table.key(key));
        let mut value = self.read(&key).unwrap_or_default();
        change(&mut value);
        self.write(key.0, Some(encode(&value)));
        value
    }

    pub fn into_writes(mut self) -> Vec<Write> {
        if self.older.is_empty() {
            return self.newest;
        }
        self.file_newest();
        let writes = self.older.into_iter();
        writes
            .map(|(WrittenKey(key), value)| Write { key, value })
            .collect()
    }

    fn read<V: Value>(&self, key: &WrittenKey) -> Option<V> {
        // The tag alone tells most keys apart.
        let is_key = |write: &&Write| {
            write.key.first() == key.0.first() && compare(&write.key, &key.0).is_eq()
        };
        let listed = self.newest.iter().rfind(is_key).map(|write| &write.value);
        match listed.or_else(|| self.older.get(key)) {
            Some(written) => written.as_deref().map(decode),
            None => (self.store.get(View::WithPending, &key.0).as_deref()).map(decode),
        }
    }

    fn write(&mut self, key: Vec<u8>, value: Option<Vec<u8>>) {
        if self.newest.len() == LISTED_WRITES {
            self.file_newest();
        }
        self.newest.push(Write { key, value });
    }

    fn file_newest(&mut self) {
        let writes = self.newest.drain(..);
        (self.older).extend(writes.map(|Write { key, value }| (WrittenKey(key), value)));
    }
}
