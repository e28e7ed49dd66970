//! A Bloom filter for keys that are mostly asked for in vain. RocksDB would look for each in all of
//! the many tables that indexing leaves.

use std::sync::atomic::{AtomicU64, Ordering};

const KEYS_PER_WORD: usize = 4;

/// A key's bits share a word, so that it costs one cache miss.
pub struct BloomFilter(Box<[AtomicU64]>);

impl BloomFilter {
    /// It takes two bytes or more for each, and stays right with any number.
    pub fn for_keys(keys: usize) -> Self {
        let words = (keys / KEYS_PER_WORD).next_power_of_two();
        Self((0..words).map(|_| AtomicU64::new(0)).collect())
    }

    /// From one thread at a time.
    pub fn add(&self, hashes: impl Iterator<Item = u64>) {
        for (word, bits) in hashes.map(|hash| self.place(hash)) {
            word.store(word.load(Ordering::Relaxed) | bits, Ordering::Relaxed);
        }
    }

    pub fn may_hold(&self, hash: u64) -> bool {
        let (word, bits) = self.place(hash);
        word.load(Ordering::Relaxed) & bits == bits
    }

    fn place(&self, hash: u64) -> (&AtomicU64, u64) {
        let bit = |shift: u32| 1 << (hash >> shift & 63);
        (
            &self.0[hash as usize & (self.0.len() - 1)],
            bit(32) | bit(40) | bit(48),
        )
    }
}

#[cfg(test)]
mod tests {
    use std::hash::BuildHasher;

    use super::*;

    #[test]
    fn it_holds_every_key_that_was_added_and_few_others() {
        let (filter, hasher) = (
            BloomFilter::for_keys(200_000),
            foldhash::quality::FixedState::default(),
        );
        filter.add((0..100_000_u32).map(|key| hasher.hash_one(key)));
        let is_held = |key: &u32| filter.may_hold(hasher.hash_one(key));
        assert_eq!((0..100_000).filter(is_held).count(), 100_000);
        assert!((100_000..200_000).filter(is_held).count() < 1000);
    }
}
