//! A token's transactions.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use memo_decoder::slp::Quantity;
use schemars::JsonSchema;
use serde::Serialize;

use super::{address_of, known_id};
use crate::http::{Outcome, Query};
use crate::index::tokens::ledger::{HISTORY, MovementKind};
use crate::v1::paging::{self, Page};
use crate::v1::present::{Timing, timing};

#[derive(Serialize, JsonSchema)]
pub struct TokenTransaction {
    txid: String,
    /// `GENESIS`, `MINT` or `SEND`; or `BURN` if it spends the token with no valid message for it.
    kind: &'static str,
    /// The address of the first coin of the token that it spends.
    from: Option<String>,
    outputs: Vec<TokenOutput>,
    minted: String,
    burned: String,
    #[serde(flatten)]
    timing: Timing,
}

#[derive(Serialize, JsonSchema)]
struct TokenOutput {
    vout: u8,
    address: Option<String>,
    amount: String,
    baton: bool,
}

pub fn list(query: &Query) -> Outcome<Page<TokenTransaction>> {
    let id = known_id(query)?;
    let mut page = paging::of_transactions(query, (&HISTORY, id), |it| it.txid)?;
    page.items
        .retain(|(_, it)| !query.state.has_block_list || query.transaction(it.txid).is_some());
    Ok(page.map(|(position, movement)| {
        let coins = query
            .state
            .token_coins(movement.txid)
            .filter(|(_, it)| it.holding.token == id);
        let outputs = coins.map(|(vout, coin)| TokenOutput {
            vout,
            address: address_of(query, coin.owner),
            amount: coin.holding.quantity.amount().to_string(),
            baton: coin.holding.quantity == Quantity::Baton,
        });
        TokenTransaction {
            txid: movement.txid.to_string(),
            kind: match movement.kind {
                MovementKind::Genesis => "GENESIS",
                MovementKind::Mint => "MINT",
                MovementKind::Send => "SEND",
                MovementKind::Burn => "BURN",
            },
            from: movement.from.and_then(|it| address_of(query, it)),
            outputs: outputs.collect(),
            minted: movement.minted.to_string(),
            burned: movement.burned.to_string(),
            timing: timing(
                query,
                position.height,
                movement.seen,
                position.height >= query.pending_height(),
            ),
        }
    }))
}
