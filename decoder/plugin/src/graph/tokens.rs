//! SLP. What a message claims is read from its transaction, which the index may lack, so that a
//! coin that may carry a token never looks like a plain one.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::slp::{Kind, Message, SlpError, names_output};
use memo_decoder::{Transaction, Txid};

use super::Field;
use super::values::{failure, hash, key, scalar, text, tx, tx_output};
use crate::contract::GraphValue;
use crate::http::Query;
use crate::index::tokens::ledger::TOKENS;
use crate::v1::tokens::validity::{is_valid, message_of};

/// The key of a `TxSlp`, an `SlpOutput` or an `SlpBaton`. An `SlpGenesis`'s is its txid.
#[derive(BorshSerialize, BorshDeserialize)]
struct Claim {
    txid: Txid,
    /// With the kind of message. `None` if that cannot be read.
    token: Option<(Txid, String)>,
    vout: u32,
    amount: u64,
}

pub fn resolve(field: &Field, objects: &[Vec<u8>]) -> Option<Vec<GraphValue>> {
    // A transaction may have thousands of outputs, and is parsed once for all.
    let mut first_scripts = BTreeMap::new();
    let values = objects.iter().map(|object| {
        let (&txid, rest) = object.split_first_chunk()?;
        match field.type_name {
            "Tx" | "TxOutput" => {
                let first = *first_scripts.entry(txid).or_insert_with(|| {
                    let parsed = Transaction::parse(field.raw_transaction(object)?).ok()?;
                    Some(parsed.outputs().next().map_or(&[][..], |it| it.script))
                });
                let vout = rest.try_into().ok().map(u32::from_le_bytes);
                Some(claim_of(field, Txid::from_wire(txid), first?, vout))
            }
            "SlpGenesis" => of_genesis(field, Txid::from_wire(txid)),
            _ => of_claim(field, borsh::from_slice(object).ok()?),
        }
    });
    values.collect()
}

/// On the whole transaction, or on the output `vout`.
fn claim_of(field: &Field, txid: Txid, first_script: &[u8], vout: Option<u32>) -> GraphValue {
    let message = Message::parse(first_script);
    let is_named = vout.is_none_or(|it| it > 0 && names_output(first_script, it));
    match (message, vout) {
        (Err(SlpError::NotSlp), _) => GraphValue::Null,
        _ if !is_named => GraphValue::Null,
        _ if !field.query.has_tokens() => failure(
            "disabled",
            &format!(
                "transaction {txid} has an SLP message, and this host has tokens off: its operator can set PLUGIN_FEATURES=tokens"
            ),
        ),
        (Err(SlpError::UnknownTokenType(number)), Some(_)) => failure(
            "unknownTokenType",
            &format!(
                "transaction {txid} has an SLP message of type {number}, whose rules this host does not know"
            ),
        ),
        (Err(_), Some(_)) => GraphValue::Null,
        (message, None) => Claim::object(txid, message.ok().as_ref(), 0, 0),
        (Ok(message), Some(vout)) => match (field.name, amount_at(&message, vout)) {
            ("slp", amount @ 1..) => Claim::object(txid, Some(&message), vout, amount),
            ("slp_baton", _) if baton_of(&message) == Some(vout) => {
                Claim::object(txid, Some(&message), vout, 0)
            }
            _ => GraphValue::Null,
        },
    }
}

impl Claim {
    fn object(txid: Txid, message: Option<&Message>, vout: u32, amount: u64) -> GraphValue {
        let token = message.map(|it| (it.token(txid), it.kind.name().into()));
        GraphValue::Object(key(&Self {
            txid,
            token,
            vout,
            amount,
        }))
    }
}

fn of_claim(
    field: &Field,
    Claim {
        txid,
        token,
        vout,
        amount,
    }: Claim,
) -> Option<GraphValue> {
    let (query, (token, kind)) = (field.query, token.unzip());
    Some(match field.name {
        "hash" => hash(txid),
        "index" => scalar(vout),
        "output" => tx_output(txid, vout),
        "amount" => scalar(amount),
        "type" => scalar(kind),
        "token_hash" => scalar(token),
        "genesis" => token
            .filter(|&it| has_genesis(query, it))
            .map_or(GraphValue::Null, tx),
        "validity" => scalar(
            match query.transaction(txid).and_then(|it| is_valid(query, &it)) {
                Some(true) => "VALID",
                Some(false) => "INVALID",
                None => "PENDING",
            },
        ),
        _ => return None,
    })
}

fn has_genesis(query: &Query, token: Txid) -> bool {
    query.state.get(&TOKENS, &token).is_some() && query.transaction(token).is_some()
}

fn of_genesis(field: &Field, txid: Txid) -> Option<GraphValue> {
    let transaction = field.query.transaction(txid)?;
    let message = message_of(&transaction).ok()?;
    let Kind::Genesis(genesis) = message.kind else {
        return None;
    };
    Some(match field.name {
        "hash" => hash(txid),
        "tx" => tx(txid),
        "token_type" => scalar(message.token_type as u8),
        "ticker" => text(genesis.ticker),
        "name" => text(genesis.name),
        "decimals" => scalar(genesis.decimals),
        "doc_url" => text(genesis.document_url),
        "doc_hash" => scalar(const_hex::encode(genesis.document_hash.unwrap_or_default())),
        "output" => Claim::object(txid, Some(&message), 1, genesis.amount),
        "baton_index" => scalar(genesis.baton_vout.unwrap_or(0)),
        "baton" => baton_of(&message).map_or(GraphValue::Null, |it| {
            Claim::object(txid, Some(&message), it, 0)
        }),
        _ => return None,
    })
}

fn amount_at(message: &Message, vout: u32) -> u64 {
    let amounts = match &message.kind {
        Kind::Genesis(genesis) => core::slice::from_ref(&genesis.amount),
        Kind::Mint { amount, .. } => core::slice::from_ref(amount),
        Kind::Send { amounts, .. } => amounts,
    };
    amounts.get(vout as usize - 1).copied().unwrap_or(0)
}

fn baton_of(message: &Message) -> Option<u32> {
    match message.kind {
        Kind::Genesis(genesis) => genesis.baton_vout.map(u32::from),
        Kind::Mint { baton_vout, .. } => baton_vout.map(u32::from),
        Kind::Send { .. } => None,
    }
}
