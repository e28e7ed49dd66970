//! A block kept as its bytes.

use std::fmt;
use std::sync::Arc;

use bitcoin::block::Header;
use bitcoin::consensus::{deserialize_partial, encode, serialize};
use bitcoin::{BlockHash, Transaction, VarInt};

use crate::Tx;

/// A serialized block with its transactions located. Clones share the bytes.
#[derive(Clone)]
pub struct Block {
    hash: BlockHash,
    header: Header,
    bytes: Arc<[u8]>,
    txs: Arc<[Tx]>,
}

impl Block {
    /// Joins a header and transactions as given, without checking one against the other.
    pub fn new(header: Header, txs: &[Tx]) -> Self {
        let mut bytes = serialize(&(header, VarInt::from(txs.len())));
        let mut end = bytes.len();
        for tx in txs {
            bytes.extend_from_slice(tx.bytes());
        }
        let bytes: Arc<[u8]> = bytes.into();
        let txs = txs.iter().map(|tx| {
            let start = end;
            end += tx.bytes().len();
            Tx::within(&bytes, start..end, tx.txid())
        });
        Self {
            hash: header.block_hash(),
            header,
            txs: txs.collect(),
            bytes,
        }
    }

    /// Checks that `bytes` are exactly one block, of any size.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, encode::Error> {
        let ((header, count), mut offset) = deserialize_partial::<(Header, VarInt)>(bytes)?;
        let mut txs = Vec::new();
        for _ in 0..count.0 {
            let (transaction, length) = deserialize_partial::<Transaction>(&bytes[offset..])?;
            txs.push(Tx::from(&transaction));
            offset += length;
        }
        if offset < bytes.len() {
            return Err(encode::Error::ParseFailed(
                "bytes after the last transaction",
            ));
        }
        Ok(Self::new(header, &txs))
    }

    pub fn hash(&self) -> BlockHash {
        self.hash
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// All transactions, the coinbase first.
    pub fn txs(&self) -> &[Tx] {
        &self.txs
    }
}

impl PartialEq for Block {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl Eq for Block {}

impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Block({})", self.hash)
    }
}
