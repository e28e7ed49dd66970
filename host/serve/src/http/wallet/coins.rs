//! `/v1/coins/{address}`, and the raw transactions by which a wallet checks its coins.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{StatusCode, Uri};
use axum::response::Response;
use memo_decoder::{Address, Network};
use memo_index::{Coin, Posting};
use memo_sandbox::{self as sandbox, Request};
use serde::Serialize;
use serde_json::json;

use super::Wallets;
use crate::http::monitoring::uncached;
use crate::http::parameters::parameter;
use crate::http::refusal::Problem;

const DEFAULT_LIMIT: usize = 100;
const LARGEST_LIMIT: usize = 1000;

#[derive(Serialize)]
struct Item {
    txid: String,
    vout: u32,
    #[serde(flatten)]
    coin: Coin,
}

pub async fn coins(
    State(wallets): State<Arc<Wallets>>,
    Path(address): Path<String>,
    uri: Uri,
) -> Result<Response, Problem> {
    check_enabled(&wallets)?;
    let network = match wallets.index.posting().network()? {
        sandbox::Network::Mainnet => Network::Mainnet,
        sandbox::Network::Testnet => Network::Testnet,
        sandbox::Network::Regtest => Network::Regtest,
    };
    let script = Address::parse_any(&address, network)
        .map_err(Problem::malformed)?
        .script();
    let cursor = parameter(&uri, "cursor", "a page's next")?;
    let limits = format!("a whole number from 1 to {LARGEST_LIMIT}");
    let limit = parameter(&uri, "limit", &limits)?.unwrap_or(DEFAULT_LIMIT);
    if !(1..=LARGEST_LIMIT).contains(&limit) {
        return Err(Problem::malformed(format!("limit must be {limits}")));
    }
    let request = Request {
        method: "GET".into(),
        path: uri.path().into(),
        query: uri.query().unwrap_or_default().into(),
    };
    let look_up = move |posting: &Posting| {
        let page = posting.coins(&script, cursor, limit)?;
        let items = page.coins.into_iter().map(|(output, coin)| Item {
            txid: output.txid.to_string(),
            vout: output.vout,
            coin,
        });
        let next = page.next.map(|it| it.to_string());
        let fee_rate = (posting.relay_fee()?).map(|per_kilobyte| per_kilobyte as f64 / 1000.0);
        Ok(json!({ "items": Vec::from_iter(items), "next": next, "feeRate": fee_rate }))
    };
    let (body, amended) = wallets.look_up_and_amend(request, look_up).await?;
    Ok(uncached(StatusCode::OK, amended.unwrap_or(body)))
}

pub async fn raw_transaction(
    State(wallets): State<Arc<Wallets>>,
    Path(txid): Path<String>,
    uri: Uri,
) -> Result<Response, Problem> {
    check_enabled(&wallets)?;
    let txid = (txid.parse()).map_err(|_| Problem::malformed("txid must be 64 hex digits"))?;
    let height = parameter(&uri, "height", "a block's height")?;
    let raw = wallets
        .look_up(move |it| it.transaction(txid, height))
        .await?;
    let detail = "it is not found; a node without txindex needs its block's height, and that block";
    let raw = raw.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "notFound", detail))?;
    Ok(uncached(
        StatusCode::OK,
        json!({ "hex": const_hex::encode(raw) }),
    ))
}

fn check_enabled(wallets: &Wallets) -> Result<(), Problem> {
    let detail = "this host serves no coins: its operator can set BROADCAST=true or ELECTRUM";
    let disabled = || Problem::new(StatusCode::NOT_FOUND, "disabled", detail);
    wallets
        .index
        .posting()
        .has_coins()
        .then_some(())
        .ok_or_else(disabled)
}
