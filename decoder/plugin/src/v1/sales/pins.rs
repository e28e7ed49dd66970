//! Tokens that are pinned to a post.

use alloc::string::{String, ToString};

use memo_decoder::Action;
use schemars::JsonSchema;
use serde::Serialize;

use super::NamedCoin;
use super::listing::resolve;
use crate::http::{Outcome, Query};
use crate::index::entries::Entry;
use crate::index::targets::TargetId;
use crate::index::tokens::sales::{PINS, PinList};
use crate::v1::paging::Page;
use crate::v1::parameters::TXID;
use crate::v1::present::{Presenter, Stamp};
use crate::v1::tokens::{TokenLabel, check_enabled};

/// Anyone can pin any coin, so compare its `address` with the author's.
#[derive(Serialize, JsonSchema)]
pub struct Pin {
    #[serde(flatten)]
    stamp: Stamp,
    /// Its txid.
    post: String,
    coin: NamedCoin,
    /// These two are null unless the coin has carried valid tokens.
    token: Option<TokenLabel>,
    amount: Option<String>,
    /// Whether the tokens have moved on since.
    spent: bool,
}

pub fn of_post(query: &Query) -> Outcome<Page<Pin>> {
    check_enabled(query)?;
    let (presenter, txid) = (Presenter::new(query)?, query.txid(TXID.name)?);
    presenter.found(query.state.post(txid), "post")?;
    let page = presenter.page((&PINS, PinList::Post(TargetId::of(txid))))?;
    Ok(page.map(|entry| describe(&presenter, &entry)).flatten())
}

pub(super) fn describe(presenter: &Presenter, entry: &Entry) -> Option<Pin> {
    let Action::TokenPin {
        post,
        token_txid,
        token_vout,
    } = entry.action()
    else {
        return None;
    };
    let query = presenter.query;
    let named @ (.., coin) = resolve(query, token_txid, token_vout);
    Some(Pin {
        stamp: presenter.stamp(entry),
        post: query.state.target(post).resolve(post).to_string(),
        coin: NamedCoin::new(query, named),
        token: coin.map(|it| TokenLabel::of(query, it.holding.token)),
        amount: coin.map(|it| it.holding.quantity.amount().to_string()),
        spent: coin.is_some_and(|it| it.spent.is_some()),
    })
}
