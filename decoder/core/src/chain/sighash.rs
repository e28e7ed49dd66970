//! The digest that a P2PKH input signs when it signs all outputs: BIP 143's, with CashTokens' additions.

use alloc::vec::Vec;

use super::reader::Reader;
use super::signature::SIGHASH_UTXOS;
use super::{Transaction, sha256d};

const SIGHASH_FORKID: u8 = 0x40;
const SIGHASH_ANYONECANPAY: u8 = 0x80;
const P2PKH_BYTES: usize = 25;
/// The sequence number, the outputs' hash, the lock time and the type.
const BYTES_AFTER_VALUE: usize = 4 + 32 + 4 + 4;

/// The signed message, but for the spent output's value.
pub(crate) struct Preimage(Vec<u8>);

impl Preimage {
    /// `coin` is the spent P2PKH output as it is encoded. `all_spent` is every input's, in order, and
    /// is read only under `SIGHASH_UTXOS`. `None` for a type that nodes refuse.
    pub fn new(
        transaction: &Transaction,
        index: usize,
        kind: u8,
        coin: &[u8],
        all_spent: &[u8],
    ) -> Option<Self> {
        let has = |flag| kind & flag != 0;
        if !has(SIGHASH_FORKID) || has(SIGHASH_UTXOS) && has(SIGHASH_ANYONECANPAY) {
            return None;
        }
        let (mut outpoints, mut sequences) = (Vec::new(), Vec::new());
        for input in transaction.inputs() {
            outpoints.extend_from_slice(&input.txid().to_wire());
            outpoints.extend_from_slice(&input.vout.to_le_bytes());
            sequences.extend_from_slice(&input.sequence.to_le_bytes());
        }
        let of_all = |bytes| {
            if has(SIGHASH_ANYONECANPAY) {
                [0; 32]
            } else {
                sha256d(bytes)
            }
        };
        let field = Reader::new(coin.get(8..)?).sized_bytes().ok()?;
        let (token, script) = field.split_last_chunk::<P2PKH_BYTES>()?;
        let bytes = transaction.as_bytes();
        let parts: [&[u8]; _] = [
            bytes.first_chunk::<4>()?,
            &of_all(&outpoints),
            if has(SIGHASH_UTXOS) {
                &sha256d(all_spent)
            } else {
                &[]
            },
            &of_all(&sequences),
            outpoints.as_chunks::<36>().0.get(index)?,
            token,
            &[P2PKH_BYTES as u8],
            script,
            &[0; 8],
            sequences.as_chunks::<4>().0.get(index)?,
            &sha256d(transaction.outputs),
            bytes.last_chunk::<4>()?,
            &[kind, 0, 0, 0],
        ];
        Some(Self(parts.concat()))
    }

    pub fn digest(&mut self, satoshis: u64) -> [u8; 32] {
        let end = self.0.len() - BYTES_AFTER_VALUE;
        self.0[end - 8..end].copy_from_slice(&satoshis.to_le_bytes());
        sha256d(&self.0)
    }

    /// The same for a transaction of one input, whose `SIGHASH_UTXOS` hash also has the value.
    pub fn digest_alone(&mut self, coin: &mut [u8], satoshis: u64) -> [u8; 32] {
        if self.0[self.0.len() - 4] & SIGHASH_UTXOS != 0 {
            coin[..8].copy_from_slice(&satoshis.to_le_bytes());
            self.0[36..68].copy_from_slice(&sha256d(coin));
        }
        self.digest(satoshis)
    }
}
