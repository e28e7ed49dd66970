//! Remembers reads of a view that does not change. Most pages show the same few posts and authors.

use std::sync::Arc;

use foldhash::fast::RandomState;
use memo_primitives::KeyRange;
use quick_cache::Weighter;
use quick_cache::sync::{Cache, DefaultLifecycle};

use super::overlay::Value;

const VALUES_BYTES: u64 = 16 << 20;
const SCANS_BYTES: u64 = 4 << 20;
/// Longer values would evict many short ones, which are read more often.
const LONGEST_VALUE_BYTES: usize = 1000;
const LONGEST_SCAN_BYTES: usize = 32 << 10;
/// What an entry takes besides its content.
const ENTRY_BYTES: usize = 96;

type Bounded<V> = Cache<Vec<u8>, V, Size, RandomState>;

pub struct RowCache {
    values: Bounded<Value>,
    scans: Bounded<Arc<Rows>>,
}

/// The outcome of one scan.
#[derive(Default)]
pub(super) struct Rows {
    bytes: Vec<u8>,
    lengths: Vec<(u32, u32)>,
}

#[derive(Clone)]
struct Size;

impl Weighter<Vec<u8>, Value> for Size {
    fn weight(&self, key: &Vec<u8>, value: &Value) -> u64 {
        (ENTRY_BYTES + key.len() + value.as_ref().map_or(0, Vec::len)) as u64
    }
}

impl Weighter<Vec<u8>, Arc<Rows>> for Size {
    fn weight(&self, range: &Vec<u8>, rows: &Arc<Rows>) -> u64 {
        let content = rows.bytes.capacity() + size_of_val(&*rows.lengths);
        (2 * ENTRY_BYTES + range.len() + content) as u64
    }
}

impl RowCache {
    pub(super) fn new() -> Self {
        fn bounded<V: Clone>(bytes: u64, usual_bytes: u64) -> Bounded<V>
        where
            Size: Weighter<Vec<u8>, V>,
        {
            let (entries, hasher) = ((bytes / usual_bytes) as usize, RandomState::default());
            Cache::with(entries, bytes, Size, hasher, DefaultLifecycle::default())
        }
        Self {
            values: bounded(VALUES_BYTES, 200),
            scans: bounded(SCANS_BYTES, 1000),
        }
    }

    pub(super) fn value(&self, key: &[u8]) -> Option<Value> {
        self.values.get(key)
    }

    pub(super) fn keep_value(&self, key: &[u8], value: &Value) {
        if value.as_ref().map_or(0, Vec::len) <= LONGEST_VALUE_BYTES {
            self.values.insert(key.into(), value.clone());
        }
    }

    pub(super) fn scan(&self, range: &KeyRange) -> Option<Arc<Rows>> {
        self.scans.get(&name(range))
    }

    pub(super) fn keep_scan(&self, range: &KeyRange, rows: Rows) {
        self.scans.insert(name(range), Arc::new(rows));
    }
}

impl Rows {
    /// `None` once they are too many to keep.
    pub fn with(mut self, key: &[u8], value: &[u8]) -> Option<Self> {
        (self.bytes.len() + key.len() + value.len() <= LONGEST_SCAN_BYTES).then(|| {
            self.bytes.extend_from_slice(key);
            self.bytes.extend_from_slice(value);
            self.lengths.push((key.len() as u32, value.len() as u32));
            self
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        let mut rest = &*self.bytes;
        let mut take = move |length: u32| rest.split_off(..length as usize);
        (self.lengths.iter()).map_while(move |&(key, value)| take(key).zip(take(value)))
    }
}

fn name(range: &KeyRange) -> Vec<u8> {
    let mut name = Vec::with_capacity(128);
    let parts = (range.start, range.end, range.reverse, range.limit);
    borsh::to_writer(&mut name, &parts).expect("a Vec takes any write");
    name
}
