//! Builders for scripts and transactions, and access to the optional test data.

use bitcoin::script::{Builder, PushBytes};
use bitcoin::{Amount, TxIn, TxOut, absolute::LockTime, consensus, transaction::Version};
use memo_decoder::{KeyHash, MEMO_PREFIX};
use serde_json::Value;

pub const ALL: u8 = 0x41;

/// The rows of a JSON Lines file in `vectors/`, or `None` if the test is to be skipped.
pub fn rows(name: &str) -> Option<Vec<Value>> {
    let path = memo_testkit::shared(&format!("vectors/{name}.jsonl"))?;
    let text = std::fs::read_to_string(path).unwrap();
    Some(
        text.lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect(),
    )
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

pub fn bytes(hex: &Value) -> Vec<u8> {
    const_hex::decode(text(hex)).unwrap()
}

pub fn pushes(fields: &[&[u8]]) -> Vec<u8> {
    let push =
        |script: Builder, data: &&[u8]| script.push_slice(<&PushBytes>::try_from(*data).unwrap());
    fields.iter().fold(Builder::new(), push).into_bytes()
}

pub fn memo(code: u8, fields: &[&[u8]]) -> Vec<u8> {
    [&MEMO_PREFIX[..], &[code], &pushes(fields)].concat()
}

pub fn p2pkh(owner: KeyHash) -> Vec<u8> {
    [&[0x76, 0xa9, 20][..], &owner.0, &[0x88, 0xac]].concat()
}

pub fn p2sh(hash: [u8; 20]) -> Vec<u8> {
    [&[0xa9, 20][..], &hash, &[0x87]].concat()
}

/// `script` behind a prefix for five fungible tokens.
pub fn with_token(script: &[u8]) -> Vec<u8> {
    [&[0xef][..], &[7; 32], &[0x10, 5], script].concat()
}

/// Something with the shape of a compressed public key.
pub fn key(seed: u8) -> Vec<u8> {
    [&[2][..], &[seed; 32]].concat()
}

/// Something with the shape of a Schnorr signature.
pub fn signature(kind: u8) -> Vec<u8> {
    [&[9; 64][..], &[kind]].concat()
}

/// A transaction with these unlocking scripts and outputs, written by the `bitcoin` crate.
pub fn transaction(inputs: &[Vec<u8>], outputs: &[(u64, Vec<u8>)]) -> Vec<u8> {
    let input = inputs.iter().zip(0..).map(|(script, vout)| {
        let mut input = TxIn {
            script_sig: script.clone().into(),
            ..TxIn::default()
        };
        input.previous_output.vout = vout;
        input
    });
    let output = outputs.iter().map(|(satoshis, script)| TxOut {
        value: Amount::from_sat(*satoshis),
        script_pubkey: script.clone().into(),
    });
    consensus::serialize(&bitcoin::Transaction {
        version: Version::TWO,
        lock_time: LockTime::ZERO,
        input: input.collect(),
        output: output.collect(),
    })
}
