//! Tells handlers which keys the state lacks. They ask for many in vain, and RocksDB would look for
//! each in every sorted run.
//!
//! Most keys are never asked for, and would only crowd a filter. So it covers keys by their first
//! byte, once those have been missed often enough to pay for reading them all.

use std::array;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use anyhow::Result;

use super::Layer;
use super::layer::hash;
use super::snapshot::StateSnapshot;
use crate::bloom::BloomFilter;

/// The filter stays right with any number of keys, and useful up to a few times this.
const EXPECTED_KEYS: usize = 8 << 20;
/// A first byte is covered after so many misses, and one more for each `KEYS_PER_MISS` in the state.
const MISSES: u64 = 200;
const KEYS_PER_MISS: u64 = 1000;

pub struct KeyFilter {
    filter: OnceLock<BloomFilter>,
    /// By first byte.
    is_covered: [AtomicBool; 256],
    misses: [AtomicU64; 256],
}

impl Default for KeyFilter {
    fn default() -> Self {
        Self {
            filter: OnceLock::new(),
            is_covered: array::from_fn(|_| AtomicBool::default()),
            misses: array::from_fn(|_| AtomicU64::default()),
        }
    }
}

impl KeyFilter {
    pub fn may_hold(&self, key: &[u8]) -> bool {
        let filter = self.filter.get().filter(|_| self.covers(key));
        filter.is_none_or(|it| it.may_hold(hash(key)))
    }

    /// For a key that it should have ruled out.
    pub fn note_miss(&self, key: &[u8]) {
        if let Some(&first) = key.first() {
            self.misses[usize::from(first)].fetch_add(1, Relaxed);
        }
    }

    /// `state` holds `batch`. No other batch may be under way.
    pub fn add(&self, batch: &Layer, state: &StateSnapshot) -> Result<()> {
        if let Some(filter) = self.filter.get() {
            filter.add(batch.hashes(|key| self.covers(key)));
        }
        let enough = MISSES + state.estimate_keys()? / KEYS_PER_MISS;
        for first in 0..=u8::MAX {
            let is_covered = &self.is_covered[usize::from(first)];
            if !is_covered.load(Relaxed) && self.misses[usize::from(first)].load(Relaxed) >= enough
            {
                let filter = (self.filter).get_or_init(|| BloomFilter::for_keys(EXPECTED_KEYS));
                state.each_key_under(first, |key| filter.add([hash(key)].into_iter()))?;
                is_covered.store(true, Relaxed);
            }
        }
        Ok(())
    }

    fn covers(&self, key: &[u8]) -> bool {
        (key.first()).is_some_and(|&first| self.is_covered[usize::from(first)].load(Relaxed))
    }
}
