//! The routes for wallets. They ask the source, and not the plugin.

mod broadcast;
mod coins;
mod gate;
mod psf;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, HttpBody, to_bytes};
use axum::http::StatusCode;
use axum::routing::{get, post};
use memo_index::{Index, Posting, SourceError};
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use self::gate::Gate;
use super::refusal::Problem;

/// The largest transaction in hex, with room for the JSON and for line breaks.
const BODY_BYTES: usize = 256 << 10;
const BODY_TIME: Duration = Duration::from_secs(10);

struct Wallets {
    index: Index,
    broadcasts: Gate,
    lookups: Gate,
}

pub fn routes<S>(index: Index) -> Router<S> {
    let mut router = Router::new()
        .route("/v1/broadcast", post(broadcast::broadcast))
        .route("/v1/coins/{address}", get(coins::coins))
        .route("/v1/raw/{txid}", get(coins::raw_transaction));
    if index.posting().has_coins() {
        router = router.merge(psf::routes());
    }
    router.with_state(Arc::new(Wallets {
        index,
        broadcasts: Gate::new(),
        lookups: Gate::new(),
    }))
}

impl Wallets {
    /// Runs `work`, which asks for coins or transactions, in its turn.
    async fn look_up<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Posting) -> Result<T, SourceError> + Send + 'static,
    ) -> Result<T, Problem> {
        let (_admitted, index) = (self.lookups.admit()?, self.index.clone());
        self.lookups.call(move || work(index.posting())).await
    }
}

/// `shape` is an example for the refusal.
async fn read_json<T: DeserializeOwned>(body: Body, shape: &str) -> Result<T, Problem> {
    if body.size_hint().lower() > BODY_BYTES as u64 {
        return Err(too_large());
    }
    let body = (timeout(BODY_TIME, to_bytes(body, BODY_BYTES)).await)
        .map_err(|_| Problem::malformed("the body came too slowly"))?
        .map_err(|_| too_large())?;
    // Some editors and shells save a file with a byte order mark.
    let json = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body);
    serde_json::from_slice(json)
        .map_err(|error| Problem::malformed(format!("the body must be {shape}: {error}")))
}

fn too_large() -> Problem {
    let detail = "a transaction may have 100,000 bytes at most, and a body 256 KiB";
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "tooLarge", detail)
}
