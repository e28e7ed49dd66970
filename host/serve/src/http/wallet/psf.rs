//! The routes of PSF's wallet service that its web client needs in order to start and to post.

use std::cmp::Reverse;
use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use memo_decoder::{Address, Network, Transaction, slp};
use memo_index::{Coin, OutPoint, Posting, SourceError};
use memo_sandbox::Request;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Wallets, broadcast, read_json};
use crate::http::monitoring::uncached;
use crate::http::refusal::Problem;

const ADDRESSES: usize = 20;
/// These routes have no pages, so an address with more is refused.
const OUTPUTS: usize = 5000;
/// Each costs a call for its transaction, so only the largest are listed.
const LISTED_COINS: usize = 100;
/// PSF's wallets pay with coins above this.
const SMALL_SATOSHIS: u64 = 1000;

#[derive(Deserialize)]
struct One {
    address: String,
}

#[derive(Deserialize)]
struct Several {
    addresses: Vec<String>,
}

type Shared = State<Arc<Wallets>>;

pub fn routes() -> Router<Arc<Wallets>> {
    let utxos = async |State(it): Shared, body| reply(json!([outcome(utxos(&it, body).await)]));
    let balance = async |State(it): Shared, body| reply(outcome(balances(&it, body).await));
    let send = async |State(it): Shared, body| reply(outcome(broadcast::send(&it, body).await));
    Router::new()
        .route("/bch/utxos", post(utxos))
        .route("/bch/balance", post(balance))
        .route("/bch/broadcast", post(send))
        // The client does not start without an answer. The host knows no price.
        .route("/price/usd", get(async || reply(json!({ "usd": null }))))
}

/// Failures too have status 200, since the wallet reads no other reply's message.
fn reply(body: Value) -> Response {
    uncached(StatusCode::OK, body)
}

fn outcome(result: Result<Value, Problem>) -> Value {
    let (status, mut body) = match result {
        Ok(body) => (StatusCode::OK, body),
        Err(Problem { status, detail, .. }) => (status, json!({ "message": detail })),
    };
    body["success"] = status.is_success().into();
    body["status"] = status.as_u16().into();
    body
}

async fn utxos(wallets: &Wallets, body: Body) -> Result<Value, Problem> {
    let One { address } = {
        let _admitted = wallets.lookups.admit()?;
        read_json(body, r#"{"address": "..."}"#).await?
    };
    let address = parse_address(&address)?;
    let request = Request {
        method: "POST".into(),
        path: "/bch/utxos".into(),
        query: String::new(),
    };
    let look_up = move |it: &Posting| list(it, address);
    let (mut body, amended) = wallets.look_up_and_amend(request, look_up).await?;
    // They are listed only for a plugin that can tell what they carry.
    body["nullUtxos"] = json!([]);
    Ok(amended.unwrap_or(body))
}

fn list(posting: &Posting, address: Address) -> Result<Value, SourceError> {
    let mut coins = all_coins(posting, address)?;
    coins.sort_by_key(|(_, coin)| Reverse(coin.satoshis));
    let (mut large, mut small, mut undecided) = (Vec::new(), Vec::new(), Vec::new());
    let address = address.to_string();
    for (place, (output @ OutPoint { txid, vout }, coin)) in coins.into_iter().enumerate() {
        let list = match place < LISTED_COINS && is_plain(posting, output, &coin)? {
            true if coin.satoshis > SMALL_SATOSHIS => &mut large,
            true => &mut small,
            false => &mut undecided,
        };
        list.push(json!({
            "tx_hash": txid, "tx_pos": vout, "txid": txid, "vout": vout, "value": coin.satoshis,
            "height": coin.height.unwrap_or(0), "address": address, "isSlp": false,
        }));
    }
    undecided
        .iter_mut()
        .for_each(|it| it["isSlp"] = Value::Null);
    let none = json!({ "tokens": [], "mintBatons": [] });
    Ok(json!({
        "address": address,
        "bchUtxos": large,
        "infoUtxos": small,
        "slpUtxos": { "type1": none, "group": none, "nft": { "tokens": [] } },
        "nullUtxos": undecided,
    }))
}

async fn balances(wallets: &Wallets, body: Body) -> Result<Value, Problem> {
    let Several { addresses } = {
        let _admitted = wallets.lookups.admit()?;
        read_json(body, r#"{"addresses": ["..."]}"#).await?
    };
    if addresses.len() > ADDRESSES {
        return Err(Problem::malformed(format!(
            "ask for {ADDRESSES} addresses at most"
        )));
    }
    let mut balances = Vec::new();
    for text in addresses {
        let address = parse_address(&text)?;
        let coins = wallets.look_up(move |it| all_coins(it, address)).await?;
        let sum = |is_mined: bool| -> u64 {
            let coins = coins
                .iter()
                .filter(|(_, it)| it.height.is_some() == is_mined);
            coins.map(|(_, it)| it.satoshis).sum()
        };
        let balance = json!({ "confirmed": sum(true), "unconfirmed": sum(false) });
        balances.push(json!({ "address": text, "balance": balance }));
    }
    Ok(json!({ "balances": balances }))
}

/// PSF's wallet writes mainnet's addresses on every network.
fn parse_address(text: &str) -> Result<Address, Problem> {
    let mut on_any = Network::ALL
        .into_iter()
        .flat_map(|it| Address::parse_any(text, it));
    (on_any
        .next()
        .map_or_else(|| Address::parse_any(text, Network::Mainnet), Ok))
    .map_err(Problem::malformed)
}

/// But for those with CashTokens, which PSF's wallet does not know.
fn all_coins(posting: &Posting, address: Address) -> Result<Vec<(OutPoint, Coin)>, SourceError> {
    let mut page = posting.coins(&address.script(), None, OUTPUTS)?;
    if page.next.is_some() {
        let reason = format!("this address has over {OUTPUTS} coins: use /v1/coins");
        return Err(SourceError::Unavailable(reason));
    }
    page.coins.retain(|(_, coin)| coin.token.is_none());
    Ok(page.coins)
}

/// Whether the coin's own transaction shows that it holds no token.
fn is_plain(posting: &Posting, output: OutPoint, coin: &Coin) -> Result<bool, SourceError> {
    let raw = posting
        .transaction(output.txid, coin.height)?
        .unwrap_or_default();
    Ok(Transaction::parse(&raw).is_ok_and(|it| {
        (it.outputs().next()).is_some_and(|first| !slp::names_output(first.script, output.vout))
    }))
}
