//! A transaction kept as its bytes.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use bitcoin::consensus::{deserialize, encode, serialize};
use bitcoin::hashes::Hash;
use bitcoin::{OutPoint, Transaction, Txid};

/// A serialized transaction with its id. Clones share the bytes, as do the transactions of a block.
#[derive(Clone)]
pub struct Tx {
    txid: Txid,
    buffer: Arc<[u8]>,
    range: Range<usize>,
}

impl Tx {
    /// Checks that `bytes` are exactly one transaction.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, encode::Error> {
        Ok(Self::from(&deserialize::<Transaction>(bytes)?))
    }

    pub(crate) fn within(buffer: &Arc<[u8]>, range: Range<usize>, txid: Txid) -> Self {
        let buffer = buffer.clone();
        Self {
            txid,
            buffer,
            range,
        }
    }

    pub fn txid(&self) -> Txid {
        self.txid
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[self.range.clone()]
    }

    pub fn hex(&self) -> String {
        const_hex::encode(self.bytes())
    }

    /// The parsed form. A token prefix stays part of its output's `script_pubkey`.
    pub fn decode(&self) -> Transaction {
        deserialize(self.bytes()).expect("the bytes were checked on construction")
    }

    /// The outputs that it spends, in input order; none for a coinbase.
    pub fn spends(&self) -> impl Iterator<Item = OutPoint> + use<> {
        let inputs = self.decode().input.into_iter();
        inputs
            .map(|input| input.previous_output)
            .filter(|outpoint| !outpoint.is_null())
    }
}

impl From<&Transaction> for Tx {
    fn from(transaction: &Transaction) -> Self {
        let buffer: Arc<[u8]> = serialize(transaction).into();
        Self {
            txid: Txid::hash(&buffer),
            range: 0..buffer.len(),
            buffer,
        }
    }
}

impl PartialEq for Tx {
    fn eq(&self, other: &Self) -> bool {
        self.txid == other.txid
    }
}

impl Eq for Tx {}

impl fmt::Debug for Tx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tx({})", self.txid)
    }
}
