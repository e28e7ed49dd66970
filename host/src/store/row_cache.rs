//! Remembers reads of a view that does not change. Most pages show the same few posts and authors.

use anyhow::Result;
use foldhash::fast::RandomState;
use quick_cache::Weighter;
use quick_cache::sync::{Cache, DefaultLifecycle};

const BYTES: u64 = 16 << 20;
/// What an entry takes besides its key and value.
const ENTRY_BYTES: usize = 96;
const USUAL_BYTES: u64 = 200;

type Key = Vec<u8>;
type Value = Option<Vec<u8>>;

pub struct RowCache(Cache<Key, Value, Size, RandomState>);

#[derive(Clone)]
struct Size;

impl Weighter<Key, Value> for Size {
    fn weight(&self, key: &Key, value: &Value) -> u64 {
        (ENTRY_BYTES + key.len() + value.as_ref().map_or(0, Vec::len)) as u64
    }
}

impl RowCache {
    pub(super) fn new() -> Self {
        let (rows, hasher) = ((BYTES / USUAL_BYTES) as usize, RandomState::default());
        let lifecycle = DefaultLifecycle::default();
        Self(Cache::with(rows, BYTES, Size, hasher, lifecycle))
    }

    pub(super) fn get_or_read(
        &self,
        key: &[u8],
        read: impl FnOnce() -> Result<Value>,
    ) -> Result<Value> {
        if let Some(value) = self.0.get(key) {
            return Ok(value);
        }
        let value = read()?;
        self.0.insert(key.into(), value.clone());
        Ok(value)
    }
}
