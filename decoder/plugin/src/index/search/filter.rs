//! A Bloom filter of the short byte runs in folded text.

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Reverse;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::Text;

use super::fold::fold;

pub const BITS: usize = 4096;
/// Each byte value has a bit to itself, which tells scripts apart exactly.
const BYTE_BITS: usize = 256;
/// A filter is closed with about a quarter of its bits set, so each bit that a
/// term tests rules out three in four.
const CROWDED_BITS: u32 = 900;

#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub struct Filter([u8; BITS / 8]);

impl Default for Filter {
    fn default() -> Self {
        Self([0; BITS / 8])
    }
}

impl Filter {
    /// Passes every term.
    pub const FULL: Self = Self([u8::MAX; BITS / 8]);

    pub fn of(text: Text) -> Self {
        let mut filter = Self::default();
        each_bit(fold(text).as_bytes(), |bit, _| {
            filter.0[bit / 8] |= 1 << (bit % 8)
        });
        filter
    }

    pub fn include(&mut self, other: &Self) {
        for (word, other) in self.0.as_chunks_mut().0.iter_mut().zip(other.words()) {
            *word = (u64::from_le_bytes(*word) | other).to_le_bytes();
        }
    }

    pub fn is_crowded(&self) -> bool {
        self.words().map(u64::count_ones).sum::<u32>() >= CROWDED_BITS
    }

    pub fn has(&self, bit: u16) -> bool {
        self.0[usize::from(bit / 8)] >> (bit % 8) & 1 == 1
    }

    pub fn words(&self) -> impl Iterator<Item = u64> {
        self.0
            .as_chunks()
            .0
            .iter()
            .map(|&word| u64::from_le_bytes(word))
    }
}

/// What a reader looks for.
pub struct Term(String);

impl Term {
    /// `None` if it is blank.
    pub fn new(typed: &str) -> Option<Self> {
        let term = String::from(fold(typed.into()).trim());
        (!term.is_empty()).then_some(Self(term))
    }

    pub fn is_in(&self, text: Text) -> bool {
        fold(text).contains(&self.0)
    }

    /// The bits that a filter must have. Those of long runs, which rule out most, come first.
    pub fn bits(&self) -> Vec<u16> {
        let (mut bits, mut seen) = (Vec::new(), BTreeSet::new());
        each_bit(self.0.as_bytes(), |bit, length| {
            bits.push((Reverse(length), bit as u16));
        });
        bits.sort_unstable();
        let bits = bits.into_iter().map(|(_, bit)| bit);
        bits.filter(|&bit| seen.insert(bit)).collect()
    }
}

/// `each` is given a bit and the length of its run.
///
/// A rare word is made of common runs of four bytes, so longer ones must tell it apart. Runs of four
/// and six stay within words: across spaces they would crowd a filter, and tell phrases little more.
fn each_bit(folded: &[u8], mut each: impl FnMut(usize, usize)) {
    let (mut window, mut in_word) = (0_u64, 0);
    for (&byte, seen) in folded.iter().zip(1..) {
        each(byte.into(), 1);
        window = window << 8 | u64::from(byte);
        in_word = if byte == b' ' { 0 } else { in_word + 1 };
        for (length, room) in [(2, seen), (3, seen), (4, in_word), (5, seen), (6, in_word)] {
            if length <= room {
                let run = window & ((1 << (8 * length)) - 1) | (length as u64) << 48;
                // Fibonacci hashing, scaled to the bits that are left.
                let hash = run.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
                let bit = BYTE_BITS + ((hash * (BITS - BYTE_BITS) as u64) >> 32) as usize;
                each(bit, length);
            }
        }
    }
}
