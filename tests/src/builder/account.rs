//! Accounts, and signatures that only look right, since real ones are slow to make.

use bitcoin::hashes::{Hash, hash160, sha256};
use fastrand::Rng;

use crate::cashaddr::{self, Kind};
use crate::{Signer, script};

/// `SIGHASH_ALL | SIGHASH_FORKID`
pub(super) const SIGHASH_ALL: u8 = 0x41;

/// The holder of a P2PKH address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Account {
    index: u32,
    key: [u8; 33],
    key_hash: [u8; 20],
    has_secret: bool,
}

impl Account {
    /// The same account for the same index, on any chain. The builder's own start at 2^31.
    /// Its key has the shape of a compressed one and no private half.
    pub fn new(index: u32) -> Self {
        let mut key = [2 + (index % 2) as u8; 33];
        key[1..].copy_from_slice(sha256::Hash::hash(&index.to_le_bytes()).as_byte_array());
        Self {
            index,
            key,
            key_hash: hash160::Hash::hash(&key).to_byte_array(),
            has_secret: false,
        }
    }

    /// The account of [`Signer::new`], whose signatures are real for a coin without tokens.
    pub fn signing(number: u8) -> Self {
        let signer = Signer::new(number);
        Self {
            index: number.into(),
            key: signer.public_key(),
            key_hash: signer.key_hash(),
            has_secret: true,
        }
    }

    pub(super) fn signer(&self) -> Option<Signer> {
        self.has_secret.then(|| Signer::new(self.index as u8))
    }

    pub fn index(&self) -> u32 {
        self.index
    }

    pub fn public_key(&self) -> [u8; 33] {
        self.key
    }

    pub fn key_hash(&self) -> [u8; 20] {
        self.key_hash
    }

    /// Its CashAddr under a prefix such as `bchreg` or `bitcoincash`.
    pub fn address(&self, prefix: &str) -> String {
        cashaddr::encode(prefix, Kind::KeyHash, &self.key_hash)
    }

    /// Its P2PKH locking script.
    pub fn script(&self) -> Vec<u8> {
        script::p2pkh(&self.key_hash)
    }
}

pub(super) fn der_signature(rng: &mut Rng, sighash: u8) -> Vec<u8> {
    let mut signature = Vec::with_capacity(71);
    signature.extend([0x30, 68]);
    for _ in ["r", "s"] {
        let mut integer = [0; 32];
        rng.fill(&mut integer);
        // Positive, minimal, and low enough for `s`.
        integer[0] = rng.u8(1..0x7f);
        signature.extend([0x02, 32]);
        signature.extend(integer);
    }
    signature.push(sighash);
    signature
}

pub(super) fn schnorr_signature(rng: &mut Rng, sighash: u8) -> Vec<u8> {
    let mut signature = vec![sighash; 65];
    rng.fill(&mut signature[..64]);
    signature
}
