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
    let coins = wallets
        .look_up(move |it| without_tokens(it, address))
        .await?;
    let address = address.to_string();
    let listed = |is_large: bool| {
        let coins = (coins.iter()).filter(|(_, coin)| (coin.satoshis > SMALL_SATOSHIS) == is_large);
        Vec::from_iter(coins.map(|(OutPoint { txid, vout }, coin)| {
            json!({
                "tx_hash": txid, "tx_pos": vout, "txid": txid, "vout": vout, "value": coin.satoshis,
                "height": coin.height.unwrap_or(0), "address": address, "isSlp": false,
            })
        }))
    };
    let none = json!({ "tokens": [], "mintBatons": [] });
    Ok(json!({
        "address": address,
        "bchUtxos": listed(true),
        "infoUtxos": listed(false),
        "slpUtxos": { "type1": none, "group": none, "nft": { "tokens": [] } },
        "nullUtxos": [],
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
        .flat_map(|it| Address::parse(text, it));
    (on_any
        .next()
        .map_or_else(|| Address::parse(text, Network::Mainnet), Ok))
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

/// Only the coins whose own transactions show that they hold no token.
fn without_tokens(
    posting: &Posting,
    address: Address,
) -> Result<Vec<(OutPoint, Coin)>, SourceError> {
    let mut coins = all_coins(posting, address)?;
    coins.sort_by_key(|(_, coin)| Reverse(coin.satoshis));
    let mut plain = Vec::new();
    for (output, coin) in coins.into_iter().take(LISTED_COINS) {
        let raw = posting
            .transaction(output.txid, coin.height)?
            .unwrap_or_default();
        let is_plain = Transaction::parse(&raw).is_ok_and(|it| {
            (it.outputs().next()).is_some_and(|first| !slp::names_output(first.script, output.vout))
        });
        plain.extend(is_plain.then_some((output, coin)));
    }
    Ok(plain)
}
