//! Blocks, reduced to the transactions that a plugin wants.

use std::io;

use bitcoin::block::Header;
use bitcoin::hashes::Hash;
use bitcoin::{BlockHash, Txid};
use borsh::{BorshDeserialize, BorshSerialize};

use crate::transaction::SpentOutput;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct BlockId {
    pub height: u32,
    pub hash: BlockHash,
}

pub struct KeptBlock {
    pub id: BlockId,
    pub header: Header,
    /// Ordered by rank.
    pub transactions: Vec<KeptTransaction>,
}

/// A transaction with an output that matches the prefixes.
#[derive(Clone)]
pub struct KeptTransaction {
    pub txid: [u8; 32],
    /// Its place in the dependency order of its whole block, or of the mempool.
    pub rank: u32,
    pub raw: Vec<u8>,
    /// One per input; `None` while it is unknown.
    pub spent: Vec<Option<SpentOutput>>,
}

impl KeptTransaction {
    pub fn txid(&self) -> Txid {
        Txid::from_byte_array(self.txid)
    }

    /// Whether a mined transaction lacks any of its spent outputs.
    pub fn has_gap(&self) -> bool {
        // Rank 0 is the coinbase, which spends nothing.
        self.rank > 0 && self.spent.contains(&None)
    }
}

impl BorshSerialize for BlockId {
    fn serialize<W: io::Write>(&self, writer: &mut W) -> io::Result<()> {
        (self.height, self.hash.to_byte_array()).serialize(writer)
    }
}

impl BorshDeserialize for BlockId {
    fn deserialize_reader<R: io::Read>(reader: &mut R) -> io::Result<Self> {
        let (height, hash) = BorshDeserialize::deserialize_reader(reader)?;
        let hash = BlockHash::from_byte_array(hash);
        Ok(Self { height, hash })
    }
}
