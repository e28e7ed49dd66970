//! How the live path is doing. None of it makes a host unhealthy.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::mempool::PoolCounts;
use crate::node::Outage;
use crate::node::zmq::ZmqLink;

#[derive(Default)]
pub struct Live {
    pub zmq: ZmqLink,
    /// Reading the node's mempool.
    pub mempool: Outage,
    /// Applying it on the state.
    pub layering: Outage,
    record: Mutex<Record>,
}

#[derive(Clone, Copy, Default)]
struct Record {
    counts: PoolCounts,
    failed: usize,
    is_loaded: bool,
    reconciled: Option<Instant>,
    block_delay: Option<Duration>,
    pending_delay: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum MempoolState {
    Loading,
    Live,
    Full,
    Failing,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MempoolReport {
    pub state: MempoolState,
    /// Why it is failing.
    pub reason: Option<String>,
    /// Transactions that are shown.
    pub pending: usize,
    /// Those that wait for their block because the bound was reached.
    pub overflowing: usize,
    /// Those whose author is not verified yet, or on which the plugin failed.
    pub set_aside: usize,
    /// Since it was last compared with the node's.
    pub age_ms: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LagReport {
    /// Behind the node.
    pub blocks: Option<u32>,
    /// From learning of the latest tip to serving it.
    pub block_ms: Option<u64>,
    /// The same for the latest pending transaction.
    pub pending_ms: Option<u64>,
}

impl Live {
    pub fn counted(&self, counts: PoolCounts) {
        self.record.lock().counts = counts;
    }

    pub fn reconciled(&self) {
        self.record.lock().reconciled = Some(Instant::now());
    }

    pub fn layered(&self, is_loaded: bool, failed: usize, noticed: Option<Instant>) {
        let mut record = self.record.lock();
        (record.is_loaded, record.failed) = (is_loaded, failed);
        record.pending_delay = noticed.map(|at| at.elapsed()).or(record.pending_delay);
    }

    pub fn served_tip(&self, noticed: Instant) {
        self.record.lock().block_delay = Some(noticed.elapsed());
    }

    pub fn mempool_report(&self, pending: usize) -> MempoolReport {
        let record = *self.record.lock();
        let reason = [&self.mempool, &self.layering]
            .iter()
            .find_map(|it| it.lasting(Duration::ZERO));
        MempoolReport {
            state: match record {
                _ if reason.is_some() => MempoolState::Failing,
                Record {
                    is_loaded: false, ..
                } => MempoolState::Loading,
                _ if record.counts.overflowing > 0 => MempoolState::Full,
                _ => MempoolState::Live,
            },
            reason,
            pending,
            overflowing: record.counts.overflowing,
            set_aside: record.counts.unverified + record.failed,
            age_ms: record.reconciled.map(|at| milliseconds(at.elapsed())),
        }
    }

    pub fn lag_report(&self, blocks: Option<u32>) -> LagReport {
        let record = self.record.lock();
        LagReport {
            blocks,
            block_ms: record.block_delay.map(milliseconds),
            pending_ms: record.pending_delay.map(milliseconds),
        }
    }
}

fn milliseconds(duration: Duration) -> u64 {
    duration.as_millis() as u64
}
