//! The stages that blocks, transactions and requests pass, for their times and queues in `/metrics`.

use std::time::{Duration, Instant};

use prometheus::{CounterVec, IntGauge};

use crate::metrics::METRICS;

#[derive(Clone, Copy)]
pub enum Stage {
    /// Blocks come from the source, and are checked and scanned.
    Fetch,
    /// The outputs that their transactions spend are looked up.
    Resolve,
    /// They are written to the archive.
    Archive,
    /// They are read from it again.
    Read,
    /// The plugin's handlers run.
    Apply,
    /// Final blocks' writes go to the state.
    Commit,
    /// Pending transactions are applied.
    Mempool,
    /// A change becomes events.
    Announce,
    /// The plugin answers a request.
    Query,
}

/// A part of a stage's queue, for as long as it lives.
pub struct Queued {
    gauge: IntGauge,
    count: i64,
}

impl Stage {
    const NAMES: [&str; 9] = [
        "fetch", "resolve", "archive", "read", "apply", "commit", "mempool", "announce", "query",
    ];

    /// As [`Self::time`], with `queued` in the stage's queue meanwhile.
    pub fn run<T>(self, queued: usize, work: impl FnOnce() -> T) -> T {
        let _queued = self.queue(queued);
        self.time(work)
    }

    /// Counts `work` as the stage's own time.
    pub fn time<T>(self, work: impl FnOnce() -> T) -> T {
        self.count(&METRICS.stage_seconds, work)
    }

    /// Counts `wait` as time for which the stage holds up another.
    pub fn wait<T>(self, wait: impl FnOnce() -> T) -> T {
        self.count(&METRICS.stage_wait_seconds, wait)
    }

    /// Its own time so far.
    pub fn seconds(self) -> f64 {
        METRICS
            .stage_seconds
            .with_label_values(&[self.name()])
            .get()
    }

    pub fn count_wait(self, wait: Duration) {
        self.add(&METRICS.stage_wait_seconds, wait);
    }

    #[must_use]
    pub fn queue(self, count: usize) -> Queued {
        let gauge = METRICS.stage_queue.with_label_values(&[self.name()]);
        let count = count as i64;
        gauge.add(count);
        Queued { gauge, count }
    }

    fn count<T>(self, seconds: &CounterVec, work: impl FnOnce() -> T) -> T {
        let (started, outcome) = (Instant::now(), work());
        self.add(seconds, started.elapsed());
        outcome
    }

    fn add(self, seconds: &CounterVec, time: Duration) {
        (seconds.with_label_values(&[self.name()])).inc_by(time.as_secs_f64());
    }

    fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

impl Drop for Queued {
    fn drop(&mut self) {
        self.gauge.sub(self.count);
    }
}
