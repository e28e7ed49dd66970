use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::cmp::Ordering;

use super::table::{decode, encode};
use super::{Key, Store, Table, Value};
use crate::contract::{View, Write};

const LISTED_WRITES: usize = 24;

/// The writes of one transaction. Reads see them.
pub struct Batch<'a> {
    store: &'a dyn Store,
    /// Most transactions write so little that a list is quicker than a tree.
    list: Vec<Write>,
    /// A bit for each table that the list has a key of, or that shares its bit with one.
    listed_tables: u64,
    /// Takes all the writes once the list is full.
    tree: BTreeMap<WrittenKey, Option<Vec<u8>>>,
}

#[derive(PartialEq, Eq)]
struct WrittenKey(Vec<u8>);

/// Eight bytes at a time. WASM's `memcmp` takes one, and a transaction can write
/// half a million keys that differ only at their ends.
pub(crate) fn compare(mut ours: &[u8], mut theirs: &[u8]) -> Ordering {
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
            list: Vec::with_capacity(LISTED_WRITES),
            listed_tables: 0,
            tree: BTreeMap::new(),
        }
    }

    pub fn has_feature(&self, name: &str) -> bool {
        self.store.has_feature(name)
    }

    pub fn get<K: Key, V: Value>(&self, table: &Table<K, V>, key: &K) -> Option<V> {
        let key = WrittenKey(table.key(key));
        match self.write_to(&key) {
            Some(written) => written.as_deref().map(decode),
            None => stored(self.store, &key).as_deref().map(decode),
        }
    }

    /// The value if this batch has put it, which costs no read.
    pub(crate) fn written<K: Key, V: Value>(&self, table: &Table<K, V>, key: &K) -> Option<V> {
        self.write_to(&WrittenKey(table.key(key)))?
            .as_deref()
            .map(decode)
    }

    pub fn put<K: Key, V: Value>(&mut self, table: &Table<K, V>, key: &K, value: &V) {
        *self.slot(table.key(key), |_| None) = Some(encode(value));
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
        *self.slot(table.key(key), |_| None) = None;
    }

    /// Changes a value, starting from its default, and returns the new one.
    pub fn update<K: Key, V: Value + Default>(
        &mut self,
        table: &Table<K, V>,
        key: &K,
        change: impl FnOnce(&mut V),
    ) -> V {
        let store = self.store;
        let bytes = self.slot(table.key(key), |key| stored(store, key));
        let mut value = bytes.as_deref().map(decode).unwrap_or_default();
        change(&mut value);
        *bytes = Some(encode(&value));
        value
    }

    pub fn into_writes(mut self) -> Vec<Write> {
        let writes = self.tree.into_iter();
        (self.list).extend(writes.map(|(WrittenKey(key), value)| Write { key, value }));
        self.list
    }

    /// The write to `key`, which `initial` begins if there is none.
    fn slot(
        &mut self,
        key: Vec<u8>,
        initial: impl FnOnce(&WrittenKey) -> Option<Vec<u8>>,
    ) -> &mut Option<Vec<u8>> {
        if self.list.len() == LISTED_WRITES {
            let writes = self.list.drain(..);
            (self.tree).extend(writes.map(|Write { key, value }| (WrittenKey(key), value)));
        }
        let key = WrittenKey(key);
        if !self.tree.is_empty() {
            return self.tree.entry(key).or_insert_with_key(initial);
        }
        let place = self.place_in_list(&key).unwrap_or_else(|| {
            let value = initial(&key);
            self.listed_tables |= table_bit(&key.0);
            self.list.push(Write { key: key.0, value });
            self.list.len() - 1
        });
        &mut self.list[place].value
    }

    fn write_to(&self, key: &WrittenKey) -> Option<&Option<Vec<u8>>> {
        let listed = self.place_in_list(key).map(|at| &self.list[at].value);
        listed.or_else(|| self.tree.get(key))
    }

    fn place_in_list(&self, WrittenKey(key): &WrittenKey) -> Option<usize> {
        if self.listed_tables & table_bit(key) == 0 {
            return None;
        }
        // The tag alone tells most keys apart.
        (self.list.iter()).position(|it| it.key[0] == key[0] && compare(&it.key, key).is_eq())
    }
}

fn table_bit(key: &[u8]) -> u64 {
    1 << (key[0] % 61)
}

fn stored(store: &dyn Store, key: &WrittenKey) -> Option<Vec<u8>> {
    store.get(View::WithPending, &key.0)
}
