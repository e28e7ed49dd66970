use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::slice;

use super::table::{decode, encode};
use super::{Key, Store, Table, Value};
use crate::contract::{View, Write};

/// The writes of one transaction. Reads see them.
pub struct Batch<'a> {
    store: &'a dyn Store,
    writes: BTreeMap<Vec<u8>, Option<Vec<u8>>>,
}

impl<'a> Batch<'a> {
    pub fn new(store: &'a dyn Store) -> Self {
        Self {
            store,
            writes: BTreeMap::new(),
        }
    }

    pub fn get<K: Key, V: Value>(&self, table: &Table<K, V>, key: &K) -> Option<V> {
        let key = table.key(key);
        match self.writes.get(&key) {
            Some(written) => written.as_deref().map(decode),
            None => (self.store.get(View::WithPending, slice::from_ref(&key)))[0]
                .as_deref()
                .map(decode),
        }
    }

    pub fn put<K: Key, V: Value>(&mut self, table: &Table<K, V>, key: &K, value: &V) {
        self.writes.insert(table.key(key), Some(encode(value)));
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
        self.writes.insert(table.key(key), None);
    }

    /// Changes a value, starting from its default, and returns the new one.
    pub fn update<K: Key, V: Value + Default>(
        &mut self,
        table: &Table<K, V>,
        key: &K,
        change: impl FnOnce(&mut V),
    ) -> V {
        let mut value = self.get(table, key).unwrap_or_default();
        change(&mut value);
        self.put(table, key, &value);
        value
    }

    pub fn into_writes(self) -> Vec<Write> {
        let writes = self.writes.into_iter();
        writes.map(|(key, value)| Write { key, value }).collect()
    }
}
