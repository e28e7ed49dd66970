//! Who holds how much.

use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};

use memo_decoder::{KeyHash, Txid};
use schemars::JsonSchema;
use serde::Serialize;

use super::{TokenLabel, TokenPage, address_of, check_enabled, is_hidden, known_id};
use crate::http::{Outcome, Query, Refusal};
use crate::index::tokens::coins::Owner;
use crate::index::tokens::ledger::{BALANCES, HOLDERS};
use crate::store::Reader;
use crate::v1::paging::{self, Page};
use crate::v1::parameters::{self, ADDRESS};
use crate::v1::present::{Author, Presenter};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Amounts {
    /// What is mined.
    amount: String,
    /// What pending transactions would add to it. It is negative if they send more than they bring.
    pending_amount: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Balance {
    #[serde(flatten)]
    token: TokenLabel,
    #[serde(flatten)]
    amounts: Amounts,
}

#[derive(Serialize, JsonSchema)]
pub struct Holder {
    /// Null for a script that has no address.
    address: Option<String>,
    /// Null unless the address is a key's.
    account: Option<Author>,
    #[serde(flatten)]
    amounts: Amounts,
}

impl Amounts {
    fn new(mined: u128, with_pending: u128) -> Self {
        Self {
            amount: mined.to_string(),
            pending_amount: (with_pending as i128 - mined as i128).to_string(),
        }
    }
}

pub fn of_account(query: &Query) -> Outcome<TokenPage<Balance>> {
    check_enabled(query)?;
    let address = query.parse_address(query.required(ADDRESS.name)?);
    let owner =
        Owner::from(address.map_err(|why| {
            Refusal::invalid(ADDRESS.name, format_args!("is not an address: {why}"))
        })?);
    let after: Option<Txid> = paging::read_cursor(query)?;
    let ids = after.unwrap_or(Txid::from_wire([0; 32]))..Txid::from_wire([u8::MAX; 32]);
    // One more than a page from each view, so their union has the page and shows if more follow.
    let wanted = parameters::limit(query)? + 1;
    let read = |view: Reader| {
        let rows = view
            .range(&BALANCES, (owner, ids.start)..(owner, ids.end))
            .expecting(wanted + 1)
            .unscoped();
        BTreeMap::from_iter(
            rows.filter(|&(id, _)| Some(id) != after && !is_hidden(query, owner))
                .take(wanted),
        )
    };
    let (mined, with_pending) = (read(query.confirmed), read(query.state));
    let mut all = mined.clone();
    all.extend(&with_pending);

    let page = paging::fill(query, all.into_keys().map(|id| (id, Some(id))), |id, _| id)?;
    let page = page.map(|id| {
        let amount = |view: &BTreeMap<Txid, u128>| view.get(&id).copied().unwrap_or(0);
        let amounts = Amounts::new(amount(&mined), amount(&with_pending));
        Some(Balance {
            token: TokenLabel::of(query, id),
            amounts,
        })
        .filter(|it| !it.token.is_hidden())
    });
    Ok(TokenPage::new(query, page.flatten()))
}

pub fn holders(query: &Query) -> Outcome<Page<Holder>> {
    let (id, presenter) = (known_id(query)?, Presenter::for_everyone(query));
    let lowest = ([0; 16], Owner::Key(KeyHash([0; 20])));
    let below = paging::read_cursor(query)?.unwrap_or(([u8::MAX; 16], lowest.1));
    let rows = query.confirmed.range(&HOLDERS, (id, lowest)..(id, below));
    let rows = rows
        .descending()
        .expecting(parameters::limit(query)? + 1)
        .unscoped();
    let shown = rows.map(|(key @ (_, owner), ())| (key, (!is_hidden(query, owner)).then_some(key)));
    Ok(
        paging::fill(query, shown, |key, _| key)?.map(|(amount, owner)| Holder {
            address: address_of(query, owner),
            account: owner.key_hash().map(|it| presenter.author(it)),
            amounts: Amounts::new(
                u128::from_be_bytes(amount),
                query.state.get(&BALANCES, &(owner, id)).unwrap_or(0),
            ),
        }),
    )
}
