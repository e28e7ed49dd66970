//! From the node's mempool to the indexer. It has a thread and an RPC client of
//! its own, so that no failure here can hold up a block, and it writes nothing.

mod pool;
mod tracker;
mod verify;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Instant;

use bitcoin::Txid;
use bitcoin::hashes::Hash;

pub use self::pool::PoolCounts;
pub use self::tracker::Tracker;
use crate::store::ArchivedTransaction;
use crate::wire::{self, Prefixes};

const QUEUED_HINTS: usize = 20_000;

/// A kept transaction whose spent outputs are all known.
#[derive(Clone)]
pub struct Unmined {
    /// Its rank is its place among all that are pending.
    pub transaction: ArchivedTransaction,
    /// Unix milliseconds.
    pub seen: u64,
    pub noticed: Instant,
}

/// What one look at a transaction leaves.
pub struct Sighting {
    txid: Txid,
    parents: Box<[Txid]>,
    /// `None` unless it matches the prefixes.
    raw: Option<Vec<u8>>,
    noticed: Instant,
}

enum Hint {
    Sighted(Sighting),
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
pub struct Hints {
    queue: SyncSender<Hint>,
    flags: Arc<Flags>,
}

pub struct Inbox {
    queue: Receiver<Hint>,
    flags: Arc<Flags>,
}

pub fn hints() -> (Hints, Inbox) {
    let ((sender, queue), flags) = (mpsc::sync_channel(QUEUED_HINTS), Arc::<Flags>::default());
    let hints = Hints {
        queue: sender,
        flags: flags.clone(),
    };
    (hints, Inbox { queue, flags })
}

impl Sighting {
    pub fn is_coinbase(&self) -> bool {
        *self.parents == [Txid::all_zeros()]
    }

    pub fn of(raw: Vec<u8>, prefixes: &Prefixes) -> Self {
        let mut parents: Vec<_> = wire::outpoints(&raw).iter().map(|it| it.txid).collect();
        parents.dedup();
        Self {
            txid: wire::txid(&raw),
            parents: parents.into(),
            raw: prefixes.match_transaction(&raw).then_some(raw),
            noticed: Instant::now(),
        }
    }
}

impl Hints {
    pub fn sighted(&self, sighting: Sighting) {
        if self.flags.at_tip.load(Ordering::SeqCst)
            && self.queue.try_send(Hint::Sighted(sighting)).is_err()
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
        let _ = self.queue.try_send(Hint::Wake);
    }
}
