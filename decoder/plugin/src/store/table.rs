use alloc::vec::Vec;
use core::marker::PhantomData;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::KeyHash;

use super::Position;
use crate::contract::KeyKind;

/// Keys sort as their Borsh bytes. Borsh writes integers little-endian, so one
/// that has to sort goes in as `to_be_bytes()`.
pub trait Key: BorshSerialize {}
impl<T: BorshSerialize> Key for T {}

pub trait Value: BorshSerialize + BorshDeserialize {}
impl<T: BorshSerialize + BorshDeserialize> Value for T {}

/// The keys that start with one byte. Memo's own tables stay below `0x80`.
pub struct Table<K, V> {
    tag: u8,
    name: &'static str,
    types: PhantomData<fn(K) -> V>,
}

/// Actions in chain order within a scope. The value is usually the author, so
/// that muted ones are skipped without a further read.
pub type List<Scope, V = KeyHash> = Table<(Scope, Position), V>;

impl<K, V> Table<K, V> {
    pub const fn new(tag: u8, name: &'static str) -> Self {
        Self {
            tag,
            name,
            types: PhantomData,
        }
    }

    /// Its line in the manifest.
    pub fn kind(&self) -> KeyKind {
        KeyKind {
            prefix: [self.tag].into(),
            name: self.name.into(),
        }
    }

    /// The bytes of a key, or of its first parts.
    pub(super) fn key(&self, parts: &impl Key) -> Vec<u8> {
        let mut key = Vec::with_capacity(72);
        key.push(self.tag);
        parts.serialize(&mut key).expect("a Vec takes any write");
        key
    }
}

pub(super) fn encode(value: &impl BorshSerialize) -> Vec<u8> {
    // `borsh::to_vec` starts at a kilobyte, which most values are far below.
    let mut bytes = Vec::with_capacity(96);
    value.serialize(&mut bytes).expect("a Vec takes any write");
    bytes
}

pub(super) fn decode<T: BorshDeserialize>(bytes: &[u8]) -> T {
    borsh::from_slice(bytes).expect("the state holds only what `apply` wrote")
}
