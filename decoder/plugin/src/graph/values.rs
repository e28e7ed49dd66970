//! Makes the values of fields.

use alloc::format;
use alloc::vec::Vec;

use borsh::BorshDeserialize;
use chrono::{DateTime, SecondsFormat};
use memo_decoder::{Address, KeyHash, Network, Text, Txid};
use serde::Serialize;

use crate::contract::GraphValue;
use crate::http::Query;
use crate::index::entries::Entry;
use crate::store::{Position, Reader, Value};

/// An action up to this size travels in its key, which spares reading it for each level.
const CARRIED_SCRIPT_BYTES: usize = 256;

pub fn scalar(value: impl Serialize) -> GraphValue {
    GraphValue::Json(serde_json::to_string(&value).expect("a scalar is JSON"))
}

pub fn text(text: Text) -> GraphValue {
    scalar(text.lossy())
}

pub fn hash(txid: Txid) -> GraphValue {
    let mut digits = const_hex::Buffer::<32>::new();
    GraphValue::Json(["\"", digits.format(&txid.to_display()), "\""].concat())
}

/// Of Unix milliseconds, as the host writes a `Date`.
pub fn date(milliseconds: u64) -> GraphValue {
    let time = DateTime::from_timestamp_millis(milliseconds as i64).unwrap_or_default();
    let text = time.to_rfc3339_opts(SecondsFormat::Millis, true);
    let text = text.trim_end_matches(['0', 'Z']);
    GraphValue::Json(format!("\"{}Z\"", text.strip_suffix('.').unwrap_or(text)))
}

/// Of a locking script, as the host writes an `Address`.
pub fn address(query: &Query, script: &[u8]) -> GraphValue {
    let on = |network| Address::from_script(script, network);
    match on(Network::Mainnet).and_then(|it| it.to_base58()) {
        Some(base58) => scalar(base58),
        None => scalar(on(query.network())),
    }
}

/// `code` is for programs.
pub fn failure(code: &str, message: &str) -> GraphValue {
    GraphValue::Error((code.into(), message.into()))
}

/// The key of an account's `Lock`, and of its `Profile`.
pub fn script_of(account: KeyHash) -> Vec<u8> {
    account.address(Network::Mainnet).script()
}

pub fn lock(account: KeyHash) -> GraphValue {
    GraphValue::Object(script_of(account))
}

pub fn tx(txid: Txid) -> GraphValue {
    GraphValue::Object(txid.to_wire().into())
}

pub fn tx_output(txid: Txid, vout: u32) -> GraphValue {
    GraphValue::Object([&txid.to_wire()[..], &vout.to_le_bytes()].concat())
}

pub fn key(parts: &impl Value) -> Vec<u8> {
    let mut key = Vec::with_capacity(256);
    parts.serialize(&mut key).expect("a Vec takes any write");
    key
}

/// The key of a `Post`, or of any other type of action. More bytes may follow it.
pub fn action_key(entry: &Entry) -> Vec<u8> {
    let mut key = key(&entry.position);
    let carried = Some(entry).filter(|it| it.script.len() <= CARRIED_SCRIPT_BYTES);
    borsh::to_writer(&mut key, &carried).expect("a Vec takes any write");
    key
}

pub fn read_action(state: Reader, mut key: &[u8]) -> Option<Entry> {
    Some(
        match <(Position, Option<Entry>)>::deserialize(&mut key).ok()? {
            (position, Some(entry)) => Entry { position, ..entry },
            (position, None) => state.entry(position),
        },
    )
}

pub fn action(entry: Option<Entry>) -> GraphValue {
    entry.map_or(GraphValue::Null, |it| GraphValue::Object(action_key(&it)))
}

pub fn actions(entries: impl IntoIterator<Item = Entry>) -> GraphValue {
    GraphValue::Objects(
        entries
            .into_iter()
            .map(|it| Some(action_key(&it)))
            .collect(),
    )
}

/// Most of Go's lists are null when they are empty.
pub fn null_if_empty(list: GraphValue) -> GraphValue {
    match list {
        GraphValue::Objects(items) if items.is_empty() => GraphValue::Null,
        list => list,
    }
}
