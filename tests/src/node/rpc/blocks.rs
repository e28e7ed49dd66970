//! `getblockhash`, `getblockheader` and `getblock`.

use bitcoin::consensus::serialize;

use super::call::{Call, INVALID_PARAMETER, MISCELLANEOUS, NOT_FOUND, RpcError};
use super::json::Json;
use super::tx_json::{self, PrevoutStyle};
use crate::node::chain::{Chain, StoredBlock};
use crate::node::faults::served_bytes;
use crate::node::ledger::{Ledger, Prevout};
use crate::{Fault, Tx};

pub fn hash(ledger: &Ledger, call: &Call, json: &mut Json) -> Result<(), RpcError> {
    let hash = u32::try_from(call.integer(0)?).ok().and_then(|height| {
        let earlier = ledger
            .config
            .earlier_hashes
            .iter()
            .find(|it| it.0 == height);
        let stored = ledger.chain.at_height(height);
        (stored.map(|it| it.block.hash())).or(earlier.map(|it| it.1))
    });
    json.text(hash.ok_or_else(|| RpcError::new(INVALID_PARAMETER, "Block height out of range"))?);
    Ok(())
}

pub fn header(ledger: &Ledger, call: &Call, json: &mut Json) -> Result<(), RpcError> {
    let stored = match call.integer(0) {
        Ok(height) => at_requested_height(&ledger.chain, height)?,
        Err(_) => requested_block(ledger, call, "hash_or_height")?,
    };
    if call.flag(1, true)? {
        json.object(|json| header_members(&ledger.chain, stored, json));
    } else {
        json.hex(&serialize(stored.block.header()));
    }
    Ok(())
}

pub fn block(
    ledger: &Ledger,
    call: &Call,
    fault: Option<&Fault>,
    json: &mut Json,
) -> Result<(), RpcError> {
    let stored = requested_block(ledger, call, "blockhash")?;
    let verbosity = call.verbosity()?;
    if ledger.config.is_pruned(stored.height) {
        return Err(RpcError::new(
            MISCELLANEOUS,
            "Block not available (pruned data)",
        ));
    }
    if verbosity <= 0 {
        json.hex(&served_bytes(&stored.block, fault));
        return Ok(());
    }
    let style = if verbosity == 2 {
        PrevoutStyle::FeeOnly
    } else {
        PrevoutStyle::Nested
    };
    json.object(|json| {
        header_members(&ledger.chain, stored, json);
        json.key("size").literal(stored.block.bytes().len());
        json.key("tx")
            .array(stored.block.txs(), |json, tx| match verbosity {
                1 => json.text(tx.txid()),
                _ => json.object(|json| {
                    let spent = undo_data(ledger, stored, tx).unwrap_or_default();
                    tx_json::members(&ledger.config, tx, &spent, style, json);
                }),
            });
    });
    Ok(())
}

/// What `tx` spends, from the record that the real node writes on connecting a block.
pub fn undo_data(ledger: &Ledger, stored: &StoredBlock, tx: &Tx) -> Option<Vec<Prevout>> {
    if !ledger.config.knows_spent_outputs || !stored.was_connected {
        return None;
    }
    let spent = tx.spends().map(|outpoint| {
        let (parent, block) = ledger.chain.find(&outpoint.txid)?;
        Prevout::new(parent, outpoint.vout, Some(block))
    });
    spent.collect()
}

fn requested_block<'a>(
    ledger: &'a Ledger,
    call: &Call,
    name: &str,
) -> Result<&'a StoredBlock, RpcError> {
    let stored = ledger.chain.get(&call.hash(0, name)?);
    stored.ok_or_else(|| RpcError::new(NOT_FOUND, "Block not found"))
}

fn at_requested_height(chain: &Chain, height: i64) -> Result<&StoredBlock, RpcError> {
    let stored = u32::try_from(height)
        .ok()
        .and_then(|height| chain.at_height(height));
    stored.ok_or_else(|| {
        let tip = chain.tip().height;
        let message = match height {
            ..0 => format!("Target block height {height} is negative"),
            _ => format!("Target block height {height} after current tip {tip}"),
        };
        RpcError::new(INVALID_PARAMETER, message)
    })
}

fn header_members(chain: &Chain, stored: &StoredBlock, json: &mut Json) {
    let header = stored.block.header();
    let version = header.version.to_consensus();
    json.key("hash").text(stored.block.hash());
    json.key("confirmations")
        .literal(chain.confirmations(stored).map_or(-1, i64::from));
    json.key("height").literal(stored.height);
    json.key("version").literal(version);
    json.key("versionHex").hex(&version.to_be_bytes());
    json.key("merkleroot").text(header.merkle_root);
    json.key("time").literal(header.time);
    json.key("mediantime").literal(chain.median_time(stored));
    json.key("nonce").literal(header.nonce);
    json.key("bits")
        .hex(&header.bits.to_consensus().to_be_bytes());
    json.key("nTx").literal(stored.block.txs().len());
    if stored.height > 0 {
        json.key("previousblockhash").text(header.prev_blockhash);
    }
    if let Some(next) = chain.at_height(stored.height + 1)
        && chain.is_active(stored)
    {
        json.key("nextblockhash").text(next.block.hash());
    }
}
