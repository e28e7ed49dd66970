//! The archive: every header and kept transaction, by block. It is the source
//! of truth, and nothing in it is overwritten but the map of the active chain.

use std::io;
use std::sync::Arc;

use anyhow::{Context, Result};
use bitcoin::block::Header;
use bitcoin::hashes::Hash;
use bitcoin::{BlockHash, Txid, consensus};
use borsh::{BorshDeserialize, BorshSerialize};
use rocksdb::WriteBatch;

use super::Chain;
use super::database::{self, Database, TXID_PREFIX_LENGTH, decode};
use crate::wire::{self, Prefixes, SpentOutput};

pub(super) const FAMILIES: [&str; 6] = [
    database::META,
    database::CHAIN,
    database::BLOCKS,
    database::TXIDS,
    database::GAPS,
    database::REPAIRS,
];

pub(super) const ORIGIN_KEY: &[u8] = b"origin";
pub(super) const TIP_KEY: &[u8] = b"tip";

/// What the archive was scanned for.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Origin {
    /// The node's name for its network.
    pub network: String,
    pub start_height: u32,
    pub prefixes: Prefixes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockId {
    pub height: u32,
    pub hash: BlockHash,
}

pub struct ArchivedBlock {
    pub id: BlockId,
    pub header: Header,
    /// The kept ones, by rank.
    pub transactions: Vec<ArchivedTransaction>,
}

#[derive(Clone)]
pub struct ArchivedTransaction {
    pub txid: [u8; 32],
    /// Its place in the whole block's dependency order.
    pub rank: u32,
    pub raw: Vec<u8>,
    /// One per input; `None` where the node could not tell.
    pub spent: Vec<Option<SpentOutput>>,
}

impl Origin {
    /// The first release stored bchd's names for the networks as it got them.
    pub(super) fn with_usual_name(self) -> Self {
        let network = match &*self.network {
            "mainnet" => "main".into(),
            "testnet3" => "test".into(),
            "testnet4" => "test4".into(),
            "chipnet" => "chip".into(),
            _ => self.network,
        };
        Self { network, ..self }
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.start_height <= other.start_height && self.prefixes.cover(&other.prefixes)
    }
}

impl ArchivedTransaction {
    pub fn txid(&self) -> Txid {
        Txid::from_byte_array(self.txid)
    }

    /// Without the txid, which would be a tenth of the archive and is quick to compute.
    fn to_record(&self) -> io::Result<Vec<u8>> {
        borsh::to_vec(&(self.rank, &self.raw, &self.spent))
    }

    pub(super) fn from_record(record: &[u8]) -> Result<Self> {
        let (rank, raw, spent): (_, Vec<u8>, _) = decode(record)?;
        Ok(Self {
            txid: wire::txid(&raw).to_byte_array(),
            rank,
            raw,
            spent,
        })
    }
}

impl BlockId {
    pub(super) fn header_key(self) -> Vec<u8> {
        [&self.height.to_be_bytes()[..], self.hash.as_byte_array()].concat()
    }

    pub(super) fn transaction_key(self, rank: u32) -> Vec<u8> {
        [&self.header_key()[..], &rank.to_be_bytes()].concat()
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

impl Database {
    /// For an archive without blocks.
    pub fn record_origin(self: &Arc<Self>, origin: &Origin) -> Result<Chain> {
        self.list_gaps(&[], None)?;
        self.put(ORIGIN_KEY, borsh::to_vec(origin)?)?;
        self.chain()?.context("the origin was not recorded")
    }

    /// Makes `base` followed by `blocks` the active chain, in one atomic write.
    pub fn extend_chain(self: &Arc<Self>, base: &Chain, blocks: &[ArchivedBlock]) -> Result<Chain> {
        let mut batch = self.batch_of(blocks)?;
        // Heights above the tip are never read, so a shorter chain deletes nothing.
        match blocks.last().map(|block| block.id).or(base.tip()) {
            Some(tip) => batch.put(TIP_KEY, borsh::to_vec(&tip)?),
            None => batch.delete(TIP_KEY),
        }
        self.write(batch)?;
        self.chain()?.context("the origin is missing")
    }

    pub(super) fn batch_of(&self, blocks: &[ArchivedBlock]) -> Result<WriteBatch> {
        let [chain, records, txids] =
            [database::CHAIN, database::BLOCKS, database::TXIDS].map(|name| self.family(name));
        let (chain, records, txids) = (chain?, records?, txids?);
        let mut batch = WriteBatch::default();
        for block in blocks {
            let height = block.id.height.to_be_bytes();
            batch.put_cf(&chain, height, block.id.hash);
            let header = consensus::serialize(&block.header);
            batch.put_cf(&records, block.id.header_key(), header);
            for transaction in &block.transactions {
                let key = block.id.transaction_key(transaction.rank);
                batch.put_cf(&records, key, transaction.to_record()?);
                let txid = &transaction.txid[..TXID_PREFIX_LENGTH];
                let rank = transaction.rank.to_be_bytes();
                batch.put_cf(&txids, [txid, &height, &rank].concat(), []);
            }
        }
        self.add_gaps(&mut batch, blocks)?;
        Ok(batch)
    }
}
