//! The mempool tracker: from the source's mempool to the indexer. It has a thread of its own, so
//! that no failure here can hold up a block, and it writes nothing to disk.

mod pool;
mod tracker;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Instant;

use bitcoin::Txid;
use bitcoin::hashes::Hash;
use memo_health::Outage;
use memo_primitives::Prefixes;
use parking_lot::Mutex;

pub use self::pool::PoolCounts;
pub use self::tracker::Tracker;

const QUEUED_MESSAGES: usize = 20_000;

/// What the tracker keeps of a transaction that was announced or fetched.
pub struct Observation {
    txid: Txid,
    parents: Box<[Txid]>,
    /// `None` unless it matches the prefixes.
    raw: Option<Vec<u8>>,
    noticed: Instant,
}

enum TrackerMessage {
    Observed(Observation),
    /// A flag has changed.
    Wake,
}

#[derive(Default)]
struct Flags {
    at_tip: AtomicBool,
    /// A poll has passed, so transactions may have left.
    due: AtomicBool,
    /// The tip moved or messages were lost, so even a slow mempool is read at once.
    urgent: AtomicBool,
}

/// How other threads steer the tracker. No call blocks.
#[derive(Clone)]
pub struct TrackerHandle {
    queue: SyncSender<TrackerMessage>,
    health: Arc<TrackerHealth>,
    flags: Arc<Flags>,
}

pub struct Inbox {
    queue: Receiver<TrackerMessage>,
    health: Arc<TrackerHealth>,
    flags: Arc<Flags>,
}

#[derive(Default)]
struct TrackerHealth {
    reading: Outage,
    counts: Mutex<PoolCounts>,
    reconciled: Mutex<Option<Instant>>,
}

pub struct TrackerReport {
    /// Why the source's mempool cannot be read.
    pub failure: Option<String>,
    pub counts: PoolCounts,
    /// When the pool was last compared with it.
    pub reconciled: Option<Instant>,
}

impl Observation {
    pub fn is_coinbase(&self) -> bool {
        *self.parents == [Txid::all_zeros()]
    }

    pub fn of(raw: Vec<u8>, prefixes: &Prefixes) -> Self {
        let is_kept = prefixes.match_transaction(&raw);
        Self::new(raw, is_kept)
    }

    fn new(raw: Vec<u8>, is_kept: bool) -> Self {
        let mut parents: Vec<_> = memo_primitives::outpoints(&raw)
            .iter()
            .map(|it| it.txid)
            .collect();
        parents.dedup();
        Self {
            txid: memo_primitives::txid(&raw),
            parents: parents.into(),
            raw: is_kept.then_some(raw),
            noticed: Instant::now(),
        }
    }
}

impl TrackerHandle {
    /// Also returns the tracker's end.
    pub fn new() -> (Self, Inbox) {
        let (sender, queue) = mpsc::sync_channel(QUEUED_MESSAGES);
        let handle = Self {
            queue: sender,
            health: Arc::default(),
            flags: Arc::default(),
        };
        let (health, flags) = (handle.health.clone(), handle.flags.clone());
        (
            handle,
            Inbox {
                queue,
                health,
                flags,
            },
        )
    }

    pub fn report(&self) -> TrackerReport {
        TrackerReport {
            failure: self.health.reading.reason(),
            counts: *self.health.counts.lock(),
            reconciled: *self.health.reconciled.lock(),
        }
    }

    pub fn observed(&self, observation: Observation) {
        if self.flags.at_tip.load(Ordering::SeqCst)
            && self
                .queue
                .try_send(TrackerMessage::Observed(observation))
                .is_err()
        {
            self.missed();
        }
    }

    pub fn missed(&self) {
        self.raise(&self.flags.urgent);
    }

    pub fn polled_at_tip(&self) {
        self.flags.at_tip.store(true, Ordering::SeqCst);
        self.raise(&self.flags.due);
    }

    pub fn reached_new_tip(&self) {
        self.flags.at_tip.store(true, Ordering::SeqCst);
        self.raise(&self.flags.urgent);
    }

    pub fn catching_up(&self) {
        self.flags.at_tip.store(false, Ordering::SeqCst);
        // The indexer forgets the mempool meanwhile, and needs it whole afterwards.
        self.flags.urgent.store(true, Ordering::SeqCst);
    }

    fn raise(&self, flag: &AtomicBool) {
        flag.store(true, Ordering::SeqCst);
        // A full queue wakes the tracker just as well.
        let _ = self.queue.try_send(TrackerMessage::Wake);
    }
}
