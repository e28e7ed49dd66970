//! SLP messages and MIP-9's listings, as plain bytes.

use bitcoin::{OutPoint, Txid};

use crate::script;

pub const FUNGIBLE: u8 = 0x01;
pub const NFT: u8 = 0x41;
pub const GROUP: u8 = 0x81;

/// `OP_RETURN` and the Lokad id, by each opcode that can push it.
pub const OPENINGS: [&[u8]; 4] = [
    b"\x6a\x04SLP\0",
    b"\x6a\x4c\x04SLP\0",
    b"\x6a\x4d\x04\0SLP\0",
    b"\x6a\x4e\x04\0\0\0SLP\0",
];

/// Its name is its ticker and " token". It has two decimals, unless it is an NFT.
pub fn genesis(token_type: u8, ticker: &str, baton_vout: Option<u8>, amount: u64) -> Vec<u8> {
    let (name, decimals) = (
        format!("{ticker} token"),
        if token_type == NFT { 0 } else { 2 },
    );
    let texts = [ticker, &name, "https://example.com", ""].map(str::as_bytes);
    let numbers: [&[u8]; _] = [&[decimals], baton_vout.as_slice(), &amount.to_be_bytes()];
    message(token_type, "GENESIS", &[&texts[..], &numbers].concat())
}

pub fn mint(token_type: u8, token: Txid, baton_vout: Option<u8>, amount: u64) -> Vec<u8> {
    message(
        token_type,
        "MINT",
        &[
            &script::displayed(token),
            baton_vout.as_slice(),
            &amount.to_be_bytes(),
        ],
    )
}

pub fn send(token_type: u8, token: Txid, amounts: &[u64]) -> Vec<u8> {
    let amounts = amounts.iter().flat_map(|it| field(&it.to_be_bytes()));
    let mut script = message(token_type, "SEND", &[&script::displayed(token)]);
    script.extend(amounts);
    script
}

pub fn message(token_type: u8, kind: &str, fields: &[&[u8]]) -> Vec<u8> {
    let head = [&[token_type][..], kind.as_bytes()];
    let pushes = head.iter().chain(fields).flat_map(|it| field(it));
    OPENINGS[0].iter().copied().chain(pushes).collect()
}

/// A Memo action that offers a coin's tokens for a payment to its author.
pub fn listing(coin: OutPoint, price: u64) -> Vec<u8> {
    let (txid, vout) = (script::wire(coin.txid), (coin.vout as u16).to_be_bytes());
    script::memo(0x30, &[&[1], &txid, &vout, &[3], &price.to_be_bytes()])
}

/// SLP forbids `OP_0`.
fn field(bytes: &[u8]) -> Vec<u8> {
    match bytes {
        [] => vec![0x4c, 0],
        _ => script::pushes(&[bytes]),
    }
}
