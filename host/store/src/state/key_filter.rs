//! A Bloom filter of all of a generation's keys. Handlers often ask for a key that is not there,
//! and RocksDB would look for it in each of the many tables that indexing leaves.

use std::sync::atomic::{AtomicU64, Ordering};

use super::layer::{self, Layer};

/// 16 MiB. It stays right with any number of keys, and useful up to some 50 million.
const WORDS: usize = 1 << 21;

/// A key's bits share a word, so that it costs one cache miss.
pub(super) struct KeyFilter(Box<[AtomicU64]>);

impl KeyFilter {
    pub fn new() -> Self {
        Self((0..WORDS).map(|_| AtomicU64::new(0)).collect())
    }

    /// From one thread at a time.
    pub fn add(&self, layer: &Layer) {
        for (word, bits) in layer.hashes().map(|hash| self.place(hash)) {
            word.store(word.load(Ordering::Relaxed) | bits, Ordering::Relaxed);
        }
    }

    pub fn may_hold(&self, key: &[u8]) -> bool {
        let (word, bits) = self.place(layer::hash(key));
        word.load(Ordering::Relaxed) & bits == bits
    }

    fn place(&self, hash: u64) -> (&AtomicU64, u64) {
        let bit = |shift: u32| 1 << (hash >> shift & 63);
        (&self.0[hash as usize % WORDS], bit(32) | bit(40) | bit(48))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_every_key_that_was_added_and_few_others() {
        let (filter, mut layer) = (KeyFilter::new(), Layer::default());
        (0..100_000_u32).for_each(|key| layer.insert(&key.to_be_bytes(), None));
        filter.add(&layer);
        let is_held = |key: &u32| filter.may_hold(&key.to_be_bytes());
        assert_eq!((0..100_000).filter(is_held).count(), 100_000);
        assert!((100_000..200_000).filter(is_held).count() < 1000);
    }
}
