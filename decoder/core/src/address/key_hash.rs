//! The identity of a Memo account.

use core::fmt;

use ripemd::Ripemd160;
use sha2::{Digest, Sha256};

use super::{Address, Lock, Network};

/// An account: the hash160 of a public key, the same on every network.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    feature = "borsh",
    derive(borsh::BorshSerialize, borsh::BorshDeserialize)
)]
pub struct KeyHash(pub [u8; 20]);

impl KeyHash {
    /// Hashes a public key. Its compressed and uncompressed forms are two accounts.
    pub fn of(public_key: &[u8]) -> Self {
        Self(Ripemd160::digest(Sha256::digest(public_key)).into())
    }

    /// The owner of a P2PKH script that has no token prefix.
    pub fn from_p2pkh(script: &[u8]) -> Option<Self> {
        match script {
            // OP_DUP OP_HASH160 <hash> OP_EQUALVERIFY OP_CHECKSIG
            [0x76, 0xa9, 20, hash @ .., 0x88, 0xac] => hash.try_into().ok().map(Self),
            _ => None,
        }
    }

    /// The account's P2PKH address.
    pub const fn address(self, network: Network) -> Address {
        Address {
            network,
            lock: Lock::P2pkh(self),
        }
    }
}

impl fmt::Debug for KeyHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "KeyHash({})", const_hex::encode(self.0))
    }
}
