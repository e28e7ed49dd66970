//! SLP tokens. Amounts are decimal strings of base units, since JavaScript's numbers cannot hold them.

pub mod balances;
pub mod coins;
pub mod history;
pub mod validity;

use alloc::format;
use alloc::string::{String, ToString};

use memo_decoder::Txid;
use memo_decoder::slp::{Genesis, Kind as MessageKind, Message};
use schemars::JsonSchema;
use serde::Serialize;

use self::validity::{message_of, unknown_below};
use super::paging::{self, Page};
use super::parameters::{Kind, Parameter};
use super::present::{Timing, timing};
use crate::contract::Transaction;
use crate::http::{Outcome, Query, Refusal, texts};
use crate::index::tokens::coins::Owner;
use crate::index::tokens::ledger::{TOKEN_LISTS, TOKENS, TokenList};

pub const ID: Parameter =
    Parameter::new("id", "A token's id: the txid of its genesis.", Kind::Txid);
pub const TICKER: Parameter = Parameter::new(
    "ticker",
    "Only the tokens with this ticker, in any case. Anyone can reuse one.",
    Kind::Text,
);
pub const GROUP: Parameter = Parameter::new(
    "group",
    "Only the NFTs of the group with this id.",
    Kind::Txid,
);

/// What names a token beside an amount. Show its `id` with its `ticker`, which anyone can reuse.
#[derive(Clone, Serialize, JsonSchema)]
pub struct TokenLabel {
    pub id: String,
    /// 1 is fungible, 129 a group of NFTs, and 65 an NFT.
    #[serde(rename = "type")]
    pub token_type: u8,
    /// These are empty if the operator has hidden the genesis.
    pub ticker: String,
    pub name: String,
    /// One token is 10 to this power in base units. Null if the genesis is hidden.
    pub decimals: Option<u8>,
}

/// Its `status`, `height` and `time` are its genesis's. Its amounts and counts are of what is mined.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Token {
    #[serde(flatten)]
    label: TokenLabel,
    /// As its maker wrote it: it may have any scheme, or be no URL at all.
    pub document_url: String,
    pub document_hash: Option<String>,
    /// The id of an NFT's group.
    group: Option<String>,
    minted: String,
    burned: String,
    supply: String,
    /// The output that can mint more.
    baton: Option<Outpoint>,
    holders: u32,
    transactions: u32,
    #[serde(flatten)]
    timing: Timing,
}

#[derive(Serialize, JsonSchema)]
pub struct Outpoint {
    pub txid: String,
    pub vout: u32,
}

/// A page that may lack old tokens.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "{T}Page")]
pub struct TokenPage<T> {
    #[serde(flatten)]
    page: Page<T>,
    /// The host's start height, if tokens may have been made below it. Those are left out.
    unknown_below: Option<u32>,
}

impl<T> TokenPage<T> {
    fn new(query: &Query, page: Page<T>) -> Self {
        Self {
            page,
            unknown_below: unknown_below(query),
        }
    }
}

pub fn list(query: &Query) -> Outcome<TokenPage<Token>> {
    check_enabled(query)?;
    let list = match (query.get(TICKER.name), query.get(GROUP.name)) {
        (None, None) => TokenList::All,
        (Some(ticker), None) => TokenList::ticker(ticker.into()),
        (None, Some(_)) => TokenList::Group(query.txid(GROUP.name)?),
        _ => return Err(Refusal::invalid(TICKER.name, "cannot be given with group")),
    };
    let page = paging::of_transactions(query, (&TOKEN_LISTS, list), |id| id)?;
    Ok(TokenPage::new(
        query,
        page.map(|(_, id)| describe(query, id)).flatten(),
    ))
}

pub fn token(query: &Query) -> Outcome<Token> {
    check_enabled(query)?;
    describe(query, query.txid(ID.name)?).ok_or_else(|| no_such_token(query))
}

/// The id in the path, if it is a token's.
fn known_id(query: &Query) -> Outcome<Txid> {
    token(query)?;
    query.txid(ID.name)
}

pub fn check_enabled(query: &Query) -> Outcome<()> {
    let detail = "this host indexes no tokens: its operator can set PLUGIN_FEATURES=tokens";
    query
        .has_tokens()
        .then_some(())
        .ok_or_else(|| Refusal::not_found(detail))
}

fn no_such_token(query: &Query) -> Refusal {
    Refusal::not_found(match unknown_below(query) {
        Some(start) => format!(
            "this token is unknown: it may have been made below this host's start height, {start}"
        ),
        None => "no token has this id".into(),
    })
}

/// `None` if it is unknown or hidden.
pub fn describe(query: &Query, id: Txid) -> Option<Token> {
    let group = query.state.get(&TOKENS, &id)?.group;
    let transaction = query.transaction(id)?;
    let (token_type, genesis) = genesis_of(&transaction)?;
    let mined = query.confirmed.get(&TOKENS, &id);
    let (minted, burned) = mined.map_or((0, 0), |it| (it.minted, it.burned));
    Some(Token {
        label: TokenLabel {
            ticker: query.texts.fit(genesis.ticker).into_owned(),
            name: query.texts.fit(genesis.name).into_owned(),
            ..TokenLabel::new(id, token_type, Some(genesis))
        },
        document_url: query.texts.fit(genesis.document_url).into_owned(),
        document_hash: genesis.document_hash.map(const_hex::encode),
        group: group.map(|it| it.to_string()),
        minted: minted.to_string(),
        burned: burned.to_string(),
        supply: (minted - burned).to_string(),
        baton: mined.and_then(|it| it.baton).map(|(txid, vout)| Outpoint {
            txid: txid.to_string(),
            vout: vout.into(),
        }),
        holders: mined.map_or(0, |it| it.holders),
        transactions: mined.map_or(0, |it| it.transactions),
        timing: timing(
            query,
            transaction.height,
            transaction.seen,
            transaction.pending,
        ),
    })
}

impl TokenLabel {
    /// `id` must be a token's.
    pub fn of(query: &Query, id: Txid) -> Self {
        match query.transaction(id).as_ref().and_then(genesis_of) {
            Some((token_type, genesis)) => Self::new(id, token_type, Some(genesis)),
            None => Self::new(
                id,
                query
                    .state
                    .get(&TOKENS, &id)
                    .map_or(0, |it| it.token_type as u8),
                None,
            ),
        }
    }

    pub fn is_hidden(&self) -> bool {
        self.decimals.is_none()
    }

    fn new(id: Txid, token_type: u8, genesis: Option<Genesis>) -> Self {
        let (ticker, name) = genesis.map(|it| (it.ticker, it.name)).unwrap_or_default();
        Self {
            id: id.to_string(),
            token_type,
            ticker: texts::excerpt(ticker).into_owned(),
            name: texts::excerpt(name).into_owned(),
            decimals: genesis.map(|it| it.decimals),
        }
    }
}

fn genesis_of(transaction: &Transaction) -> Option<(u8, Genesis<'_>)> {
    match message_of(transaction) {
        Ok(Message {
            token_type,
            kind: MessageKind::Genesis(genesis),
        }) => Some((token_type as u8, genesis)),
        _ => None,
    }
}

/// `None` for a script that has no address, and for a hidden account.
pub fn address_of(query: &Query, owner: Owner) -> Option<String> {
    let address = owner
        .address(query.network())
        .filter(|_| !is_hidden(query, owner));
    address.map(|it| it.to_string())
}

fn is_hidden(query: &Query, owner: Owner) -> bool {
    owner
        .key_hash()
        .is_some_and(|it| query.state.hides_account(it))
}
