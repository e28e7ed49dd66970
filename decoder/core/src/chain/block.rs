//! Blocks, checked once and then read in place.

use super::reader::{ParseError, Reader};
use super::{BlockHash, Transaction, sha256d};

/// A well-formed block. Neither its proof of work nor its merkle root is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block<'a> {
    header: &'a [u8],
    previous: BlockHash,
    time: u32,
    transactions: &'a [u8],
}

impl<'a> Block<'a> {
    /// Parses exactly one block, without allocating or hashing.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, ParseError> {
        let start = Reader::new(bytes);
        let mut reader = start;
        let _version = reader.u32()?;
        let previous = BlockHash::from_wire(*reader.array()?);
        let _merkle_root = reader.array::<32>()?;
        let time = reader.u32()?;
        let _bits_and_nonce = reader.array::<8>()?;
        let header = reader.since(start);
        let transactions = reader.list(Transaction::read)?;
        reader.finish()?;
        Ok(Self {
            header,
            previous,
            time,
            transactions,
        })
    }

    /// The header's hash, computed anew on each call.
    pub fn hash(&self) -> BlockHash {
        BlockHash::from_wire(sha256d(self.header))
    }

    /// The parent block's hash.
    pub fn previous(&self) -> BlockHash {
        self.previous
    }

    /// The miner's timestamp, in Unix seconds.
    pub fn time(&self) -> u32 {
        self.time
    }

    /// The transactions in block order, where a child may precede its parent.
    pub fn transactions(&self) -> impl Iterator<Item = Transaction<'a>> + Clone + use<'a> {
        Reader::new(self.transactions).items(Transaction::read)
    }
}
