//! Bounds the calls that clients cause to the node, so that a flood never delays indexing.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use memo_index::SourceError;
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep_until, timeout};

use super::refusal::Problem;
use super::run_in;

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
    /// The microseconds by which calls have overrun `INTERVAL`, since the last turn was given.
    overrun: Arc<AtomicU64>,
    charges_time: bool,
}

impl Gate {
    pub fn new() -> Self {
        Self {
            admitted: Arc::new(Semaphore::new(ADMITTED)),
            in_flight: Arc::new(Semaphore::new(IN_FLIGHT)),
            paid_until: Mutex::new(Instant::now()),
            overrun: Arc::default(),
            charges_time: false,
        }
    }

    /// For calls that may be costly: over time, no more than one is under way.
    pub fn charging_time() -> Self {
        Self {
            charges_time: true,
            ..Self::new()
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
            *paid_until += Duration::from_micros(self.overrun.swap(0, Ordering::Relaxed));
            let debt = paid_until.saturating_duration_since(now);
            if let Some(wait) = debt.checked_sub(BURST * INTERVAL) {
                sleep_until((now + wait).into()).await;
            }
            let slot = self.in_flight.clone().acquire_owned().await.ok()?;
            *paid_until = now + debt + INTERVAL;
            Some(slot)
        };
        let slot = timeout(WAIT, turn).await.ok().flatten().ok_or_else(busy)?;
        let overrun = self.charges_time.then(|| self.overrun.clone());
        let timed = move || {
            let (started, outcome) = (Instant::now(), call());
            let micros = started.elapsed().saturating_sub(INTERVAL).as_micros() as u64;
            overrun.inspect(|it| _ = it.fetch_add(micros, Ordering::Relaxed));
            Ok(outcome)
        };
        let outcome = run_in(slot, timed).await;
        Ok(outcome.map_err(|error| SourceError::Unavailable(error.to_string()))??)
    }
}

pub fn busy() -> Problem {
    SourceError::Busy("the host is busy with other clients' requests: try again shortly").into()
}

impl From<SourceError> for Problem {
    fn from(error: SourceError) -> Self {
        match error {
            SourceError::Busy(_) => Self::new(StatusCode::TOO_MANY_REQUESTS, "busy", error),
            _ => Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", error),
        }
    }
}
