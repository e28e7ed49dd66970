//! Scripts as plain bytes.

use bitcoin::Txid;
use bitcoin::hashes::{Hash, hash160};

/// A Memo output: `OP_RETURN`, the push `6d <code>`, and one push per field.
pub fn memo(code: u8, fields: &[&[u8]]) -> Vec<u8> {
    [vec![0x6a, 0x02, 0x6d, code], pushes(fields)].concat()
}

/// Each item behind its shortest length prefix. Small numbers do not become `OP_1` to `OP_16`.
pub fn pushes(items: &[&[u8]]) -> Vec<u8> {
    let mut script = Vec::with_capacity(items.iter().map(|item| item.len() + 2).sum());
    for item in items {
        let (opcode, width) = match item.len() {
            0..=0x4b => (None, 1),
            0x4c..=0xff => (Some(0x4c), 1),
            0x100..=0xffff => (Some(0x4d), 2),
            _ => (Some(0x4e), 4),
        };
        script.extend(opcode);
        script.extend(&item.len().to_le_bytes()[..width]);
        script.extend(*item);
    }
    script
}

pub fn p2pkh(key_hash: &[u8; 20]) -> Vec<u8> {
    [&[0x76, 0xa9, 0x14], &key_hash[..], &[0x88, 0xac]].concat()
}

pub fn p2sh(redeem_script: &[u8]) -> Vec<u8> {
    let hash = hash160::Hash::hash(redeem_script).to_byte_array();
    [&[0xa9, 0x14], &hash[..], &[0x87]].concat()
}

/// A txid as likes, replies and votes push it.
pub fn wire(txid: Txid) -> [u8; 32] {
    txid.to_byte_array()
}

/// A txid as explorers print it: the reverse of [`wire`].
pub fn displayed(txid: Txid) -> [u8; 32] {
    let mut bytes = wire(txid);
    bytes.reverse();
    bytes
}
