//! What a transaction's SLP message is worth.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use memo_decoder::Txid;
use memo_decoder::slp::{Fault, Message, SlpError, TokenType};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::contract::{Network, Transaction};
use crate::http::Query;
use crate::index::tokens::ledger::{BURNS, FAULTS, TOKENS};

/// Mainnet has no SLP transaction below this.
const FIRST_MAINNET_HEIGHT: u32 = 543_000;

#[derive(Serialize, JsonSchema)]
pub struct TokenReport {
    /// Null unless output 0 opens as SLP.
    slp: Option<Verdict>,
    /// What it destroys, with or without a message.
    burns: Vec<Burned>,
}

#[derive(Serialize, JsonSchema)]
struct Verdict {
    /// Null if that depends on blocks below the host's start height.
    valid: Option<bool>,
    /// Null if it is valid. Else `unknownToken`, `unknownTokenType`, `insufficientInputs`, `noBaton`,
    /// `noGroupToken`, or the decoder's name for a flaw in the script.
    reason: Option<&'static str>,
    /// The reason, for people.
    detail: Option<String>,
    /// `tokenType`, `tokenId`, `kind` and the kind's own fields, if the message can be read.
    #[serde(flatten)]
    message: Map<String, Value>,
}

#[derive(Serialize, JsonSchema)]
struct Burned {
    /// The token's.
    id: String,
    amount: String,
    /// Whether minting ends here.
    baton: bool,
}

pub fn report(query: &Query, transaction: &Transaction) -> TokenReport {
    let burns = query.state.under(&BURNS, &transaction.id()).unscoped();
    let burns = burns.map(|(id, burn)| Burned {
        id: id.to_string(),
        amount: burn.amount.to_string(),
        baton: burn.baton,
    });
    TokenReport {
        slp: verdict(query, transaction),
        burns: burns.collect(),
    }
}

/// `None` if it has no message, or that depends on blocks below the start height.
pub fn is_valid(query: &Query, transaction: &Transaction) -> Option<bool> {
    verdict(query, transaction)?.valid
}

fn verdict(query: &Query, transaction: &Transaction) -> Option<Verdict> {
    let mut fields = Map::new();
    let (valid, why) = match message_of(transaction) {
        Err(SlpError::NotSlp) => return None,
        Err(error) => {
            if let SlpError::UnknownTokenType(number) = error {
                fields.insert("tokenType".into(), number.into());
            }
            (Some(false), Some((error.name(), error.to_string())))
        }
        Ok(message) => {
            fields = serde_json::to_value(&message)
                .and_then(serde_json::from_value)
                .expect("a message is an object");
            fields.insert(
                "tokenId".into(),
                message.token(transaction.id()).to_string().into(),
            );
            match (
                query.state.get(&FAULTS, &transaction.id()),
                unknown_below(query),
            ) {
                (None, _) => (Some(true), None),
                (Some(_), Some(start)) if is_undecided(query, transaction) => {
                    let detail = format!(
                        "its token may have been made below this host's start height, {start}"
                    );
                    (None, Some(("unknownToken", detail)))
                }
                (Some(fault), _) => (Some(false), Some((fault.name(), fault.to_string()))),
            }
        }
    };
    let (reason, detail) = why.unzip();
    Some(Verdict {
        valid,
        reason,
        detail,
        message: fields,
    })
}

pub fn message_of(transaction: &Transaction) -> Result<Message<'_>, SlpError> {
    let parsed = memo_decoder::Transaction::parse(&transaction.raw).ok();
    let first = parsed.and_then(|it| it.outputs().next());
    Message::parse(first.map_or(&[], |it| it.script))
}

/// The start height, if tokens may be older than it.
pub fn unknown_below(query: &Query) -> Option<u32> {
    let first = match query.context.network {
        Network::Mainnet => FIRST_MAINNET_HEIGHT,
        Network::Testnet | Network::Regtest => 1,
    };
    Some(query.context.start_height).filter(|&start| start > first)
}

/// Whether outputs of this transaction may carry tokens that the index does not know.
pub fn may_carry_unknown(query: &Query, txid: Txid) -> bool {
    unknown_below(query).is_some()
        && query
            .transaction(txid)
            .is_none_or(|it| is_undecided(query, &it))
}

/// Whether a longer history could make its message valid.
fn is_undecided(query: &Query, transaction: &Transaction) -> bool {
    let Ok(message) = message_of(transaction) else {
        return false;
    };
    match query.state.get(&FAULTS, &transaction.id()) {
        None => false,
        Some(Fault::NoGroupToken) => may_spend_old_group(query, transaction),
        Some(_) => may_be_old(query, &message, transaction.id()),
    }
}

/// Whether the message's token is unknown, and yet may exist.
fn may_be_old(query: &Query, message: &Message, txid: Txid) -> bool {
    let id = message.token(txid);
    // Only an NFT can be made in view and still be unknown, since its group may be old.
    let is_undecided_nft = |genesis: Transaction| {
        message.token_type == TokenType::Nft
            && query.state.get(&FAULTS, &id) == Some(Fault::NoGroupToken)
            && may_spend_old_group(query, &genesis)
    };
    query.state.get(&TOKENS, &id).is_none() && query.transaction(id).is_none_or(is_undecided_nft)
}

fn may_spend_old_group(query: &Query, genesis: &Transaction) -> bool {
    let parsed = memo_decoder::Transaction::parse(&genesis.raw).ok();
    parsed
        .and_then(|it| it.inputs().next())
        .is_some_and(|first| {
            query.transaction(first.txid()).is_none_or(|parent| {
                message_of(&parent).is_ok_and(|it| {
                    it.token_type == TokenType::Group && may_be_old(query, &it, first.txid())
                })
            })
        })
}
