//! Adds SLP tokens to the host's reply for `/v1/coins/{address}`.

use alloc::collections::BTreeMap;
use alloc::string::ToString;

use memo_decoder::slp::{Holding, Quantity};
use serde_json::{Value, json};

use super::TokenLabel;
use crate::http::Query;

pub fn amend(query: &Query, body: &mut Value) {
    let mut labels = BTreeMap::new();
    for coin in body["items"].as_array_mut().into_iter().flatten() {
        let Some(Holding {
            token: id,
            quantity,
            ..
        }) = holding_of(query, coin)
        else {
            continue;
        };
        let mut token = json!(
            labels
                .entry(id)
                .or_insert_with(|| TokenLabel::of(query, id))
        );
        token["amount"] = quantity.amount().to_string().into();
        token["baton"] = (quantity == Quantity::Baton).into();
        match &mut coin["token"] {
            Value::Object(cash_tokens) => _ = cash_tokens.insert("slp".into(), token),
            none => *none = token,
        }
    }
}

/// What the coin with this `txid` and `vout` carries.
pub fn holding_of(query: &Query, coin: &Value) -> Option<Holding> {
    let (txid, vout) = (coin["txid"].as_str()?.parse().ok()?, coin["vout"].as_u64()?);
    Some(query.state.token_coin(txid, vout.try_into().ok()?)?.holding)
}
