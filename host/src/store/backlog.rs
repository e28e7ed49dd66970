//! The writes of many blocks, gathered for one commit.

use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;

use foldhash::fast::RandomState;

use super::Layer;
use super::stack::{Bounds, Overlay, Writes};

/// Hashed, because keeping this many keys in order would cost more than making them.
#[derive(Default)]
pub struct Backlog {
    writes: HashMap<Vec<u8>, Option<Vec<u8>>, RandomState>,
    /// Kept only from the first scan on. Memo's handlers make none.
    order: OnceLock<BTreeSet<Vec<u8>>>,
    bytes: usize,
}

impl Backlog {
    /// About what it takes in memory.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn add(&mut self, layer: Layer) {
        if let Some(order) = self.order.get_mut() {
            order.extend(layer.keys().cloned());
        }
        let size = |value: &Option<Vec<u8>>| value.as_ref().map_or(0, Vec::len);
        for (key, value) in layer {
            let key_bytes = key.len() + 2 * size_of::<Vec<u8>>();
            self.bytes += size(&value);
            match self.writes.insert(key, value) {
                Some(replaced) => self.bytes -= size(&replaced),
                None => self.bytes += key_bytes,
            }
        }
    }

    /// RocksDB takes keys in order several times faster.
    pub fn sorted(&self) -> impl Iterator<Item = (&Vec<u8>, &Option<Vec<u8>>)> {
        // Most comparisons end in the first bytes, and then follow no pointer.
        let start = |key: &[u8]| {
            let (mut start, length) = ([0; 16], key.len().min(16));
            start[..length].copy_from_slice(&key[..length]);
            u128::from_be_bytes(start)
        };
        let writes = self.writes.iter();
        let mut writes: Vec<_> = writes
            .map(|(key, value)| (start(key), key, value))
            .collect();
        writes.sort_unstable();
        writes.into_iter().map(|(_, key, value)| (key, value))
    }
}

impl Overlay for Backlog {
    fn lookup(&self, key: &[u8]) -> Option<&Option<Vec<u8>>> {
        self.writes.get(key)
    }

    fn within<'a>(&'a self, bounds: Bounds<'a>) -> Writes<'a> {
        let order = (self.order).get_or_init(|| self.writes.keys().cloned().collect());
        let keys = order.range::<[u8], _>(bounds);
        Box::new(keys.map(|key| (key, &self.writes[key])))
    }
}
