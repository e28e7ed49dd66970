//! The archive's keys and records.

use std::{io, mem};

use anyhow::Result;
use bitcoin::consensus;
use bitcoin::hashes::Hash;
use memo_primitives::{BlockId, KeptBlock, KeptTransaction, Origin};
use rocksdb::WriteBatch;

use crate::database::families::{BLOCKS, CHAIN, GAPS, TXID_PREFIX_LENGTH, TXIDS};
use crate::database::{Database, decode};

pub const ORIGIN_KEY: &[u8] = b"origin";
pub const TIP_KEY: &[u8] = b"tip";
pub const RESCAN_KEY: &[u8] = b"rescan";
pub const REVISION_KEY: &[u8] = b"revision";
pub const FORMER_STARTS_KEY: &[u8] = b"former starts";

const PART_BYTES: usize = 4 << 20;

pub fn header_key(block: BlockId) -> Vec<u8> {
    [&block.height.to_be_bytes()[..], block.hash.as_byte_array()].concat()
}

pub fn transaction_key(block: BlockId, rank: u32) -> Vec<u8> {
    [&header_key(block)[..], &rank.to_be_bytes()].concat()
}

/// Without the txid, which would be a tenth of the archive and is quick to compute.
fn encode_transaction(transaction: &KeptTransaction) -> io::Result<Vec<u8>> {
    borsh::to_vec(&(transaction.rank, &transaction.raw, &transaction.spent))
}

pub fn decode_transaction(record: &[u8]) -> Result<KeptTransaction> {
    let (rank, raw, spent): (_, Vec<u8>, _) = decode(record)?;
    let txid = memo_primitives::txid(&raw).to_byte_array();
    Ok(KeptTransaction {
        txid,
        rank,
        raw,
        spent,
    })
}

/// A folder that was filled from bchd has bchd's name for its network.
pub fn with_usual_name(origin: Origin) -> Origin {
    let network = match &*origin.network {
        "mainnet" => "main".into(),
        "testnet3" => "test".into(),
        "testnet4" => "test4".into(),
        "chipnet" => "chip".into(),
        _ => origin.network,
    };
    Origin { network, ..origin }
}

/// All that the archive holds of `blocks`, for one atomic write.
pub fn batch_of(database: &Database, blocks: &[KeptBlock]) -> Result<WriteBatch> {
    last_part(database, blocks, usize::MAX)
}

/// As [`batch_of`], for blocks that are not yet in the active chain, and so are read by nobody. Most of
/// a large one is written ahead, since one batch would be held whole, and again in the memtable.
pub fn batch_of_new(database: &Database, blocks: &[KeptBlock]) -> Result<WriteBatch> {
    last_part(database, blocks, PART_BYTES)
}

fn last_part(database: &Database, blocks: &[KeptBlock], part_bytes: usize) -> Result<WriteBatch> {
    let [chain, records, txids] = [CHAIN, BLOCKS, TXIDS].map(|name| database.family(name));
    let (chain, records, txids) = (chain?, records?, txids?);
    let (mut batch, mut places) = (WriteBatch::default(), Vec::new());
    for block in blocks {
        let height = block.id.height.to_be_bytes();
        for transaction in &block.transactions {
            if batch.size_in_bytes() > part_bytes {
                database.write(mem::take(&mut batch))?;
            }
            let key = transaction_key(block.id, transaction.rank);
            batch.put_cf(&records, key, encode_transaction(transaction)?);
            let txid = &transaction.txid[..TXID_PREFIX_LENGTH];
            let rank = transaction.rank.to_be_bytes();
            places.push([txid, &height, &rank].concat());
        }
    }
    // Headers wait for the tip, since a block that has one and is not in the chain counts as an orphan.
    for KeptBlock { id, header, .. } in blocks {
        batch.put_cf(&records, header_key(*id), consensus::serialize(header));
        batch.put_cf(&chain, id.height.to_be_bytes(), id.hash);
    }
    // RocksDB takes keys in order faster.
    places.sort_unstable();
    places.iter().for_each(|key| batch.put_cf(&txids, key, []));
    add_gaps(database, &mut batch, blocks)?;
    Ok(batch)
}

/// It never removes a gap from the list. If a reorg brings a block back whole, the stale entry
/// makes the follower raise the revision, and so rebuild what was indexed with the gap.
pub fn add_gaps(database: &Database, batch: &mut WriteBatch, blocks: &[KeptBlock]) -> Result<()> {
    let gaps = database.family(GAPS)?;
    for block in blocks {
        for transaction in block.transactions.iter().filter(|it| it.has_gap()) {
            batch.put_cf(&gaps, transaction_key(block.id, transaction.rank), []);
        }
    }
    Ok(())
}
