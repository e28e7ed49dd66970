//! An archived transaction, decoded.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use memo_decoder::DecodedTransaction;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::parameters::{Kind, Parameter, TXID};
use super::present::{Timing, timing};
use super::tokens::validity::{self, TokenReport};
use crate::contract;
use crate::http::{Outcome, Query, Refusal};

/// The host reads these two.
pub const WAIT: Parameter = Parameter::new(
    "wait",
    "Seconds to wait for it to reach `status`, 30 at most. After that it is 404.",
    Kind::Number,
);
pub const STATUS: Parameter = Parameter::new(
    "status",
    "How far it must have come.",
    Kind::OneOf(&["pending", "confirmed", "final"]),
);

#[derive(Serialize, JsonSchema)]
pub struct Transaction {
    #[serde(flatten)]
    decoded: Decoded,
    #[serde(flatten)]
    timing: Timing,
    /// Every Memo output that was not indexed: the decoder's errors, and those
    /// with `noAuthor` or that are a `duplicate`.
    rejections: Vec<Rejection>,
    /// In hex.
    raw: String,
    /// What each input spends, or null where the node could not tell.
    spent: Vec<Option<SpentOutput>>,
    /// Only with tokens on.
    #[serde(flatten)]
    tokens: Option<TokenReport>,
}

/// The decoder's own JSON.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Decoded {
    txid: String,
    signer: Option<String>,
    verified: bool,
    /// Each has `vout`, `code`, `action` and the action's fields.
    pub actions: Vec<Map<String, Value>>,
    /// Each has `vout`, `code`, `error` and `message`.
    errors: Vec<Map<String, Value>>,
}

#[derive(Serialize, JsonSchema)]
struct Rejection {
    vout: u32,
    error: String,
    message: String,
}

#[derive(Serialize, JsonSchema)]
struct SpentOutput {
    satoshis: u64,
    /// In hex, without any CashTokens prefix.
    script: String,
}

pub fn transaction(query: &Query) -> Outcome<Transaction> {
    let txid = query.txid(TXID.name)?;
    let found = query.transaction(txid);
    let found = found.ok_or_else(|| {
        Refusal::not_found(match query.has_tokens() {
            true => "no Memo or token transaction has this txid",
            false => "no Memo transaction has this txid",
        })
    })?;
    let rejections = query
        .state
        .rejections(txid)
        .map(|(vout, rejection)| Rejection {
            vout,
            error: rejection.error,
            message: rejection.message,
        });
    let spent = found.spent.iter().map(|output| {
        output.as_ref().map(|output| SpentOutput {
            satoshis: output.satoshis,
            script: const_hex::encode(&output.script),
        })
    });
    Ok(Transaction {
        decoded: decode(query, &found),
        timing: timing(query, found.height, found.seen, found.pending),
        rejections: rejections.collect(),
        raw: const_hex::encode(&found.raw),
        spent: spent.collect(),
        tokens: query.has_tokens().then(|| validity::report(query, &found)),
    })
}

pub fn decode(query: &Query, transaction: &contract::Transaction) -> Decoded {
    let Ok(parsed) = memo_decoder::Transaction::parse(&transaction.raw) else {
        return Decoded {
            txid: transaction.id().to_string(),
            ..Decoded::default()
        };
    };
    let decoded = DecodedTransaction::new(&parsed, &transaction.spent_scripts(), query.network());
    let decoded = serde_json::to_value(decoded).and_then(serde_json::from_value);
    decoded.expect("the decoder's JSON has these fields")
}
