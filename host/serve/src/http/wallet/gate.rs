//! Bounds the calls that clients cause to the node, so that a flood never delays indexing.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use memo_index::SourceError;
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep_until, timeout};

use crate::http::refusal::Problem;
use crate::http::run_in;

/// Requests that are read or wait at once. It bounds the memory of their bodies.
const ADMITTED: usize = 256;
/// A node has four threads for RPC by default.
const IN_FLIGHT: usize = 2;
/// The calls that may start at once after a quiet time. Then they are spaced by `INTERVAL`.
const BURST: u32 = 300;
const INTERVAL: Duration = Duration::from_millis(10);
/// A request whose call has not started after this long is refused.
const WAIT: Duration = Duration::from_secs(2);

pub struct Gate {
    admitted: Arc<Semaphore>,
    in_flight: Arc<Semaphore>,
    /// When the calls so far would have ended at the steady rate.
    paid_until: Mutex<Instant>,
}

impl Gate {
    pub fn new() -> Self {
        Self {
            admitted: Arc::new(Semaphore::new(ADMITTED)),
            in_flight: Arc::new(Semaphore::new(IN_FLIGHT)),
            paid_until: Mutex::new(Instant::now()),
        }
    }

    pub fn admit(&self) -> Result<OwnedSemaphorePermit, Problem> {
        self.admitted
            .clone()
            .try_acquire_owned()
            .map_err(|_| busy())
    }

    /// Runs `call` off the server's threads. Requests get their turns in the order of arrival.
    pub async fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce() -> Result<T, SourceError> + Send + 'static,
    ) -> Result<T, Problem> {
        let turn = async {
            let mut paid_until = self.paid_until.lock().await;
            let now = Instant::now();
            let debt = paid_until.saturating_duration_since(now);
            if let Some(wait) = debt.checked_sub(BURST * INTERVAL) {
                sleep_until((now + wait).into()).await;
            }
            let slot = self.in_flight.clone().acquire_owned().await.ok()?;
            *paid_until = now + debt + INTERVAL;
            Some(slot)
        };
        let slot = timeout(WAIT, turn).await.ok().flatten().ok_or_else(busy)?;
        let outcome = run_in(slot, move || Ok(call())).await;
        Ok(outcome.map_err(|error| SourceError::Unavailable(error.to_string()))??)
    }
}

fn busy() -> Problem {
    SourceError::Busy("the host is busy with other wallets' requests: try again shortly").into()
}

impl From<SourceError> for Problem {
    fn from(error: SourceError) -> Self {
        match error {
            SourceError::Busy(_) => Self::new(StatusCode::TOO_MANY_REQUESTS, "busy", error),
            _ => Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", error),
        }
    }
}
