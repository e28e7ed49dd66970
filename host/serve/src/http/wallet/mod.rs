//! The routes for wallets. They ask the source, and the plugin may add to what it says of coins.

mod broadcast;
mod coins;
mod psf;

use std::sync::Arc;

use axum::Router;
use axum::routing::{get, post};
use memo_index::{Index, Posting, SourceError};
use memo_sandbox::Request;
use serde_json::Value;

use super::body::{read_json, too_large};
use super::gate::Gate;
use super::refusal::Problem;

pub struct Wallets {
    index: Index,
    broadcasts: Gate,
    lookups: Gate,
}

pub fn routes<S>(wallets: Arc<Wallets>) -> Router<S> {
    let mut router = Router::new()
        .route("/v1/broadcast", post(broadcast::broadcast))
        .route("/v1/coins/{address}", get(coins::coins))
        .route("/v1/raw/{txid}", get(coins::raw_transaction));
    if wallets.index.posting().has_coins() {
        router = router.merge(psf::routes());
    }
    router.with_state(wallets)
}

impl Wallets {
    pub fn new(index: Index) -> Arc<Self> {
        Arc::new(Self {
            index,
            broadcasts: Gate::new(),
            lookups: Gate::new(),
        })
    }

    /// Runs `work`, which asks for coins or transactions, in its turn.
    async fn look_up<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Posting) -> Result<T, SourceError> + Send + 'static,
    ) -> Result<T, Problem> {
        let (_admitted, index) = (self.lookups.admit()?, self.index.clone());
        self.lookups.call(move || work(index.posting())).await
    }

    /// As [`Self::look_up`], for a reply about coins. Also returns what the plugin makes of it.
    async fn look_up_and_amend(
        &self,
        request: Request,
        work: impl FnOnce(&Posting) -> Result<Value, SourceError> + Send + 'static,
    ) -> Result<(Value, Option<Value>), Problem> {
        let index = self.index.clone();
        let amend = move |body: &Value| -> anyhow::Result<_> {
            let amended = index.amend(&request, &body.to_string())?;
            let amended = amended.as_deref().map(serde_json::from_str).transpose()?;
            Ok(amended.map(Value::Object))
        };
        self.look_up(move |posting| {
            let body = work(posting)?;
            let amended = amend(&body).map_err(|error| {
                SourceError::Unavailable(format!(
                    "the plugin cannot tell what the coins carry: {error}"
                ))
            })?;
            Ok((body, amended))
        })
        .await
    }
}
