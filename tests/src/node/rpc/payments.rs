//! `sendrawtransaction` and `scantxoutset`.

use bitcoin::OutPoint;

use super::call::{Call, INVALID_PARAMETER, RpcError};
use super::json::Json;
use crate::node::ledger::{Ledger, Refusal};
use crate::node::policy::{self, Rejection};
use crate::{Token, Tx};

const UNDECODABLE: i32 = -22;
const NOT_ACCEPTED: i32 = -25;
const REJECTED: i32 = -26;
const ALREADY_MINED: i32 = -27;

/// Returns the transaction, which the caller puts in the mempool.
pub fn send(ledger: &Ledger, call: &Call, json: &mut Json) -> Result<Tx, RpcError> {
    let tx = const_hex::decode(call.text(0)?)
        .ok()
        .and_then(|raw| Tx::from_bytes(&raw).ok());
    let tx = tx.ok_or_else(|| RpcError::new(UNDECODABLE, "TX decode failed"))?;
    if ledger.mempool.get(&tx.txid()).is_none() {
        policy::check(ledger, &tx).map_err(|rejection| match rejection {
            Rejection::Ledger(Refusal::AlreadyMined) if ledger.has_unspent_output(&tx) => {
                RpcError::new(ALREADY_MINED, "transaction already in block chain")
            }
            Rejection::Ledger(Refusal::Conflict(_)) => {
                RpcError::new(REJECTED, "txn-mempool-conflict (code 18)")
            }
            Rejection::Ledger(_) => RpcError::new(NOT_ACCEPTED, "Missing inputs"),
            Rejection::Rule(rule) => RpcError::new(REJECTED, rule),
        })?;
    }
    json.text(tx.txid());
    Ok(tx)
}

/// Returns the scripts that were asked about.
pub fn scan(ledger: &Ledger, call: &Call, json: &mut Json) -> Result<Vec<Vec<u8>>, RpcError> {
    let script = |it: &str| const_hex::decode(it.strip_prefix("raw(")?.strip_suffix(')')?).ok();
    let scripts = call
        .texts(1)
        .and_then(|all| all.into_iter().map(script).collect::<Option<Vec<_>>>());
    let scripts =
        scripts.ok_or_else(|| RpcError::new(INVALID_PARAMETER, "Only raw() is simulated"))?;
    let blocks =
        (0..=ledger.chain.tip().height).filter_map(|height| ledger.chain.at_height(height));
    let mut found = Vec::new();
    for (stored, tx) in blocks.flat_map(|it| it.block.txs().iter().map(move |tx| (it, tx))) {
        for (vout, output) in (0..).zip(tx.decode().output) {
            let script = Token::split(output.script_pubkey.as_bytes()).1.to_vec();
            let outpoint = OutPoint::new(tx.txid(), vout);
            if scripts.contains(&script) && !ledger.chain.is_spent(&outpoint) {
                found.push((outpoint, script, output.value, stored.height));
            }
        }
    }
    json.object(|json| {
        json.key("success").literal(true);
        json.key("unspents")
            .array(found, |json, (outpoint, script, value, height)| {
                json.object(|json| {
                    json.key("txid").text(outpoint.txid);
                    json.key("vout").literal(outpoint.vout);
                    json.key("scriptPubKey").hex(&script);
                    json.key("amount").amount(value.to_sat());
                    json.key("height").literal(height);
                });
            });
    });
    Ok(scripts)
}
