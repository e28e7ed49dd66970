//! `getrawtransaction`, `gettxout` and the mempool's calls.

use std::collections::BTreeSet;

use bitcoin::{OutPoint, Txid};

use super::blocks::undo_data;
use super::call::{Call, MISCELLANEOUS, NOT_FOUND, RpcError};
use super::json::Json;
use super::tx_json::{self, PrevoutStyle};
use crate::node::chain::StoredBlock;
use crate::node::ledger::{Found, Ledger, Prevout};
use crate::node::mempool::Entry;
use crate::{Tx, TxIndex};

pub fn transaction(ledger: &Ledger, call: &Call, json: &mut Json) -> Result<(), RpcError> {
    let txid = call.hash(0, "parameter 1")?;
    let verbosity = call.verbosity()?;
    if ledger
        .chain
        .at_height(0)
        .is_some_and(|genesis| genesis.block.txs()[0].txid() == txid)
    {
        let message = "The genesis block coinbase is not considered an ordinary transaction and \
                       cannot be retrieved";
        return Err(RpcError::new(NOT_FOUND, message));
    }
    if !(0..=2).contains(&verbosity) {
        return Err(RpcError::new(
            NOT_FOUND,
            format!("Wrong verbosity level {verbosity}"),
        ));
    }
    let (tx, block) = if call.has(2) {
        find_in_block(ledger, call, txid)?
    } else {
        find(ledger, txid).ok_or_else(|| unknown_transaction(ledger.config.txindex))?
    };
    if verbosity == 0 {
        json.hex(tx.bytes());
        return Ok(());
    }
    let spent = if verbosity == 2 {
        spent_outputs(ledger, tx, block)?
    } else {
        Vec::new()
    };
    json.object(|json| {
        tx_json::members(&ledger.config, tx, &spent, PrevoutStyle::Inline, json);
        let Some(stored) = block else { return };
        let confirmations = ledger.chain.confirmations(stored);
        json.key("blockhash").text(stored.block.hash());
        json.key("confirmations")
            .literal(confirmations.unwrap_or(0));
        if confirmations.is_some() {
            json.key("time").literal(stored.block.header().time);
            json.key("blocktime").literal(stored.block.header().time);
        }
        if call.has(2) {
            json.key("in_active_chain").literal(confirmations.is_some());
        }
    });
    Ok(())
}

pub fn unspent_output(ledger: &Ledger, call: &Call, json: &mut Json) -> Result<(), RpcError> {
    let outpoint = OutPoint::new(call.hash(0, "txid")?, call.integer(1)? as u32);
    let Some(coin) = ledger.unspent(outpoint, call.flag(2, true)?) else {
        json.null();
        return Ok(());
    };
    let tip = ledger.chain.tip();
    json.object(|json| {
        json.key("bestblock").text(tip.block.hash());
        json.key("confirmations")
            .literal(coin.height.map_or(0, |height| tip.height - height + 1));
        tx_json::output_members(&ledger.config, &coin.output, json);
        json.key("coinbase").literal(coin.from_coinbase);
    });
    Ok(())
}

pub fn mempool(ledger: &Ledger, call: &Call, json: &mut Json) -> Result<(), RpcError> {
    let entries = ledger.mempool.in_arrival_order();
    if call.flag(0, false)? {
        json.object(|json| {
            for entry in entries {
                json.key(entry.tx.txid())
                    .object(|json| entry_members(ledger, entry, json));
            }
        });
    } else {
        json.array(entries, |json, entry| json.text(entry.tx.txid()));
    }
    Ok(())
}

pub fn mempool_entry(ledger: &Ledger, call: &Call, json: &mut Json) -> Result<(), RpcError> {
    let entry = ledger.mempool.get(&call.hash(0, "parameter 1")?);
    let entry = entry.ok_or_else(|| RpcError::new(NOT_FOUND, "Transaction not in mempool"))?;
    json.object(|json| entry_members(ledger, entry, json));
    Ok(())
}

fn entry_members(ledger: &Ledger, Entry { tx, time, .. }: &Entry, json: &mut Json) {
    let spent = tx.spends().map(|outpoint| {
        let (parent, block) = ledger
            .pending(outpoint.txid)
            .or(ledger.mined(outpoint.txid))?;
        Prevout::new(parent, outpoint.vout, block)
    });
    let spent = spent.collect::<Option<Vec<_>>>().unwrap_or_default();
    let fee = tx_json::fee(&spent, &tx.decode());
    json.key("fees").object(|json| {
        json.key("base").amount(fee);
        json.key("modified").amount(fee);
    });
    json.key("size").literal(tx.bytes().len());
    json.key("time").literal(time);
    let parents = tx.spends().map(|outpoint| outpoint.txid);
    let parents = parents.filter(|parent| ledger.mempool.get(parent).is_some());
    json.key("depends")
        .array(BTreeSet::from_iter(parents), Json::text);
    let children = ledger.mempool.children(tx.txid());
    json.key("spentby")
        .array(BTreeSet::from_iter(children), Json::text);
}

/// The search that the real node makes when it is given no block.
fn find(ledger: &Ledger, txid: Txid) -> Option<Found<'_>> {
    let Ledger { chain, config, .. } = ledger;
    ledger.pending(txid).or_else(|| {
        let (tx, stored) = chain.find(&txid)?;
        let is_found = match config.txindex {
            TxIndex::On => true,
            TxIndex::Building => false,
            // Without an index, only an unspent output leads to its transaction's block.
            TxIndex::Off => ledger.has_unspent_output(tx),
        };
        let is_readable = config.knows_spent_outputs && !config.is_pruned(stored.height);
        (is_found && is_readable).then_some((tx, Some(stored)))
    })
}

fn find_in_block<'a>(ledger: &'a Ledger, call: &Call, txid: Txid) -> Result<Found<'a>, RpcError> {
    let stored = ledger.chain.get(&call.hash(2, "parameter 3")?);
    let stored = stored.ok_or_else(|| RpcError::new(NOT_FOUND, "Block hash not found"))?;
    if ledger.config.is_pruned(stored.height) {
        return Err(RpcError::new(MISCELLANEOUS, "Block not available"));
    }
    let tx = stored.block.txs().iter().find(|tx| tx.txid() == txid);
    let tx = tx.ok_or_else(|| not_found("No such transaction found in the provided block"))?;
    Ok((tx, Some(stored)))
}

/// The real node reads undo data only if it has no `-txindex`, not even an unfinished one.
fn spent_outputs(
    ledger: &Ledger,
    tx: &Tx,
    block: Option<&StoredBlock>,
) -> Result<Vec<Prevout>, RpcError> {
    let txindex = ledger.config.txindex;
    if txindex == TxIndex::Off
        && let Some(spent) = block.and_then(|stored| undo_data(ledger, stored, tx))
    {
        return Ok(spent);
    }
    let spent = tx.spends().map(|outpoint| {
        find(ledger, outpoint.txid)
            .and_then(|(parent, block)| Prevout::new(parent, outpoint.vout, block))
            .ok_or_else(|| unknown_parent(outpoint.txid, txindex))
    });
    spent.collect()
}

fn unknown_transaction(txindex: TxIndex) -> RpcError {
    not_found(match txindex {
        TxIndex::On => "No such mempool or blockchain transaction",
        TxIndex::Off => {
            "No such mempool transaction. Use -txindex to enable blockchain transaction queries"
        }
        TxIndex::Building => {
            "No such mempool transaction. \
             Blockchain transactions are still in the process of being indexed"
        }
    })
}

fn unknown_parent(parent: Txid, txindex: TxIndex) -> RpcError {
    let ending = match txindex {
        TxIndex::On => " or blockchain.",
        TxIndex::Off => " or blockchain. Use -txindex to enable blockchain transaction queries.",
        TxIndex::Building => ". Blockchain transactions are still in the process of being indexed.",
    };
    let message = format!(
        "Failed to fetch transaction with id {parent} for fee calculation. \
         An input's transaction was not found in the mempool{ending}"
    );
    RpcError::new(NOT_FOUND, message)
}

fn not_found(reason: &str) -> RpcError {
    RpcError::new(
        NOT_FOUND,
        format!("{reason}. Use gettransaction for wallet transactions."),
    )
}
