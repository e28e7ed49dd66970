//! The keys of the host's objects, as `plugin.wit` describes them, and the arguments of its fields.
//! A key that is too short, which only a faulty plugin makes, names something that does not exist.

use memo_graphql::{Call, Key, Value};
use memo_index::hashes::Hash;
use memo_index::{OutPoint, Txid};

pub fn txid(key: &[u8]) -> Txid {
    Txid::from_byte_array(key.first_chunk().copied().unwrap_or_default())
}

/// A block's height, an input's or output's index, or a `TxBlock`'s height.
pub fn number(key: &[u8]) -> u32 {
    key.last_chunk()
        .map_or(u32::MAX, |&it| u32::from_le_bytes(it))
}

pub fn outpoint(key: &[u8]) -> OutPoint {
    OutPoint::new(txid(key), number(key))
}

pub fn of_tx(txid: Txid) -> Key {
    txid[..].into()
}

pub fn of_block(height: u32) -> Key {
    height.to_le_bytes().into()
}

/// Of an input, an output or a `TxBlock`.
pub fn of_part(txid: Txid, number: u32) -> Key {
    [&txid[..], &number.to_le_bytes()].concat()
}

/// A txid or a block's hash, as clients see it.
pub fn hash(wire: &[u8]) -> Value {
    Value::hex(&Vec::from_iter(wire.iter().rev().copied()))
}

/// The argument's text, or those of its list.
pub fn texts<'a>(call: &'a Call, argument: &str) -> impl Iterator<Item = &'a str> {
    let given = call.arguments.get(argument).into_iter();
    let items = given.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), |it| it));
    items.filter_map(|it| it.as_str())
}

/// Of `hash`, `hashes` or `tx`.
pub fn txids(call: &Call) -> impl Iterator<Item = Txid> {
    let texts = ["hash", "hashes", "tx"]
        .into_iter()
        .flat_map(|it| texts(call, it));
    texts.filter_map(|it| it.parse().ok())
}

/// The locking scripts of `address` or `addresses`.
pub fn scripts(call: &Call) -> impl Iterator<Item = Key> {
    let texts = ["address", "addresses"]
        .into_iter()
        .flat_map(|it| texts(call, it));
    texts.filter_map(|it| const_hex::decode(it).ok())
}

pub fn integer(call: &Call, argument: &str) -> Option<u64> {
    call.arguments.get(argument)?.as_u64()
}

/// As in Go, 0 is no limit, and one above the most is the most.
pub fn limit(call: &Call, (usual, most): (usize, usize)) -> usize {
    integer(call, "limit")
        .filter(|&it| it > 0)
        .map_or(usual, |it| most.min(it as usize))
}
