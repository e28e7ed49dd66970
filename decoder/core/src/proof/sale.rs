//! MIP-9's instant sale: a seller signs one input and one output, which any buyer may complete.

use alloc::vec::Vec;

use super::curve::{Signature, recover};
use crate::chain::sha256d;
use crate::{Address, KeyHash, Network, SaleSignature, Txid};

/// `SINGLE`, `FORKID` and `ANYONECANPAY`.
const SIGHASH: u8 = 0xc3;

/// A coin, and the payment that is asked for it.
#[derive(Clone, Copy, Debug)]
pub struct SalePair {
    /// The coin's transaction.
    pub txid: Txid,
    /// The coin's output.
    pub vout: u32,
    /// The coin's own value.
    pub satoshis: u64,
    /// Whom the coin pays.
    pub holder: KeyHash,
    /// In satoshis.
    pub price: u64,
    /// Who is to get the price.
    pub payee: Address,
}

impl SalePair {
    /// The holder's public key, if it signed this pair. Real clients leave the key out, so an ECDSA
    /// signature's is recovered.
    pub fn signing_key(&self, signed: &SaleSignature) -> Option<Vec<u8>> {
        let (&SIGHASH, digest) = (signed.signature.last()?, self.digest()) else {
            return None;
        };
        let is_holders = |key: &[u8]| KeyHash::of(key) == self.holder;
        match signed.pubkey.filter(|key| is_holders(key)) {
            Some(key) => Signature::parse(signed.signature, key)?
                .0
                .verify(&digest)
                .then(|| key.into()),
            None => recover(signed.signature, &digest)?.find(|key| is_holders(key)),
        }
    }

    /// What is signed. MIP-9 fixes version 1, the final sequence number and no lock time.
    pub fn digest(&self) -> [u8; 32] {
        let sized = |script: Vec<u8>| [&[script.len() as u8], &script[..]].concat();
        let payment = [&self.price.to_le_bytes()[..], &sized(self.payee.script())].concat();
        let parts: [&[u8]; _] = [
            &1_u32.to_le_bytes(),
            // The hashes of the other inputs, which are not signed.
            &[0; 64],
            &self.txid.to_wire(),
            &self.vout.to_le_bytes(),
            &sized(self.holder.address(Network::Mainnet).script()),
            &self.satoshis.to_le_bytes(),
            &u32::MAX.to_le_bytes(),
            &sha256d(&payment),
            &0_u32.to_le_bytes(),
            &[SIGHASH, 0, 0, 0],
        ];
        sha256d(&parts.concat())
    }
}
