//! A failure that is being retried. It is logged once, and health reports ask how long it has lasted.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tracing::{info, warn};

/// Failures closer together than this are one episode in the log...
const QUIET_PERIOD: Duration = Duration::from_secs(60);
/// ...unless one goes on for longer than this.
const BRIEF: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Outage(Mutex<Record>);

#[derive(Default)]
struct Record {
    current: Option<(Instant, String)>,
    last_failure: Option<Instant>,
    announced: bool,
}

impl Outage {
    pub fn failed(&self, reason: String) {
        let mut record = self.0.lock();
        let now = Instant::now();
        let previous = record.last_failure.replace(now);
        let since = record.current.take().map_or(now, |(since, _)| since);
        let is_news = previous.is_none_or(|at| now - at > QUIET_PERIOD) || now - since > BRIEF;
        if is_news && !record.announced {
            warn!("{reason}; retrying");
            record.announced = true;
        }
        record.current = Some((since, reason));
    }

    pub fn recovered(&self, message: &str) {
        let mut record = self.0.lock();
        record.current = None;
        if std::mem::take(&mut record.announced) {
            info!("{message}");
        }
    }

    /// The latest reason, if the last try has failed.
    pub fn reason(&self) -> Option<String> {
        self.lasting(Duration::ZERO)
    }

    /// The latest reason, once failures have gone on for `duration`.
    pub fn lasting(&self, duration: Duration) -> Option<String> {
        let record = self.0.lock();
        let (since, reason) = record.current.as_ref()?;
        (since.elapsed() >= duration).then(|| reason.clone())
    }
}
