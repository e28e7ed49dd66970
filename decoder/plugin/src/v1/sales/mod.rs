//! Memo's token sales (MIP-9).

mod listing;
pub mod pins;
mod right;
mod state;

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use memo_decoder::Txid;
use schemars::JsonSchema;
use serde::Serialize;

use self::listing::Listing;
use self::pins::Pin;
use self::right::Signed;
use self::state::{Ending, State};
use super::activity::{self, Action};
use super::paging::{self, Page};
use super::parameters::{Kind, Parameter, TXID};
use super::present::{Presenter, Stamp};
use super::tokens::{TokenLabel, address_of, check_enabled};
use crate::http::{Outcome, Query, Refusal};
use crate::index::entries::Entry;
use crate::index::targets::TargetId;
use crate::index::tokens::coins::{Coin, Owner};
use crate::index::tokens::sales::{OFFERS, PINS, PinList, SALE_LISTS, SALES, SIGNATURES};
use crate::store::{List, Position, Value};

pub const STATE: Parameter = Parameter::new(
    "state",
    "Only the sales in these states.",
    Kind::SomeOf(&State::NAMES),
);
pub const TOKEN: Parameter = Parameter::new(
    "token",
    "Only the sales of the token with this id.",
    Kind::Txid,
);
pub const SELLER: Parameter =
    Parameter::new("seller", "Only the listings by this address.", Kind::Text);

/// How many signatures or pins are shown beside a sale or an offer.
const NEWEST: usize = 20;

/// Its `status`, `height` and `time` are its listing's.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Sale {
    #[serde(flatten)]
    stamp: Stamp,
    /// `open`, `sold`, `withdrawn` by a newer listing, or `cancelled` by another spend. Or `unproven`
    /// if nothing shows the right to sell, `invalid` if it names no valid tokens or no price, and
    /// `unknown` if its coins may be older than the host's start height.
    state: &'static str,
    /// Whether the state rests on a pending transaction.
    pending: bool,
    /// These two are null if it is invalid or unknown.
    token: Option<TokenLabel>,
    /// What a buyer gets, in base units.
    amount: Option<String>,
    /// In satoshis, for the whole amount.
    price: Option<u64>,
    coins: Vec<NamedCoin>,
    /// What the price is made of.
    payments: Vec<Payment>,
    /// The txid that has spent a coin of it.
    spent_by: Option<String>,
    /// The txid of the newer listing.
    replaced_by: Option<String>,
}

/// `address` and `satoshis` are null unless the output has carried valid tokens.
#[derive(Serialize, JsonSchema)]
pub struct NamedCoin {
    txid: String,
    vout: u16,
    address: Option<String>,
    satoshis: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
struct Payment {
    address: Option<String>,
    satoshis: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct SaleDetail {
    #[serde(flatten)]
    sale: Sale,
    /// One that has been checked, with which a buyer can complete the sale.
    signature: Option<Signature>,
    /// The newest 20 that name the sale, unchecked.
    signatures: Vec<Action>,
    /// The newest 20 of its first coin.
    pins: Vec<Pin>,
    offers: Page<Offer>,
}

#[derive(Serialize, JsonSchema)]
struct Signature {
    /// Of the action that published it.
    txid: String,
    /// These two are in hex.
    signature: String,
    pubkey: String,
}

#[derive(Serialize, JsonSchema)]
struct Offer {
    #[serde(flatten)]
    action: Action,
    /// The newest 20 that name the offer, unchecked.
    signatures: Vec<Action>,
}

pub fn list(query: &Query) -> Outcome<Page<Sale>> {
    check_enabled(query)?;
    let (presenter, states) = (Presenter::new(query)?, STATE.some(query)?);
    let token = query
        .get(TOKEN.name)
        .map(|_| query.txid(TOKEN.name))
        .transpose()?;
    let seller = query
        .get(SELLER.name)
        .map(|_| query.account(SELLER.name))
        .transpose()?;
    let wants_spent = [
        State::Sold,
        State::Withdrawn,
        State::Cancelled,
        State::Invalid,
        State::Unknown,
    ];
    let wants_spent = wants_spent.iter().any(|it| states.contains(&it.name()));
    let keep = |position, author| {
        let entry = presenter
            .shows(author)
            .then(|| query.state.shown_entry(position))??;
        let listing = Listing::new(query, entry);
        let is_of_token = token.is_none_or(|id| listing.goods().is_some_and(|it| it.0 == id));
        (is_of_token && (wants_spent || listing.spend().is_none())).then_some(listing)
    };
    paging::of_list_checking(query, (&SALE_LISTS, seller), keep, |listing| {
        let state = listing.state();
        let sale = states
            .contains(&state.0.name())
            .then(|| describe(&presenter, &listing, state, None));
        (sale.flatten(), listing.cost.get())
    })
}

pub fn sale(query: &Query) -> Outcome<SaleDetail> {
    check_enabled(query)?;
    let (presenter, txid) = (Presenter::new(query)?, query.txid(TXID.name)?);
    let position = query.state.get(&SALES, &TargetId::of(txid));
    let entry = position
        .and_then(|it| query.state.shown_entry(it))
        .filter(|it| it.txid == txid);
    let listing = Listing::new(query, presenter.found(entry, "sale")?);

    let signatures = |txid| {
        let entries = newest(&presenter, (&SIGNATURES, (TargetId::of(txid), None)));
        entries
            .iter()
            .map(|it| activity::describe(&presenter, it))
            .collect()
    };
    let coin = listing
        .coins
        .first()
        .map(|&(txid, vout, _)| PinList::Coin((TargetId::of(txid), vout)));
    let pins = coin
        .into_iter()
        .flat_map(|list| newest(&presenter, (&PINS, list)));
    let signed = listing.signed();
    Ok(SaleDetail {
        sale: describe(&presenter, &listing, listing.state(), signed)
            .ok_or_else(|| Refusal::not_found("this sale's token is hidden"))?,
        signature: signed.map(|it| Signature {
            txid: it.entry.txid.to_string(),
            signature: const_hex::encode(&it.signature),
            pubkey: const_hex::encode(&it.key),
        }),
        signatures: signatures(txid),
        pins: pins
            .filter_map(|it| pins::describe(&presenter, &it))
            .collect(),
        offers: presenter
            .page((&OFFERS, TargetId::of(txid)))?
            .map(|entry| Offer {
                action: activity::describe(&presenter, &entry),
                signatures: signatures(entry.txid),
            }),
    })
}

fn newest<S: Value + Copy>(presenter: &Presenter, (list, scope): (&List<S>, S)) -> Vec<Entry> {
    let state = presenter.query.state;
    let rows = state
        .list(list, scope, Position::ALL)
        .descending()
        .expecting(NEWEST)
        .unscoped()
        .take(NEWEST);
    state.shown_entries(
        rows.filter(|&(_, author)| presenter.shows(author))
            .map(|(position, _)| position),
    )
}

/// `None` if its token is hidden. A signature, `known` or its proof, says who is paid.
fn describe(
    presenter: &Presenter,
    listing: &Listing,
    (state, ending): (State, Ending),
    known: Option<&Signed>,
) -> Option<Sale> {
    let (query, entry, goods) = (presenter.query, &listing.entry, listing.goods());
    let token = goods.map(|(id, _)| TokenLabel::of(query, id));
    if token.as_ref().is_some_and(TokenLabel::is_hidden) {
        return None;
    }
    let proof = matches!(state, State::Open | State::Sold)
        .then(|| listing.proof())
        .flatten();
    let steps = [
        Some(entry.position),
        ending
            .spend
            .filter(|_| state != State::Withdrawn)
            .map(|it| it.position),
        ending
            .successor
            .as_ref()
            .filter(|_| state == State::Withdrawn)
            .map(|it| it.position),
        proof.map(|it| it.entry.position),
    ];
    let is_unmined = |&(txid, vout, coin): &(Txid, u16, Option<Coin>)| {
        coin.is_some() && query.confirmed.token_coin(txid, vout.into()).is_none()
    };
    let payments = listing.payments.iter().map(|&(payee, satoshis)| {
        let address = known
            .or(proof)
            .map_or_else(|| listing.address(payee, entry.author), |it| it.payee);
        Payment {
            address: address_of(query, Owner::from(address)),
            satoshis,
        }
    });
    let shown = |txid: Txid| query.transaction(txid).map(|_| txid.to_string());
    Some(Sale {
        stamp: presenter.stamp(entry),
        state: state.name(),
        pending: steps
            .into_iter()
            .flatten()
            .any(|it| it.height >= query.pending_height())
            || listing.coins.iter().any(is_unmined),
        token,
        amount: goods.map(|(_, amount)| amount.to_string()),
        price: listing.price(),
        coins: listing
            .coins
            .iter()
            .map(|&it| NamedCoin::new(query, it))
            .collect(),
        payments: payments.collect(),
        spent_by: ending.spend.and_then(|it| shown(it.txid)),
        replaced_by: ending.successor.and_then(|it| shown(it.txid)),
    })
}

impl NamedCoin {
    fn new(query: &Query, (txid, vout, coin): (Txid, u16, Option<Coin>)) -> Self {
        Self {
            txid: txid.to_string(),
            vout,
            address: coin.and_then(|it| address_of(query, it.owner)),
            satoshis: coin.map(|it| it.satoshis),
        }
    }
}
