//! One server with its connection, its pace, and the size of batch that it takes.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::Result;
use parking_lot::Mutex;
use serde_json::Value;

use super::server::ElectrumServer;
use super::session::{BatchRefused, Session};

/// Fulcrum takes 345 by default.
pub const BATCH: usize = 100;
const REGROWTH_BATCHES: usize = 200;
/// 200 requests a second, for a server that is not on this machine or its network.
const PUBLIC_INTERVAL: Duration = Duration::from_millis(5);
/// After a failure, other servers go first for this long, or 30 times what the failure has cost.
const REST: Duration = Duration::from_secs(30);
/// A connection that was closed for being idle fails sooner than this.
const STALE_FAILURE: Duration = Duration::from_secs(2);

pub struct Link {
    pub server: ElectrumServer,
    session: Mutex<Option<Session>>,
    resting_until: Mutex<Option<Instant>>,
    paced_until: Mutex<Instant>,
    batch: AtomicUsize,
    successes: AtomicUsize,
}

impl Link {
    pub fn new(server: ElectrumServer) -> Self {
        Self {
            server,
            session: Mutex::default(),
            resting_until: Mutex::default(),
            paced_until: Instant::now().into(),
            batch: BATCH.into(),
            successes: 0.into(),
        }
    }

    pub fn is_resting(&self) -> bool {
        self.resting_until
            .lock()
            .is_some_and(|until| Instant::now() < until)
    }

    /// Tries the open connection and then a new one, since servers close those that are idle.
    pub fn run<T>(&self, mut work: impl FnMut(&mut Session) -> Result<T>) -> Result<T> {
        let mut open = self.session.lock();
        let started = Instant::now();
        let outcome = match open.as_mut().map(&mut work) {
            Some(Ok(found)) => Ok(found),
            Some(Err(error)) if started.elapsed() > STALE_FAILURE && !error.is::<io::Error>() => {
                Err(error)
            }
            _ => {
                *open = None;
                Session::open(&self.server).and_then(|it| work(open.insert(it)))
            }
        };
        open.take_if(|_| outcome.is_err());
        *self.resting_until.lock() =
            (outcome.is_err()).then(|| Instant::now() + REST.max(30 * started.elapsed()));
        outcome
    }

    /// The results for as many of the first `params` as fit in a batch, and `None` for one that is refused.
    pub fn call_batch(&self, method: &str, params: &[Value]) -> Result<Vec<Option<Value>>> {
        loop {
            let params = &params[..params.len().min(self.batch.load(Ordering::Relaxed))];
            thread::sleep(self.take_turn(params.len()));
            match self.run(|session| session.call_batch(method, params)) {
                Err(error) if error.is::<BatchRefused>() && params.len() > 1 => {
                    self.batch.store(params.len() / 2, Ordering::Relaxed)
                }
                outcome => {
                    // One reply that was too large says little of the next.
                    if outcome.is_ok()
                        && self.successes.fetch_add(1, Ordering::Relaxed) % REGROWTH_BATCHES
                            == REGROWTH_BATCHES - 1
                    {
                        self.batch.store(
                            BATCH.min(2 * self.batch.load(Ordering::Relaxed)),
                            Ordering::Relaxed,
                        );
                    }
                    return outcome;
                }
            }
        }
    }

    /// Returns how long to wait before sending so many requests.
    fn take_turn(&self, requests: usize) -> Duration {
        let (mut until, now) = (self.paced_until.lock(), Instant::now());
        let wait = until.saturating_duration_since(now);
        if !self.server.is_local() {
            *until = now + wait + PUBLIC_INTERVAL * requests as u32;
        }
        wait
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_public_server_is_paced() {
        for (host, is_paced) in [
            ("electrum.example.org", true),
            ("44.1.1.1", true),
            ("127.0.0.1", false),
            ("[::1]", false),
            ("192.168.1.9", false),
            ("fulcrum", false),
        ] {
            let link = Link::new(format!("tcp://{host}:50001").parse().unwrap());
            assert_eq!(link.take_turn(200 * 3600), Duration::ZERO);
            assert_eq!(
                link.take_turn(1).as_secs().div_ceil(3600),
                u64::from(is_paced),
                "{host}"
            );
        }
    }
}
