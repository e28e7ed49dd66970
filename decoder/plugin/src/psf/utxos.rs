//! Moves the coins that carry SLP tokens into their lists, in the host's reply for `/bch/utxos`.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::mem;

use memo_decoder::Txid;
use memo_decoder::slp::{Quantity, TokenType};
use serde_json::{Value, json};

use crate::http::Query;
use crate::v1::tokens::coins::holding_of;
use crate::v1::tokens::{TokenLabel, describe};

pub fn amend(query: &Query, body: &mut Value) {
    let coins = body["nullUtxos"].as_array_mut().map(mem::take);
    let (mut undecided, mut tokens) = (Vec::new(), BTreeMap::new());
    for mut coin in coins.unwrap_or_default() {
        let Some(holding) = holding_of(query, &coin) else {
            undecided.push(coin);
            continue;
        };
        let (fields, decimals) = tokens
            .entry(holding.token)
            .or_insert_with(|| token_fields(query, holding.token));
        for (name, value) in fields.as_object().into_iter().flatten() {
            coin[name] = value.clone();
        }
        let list = match holding.quantity {
            Quantity::Baton => {
                coin["type"] = "baton".into();
                "mintBatons"
            }
            Quantity::Amount(amount) => {
                let whole = in_whole_tokens(amount, *decimals);
                coin["type"] = "token".into();
                coin["qty"] = amount.to_string().into();
                coin["qtyStr"] = whole.clone().into();
                coin["tokenQty"] = whole.into();
                "tokens"
            }
        };
        let kind = match holding.token_type {
            TokenType::Fungible => "type1",
            TokenType::Group => "group",
            TokenType::Nft => "nft",
        };
        if let Some(list) = body["slpUtxos"][kind][list].as_array_mut() {
            list.push(coin);
        }
    }
    body["nullUtxos"] = undecided.into();
}

/// Also returns its decimals.
fn token_fields(query: &Query, id: Txid) -> (Value, u8) {
    let label = TokenLabel::of(query, id);
    let (url, hash) = describe(query, id)
        .map(|it| (it.document_url, it.document_hash))
        .unwrap_or_default();
    let decimals = label.decimals.unwrap_or(0);
    let fields = json!({
        "isSlp": true, "tokenId": label.id, "tokenType": label.token_type, "ticker": label.ticker,
        "name": label.name, "decimals": decimals, "documentUri": url, "documentHash": hash.unwrap_or_default(),
    });
    (fields, decimals)
}

fn in_whole_tokens(amount: u64, decimals: u8) -> String {
    let (unit, width) = (10_u64.pow(decimals.into()), usize::from(decimals));
    let text = format!("{}.{:0width$}", amount / unit, amount % unit);
    text.trim_end_matches('0').trim_end_matches('.').into()
}
