//! `POST /v1/broadcast`

use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use memo_index::Broadcast;
use memo_primitives::is_transaction;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Wallets, read_json, too_large};
use crate::http::monitoring::uncached;
use crate::http::refusal::Problem;

/// Nodes relay no larger one.
const TRANSACTION_BYTES: usize = 100_000;

#[derive(Deserialize)]
struct Request {
    hex: String,
}

pub async fn broadcast(
    State(wallets): State<Arc<Wallets>>,
    body: Body,
) -> Result<Response, Problem> {
    Ok(uncached(StatusCode::OK, send(&wallets, body).await?))
}

pub async fn send(wallets: &Wallets, body: Body) -> Result<Value, Problem> {
    let hex = async { Ok(read_json::<Request>(body, r#"{"hex": "..."}"#).await?.hex) };
    wallets.broadcast("hex", hex).await
}

impl Wallets {
    /// `hex` is read only once the request has been admitted. `name` is what the client calls it.
    pub async fn broadcast(
        &self,
        name: &str,
        hex: impl Future<Output = Result<String, Problem>>,
    ) -> Result<Value, Problem> {
        if !self.index.posting().may_broadcast {
            let detail =
                "this host is read-only: its operator can turn posting on with BROADCAST=true";
            return Err(Problem::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "disabled",
                detail,
            ));
        }
        let admitted = self.broadcasts.admit()?;
        let (raw, index) = (decode(name, &hex.await?)?, self.index.clone());
        let sent = (self.broadcasts.call(move || index.posting().send(raw))).await?;
        drop(admitted);
        match self.index.posting().settle(sent).await? {
            Broadcast::Accepted { txid, is_visible } => {
                Ok(json!({ "txid": txid, "visible": is_visible }))
            }
            Broadcast::Rejected(reason) => Err(Problem::new(
                StatusCode::UNPROCESSABLE_ENTITY,
                "rejected",
                reason,
            )),
        }
    }
}

fn decode(name: &str, hex: &str) -> Result<Vec<u8>, Problem> {
    let raw = const_hex::decode(String::from_iter(hex.split_whitespace()))
        .map_err(|error| Problem::malformed(format!("{name} is not hex: {error}")))?;
    match raw.len() {
        size if size > TRANSACTION_BYTES => Err(too_large()),
        _ if !is_transaction(&raw) => Err(Problem::malformed(format!(
            "{name} is not one whole transaction"
        ))),
        _ => Ok(raw),
    }
}
