//! How other threads wake the follower, and learn how it is doing.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use anyhow::Result;
use memo_health::Outage;
use memo_primitives::{BlockId, Origin};
use memo_store::{Archive, RescanProgress};
use parking_lot::Mutex;

use crate::generations::Rescanner;
use crate::view::{LatestView, View};

#[derive(Clone)]
pub struct FollowerHandle {
    waker: SyncSender<()>,
    served: LatestView,
    pub(super) health: Arc<FollowerHealth>,
}

#[derive(Default)]
pub(super) struct FollowerHealth {
    pub archiving: Outage,
    pub rescanning: Outage,
    tip: Mutex<Option<SeenTip>>,
    gaps: Mutex<GapCounts>,
    is_rescan_abandoned: AtomicBool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SourceState {
    Current,
    /// It is in its initial download, or reindexing.
    Syncing,
    /// It has yet to reach blocks that the index has.
    Behind,
}

/// The source's tip at the last poll.
#[derive(Clone, Copy)]
pub struct SeenTip {
    pub block: BlockId,
    pub state: SourceState,
    pub first_seen: Instant,
    /// When the view was last known to be at the source's tip.
    pub last_in_sync: Option<Instant>,
}

/// Transactions that lack a spent output.
#[derive(Clone, Copy, Default)]
struct GapCounts {
    archived: u64,
    /// The archive's revision at that count.
    revision: u32,
    /// The count before that revision, which holds until the view is rebuilt.
    former: u64,
}

impl FollowerHandle {
    /// Also returns the follower's end, on which it pauses.
    pub fn new(served: LatestView) -> (Self, Receiver<()>) {
        let ((waker, wake), health) = (mpsc::sync_channel(1), Arc::default());
        (
            Self {
                waker,
                served,
                health,
            },
            wake,
        )
    }

    pub fn wake(&self) {
        // If the queue is full, it is about to poll anyway.
        let _ = self.waker.try_send(());
    }

    pub fn seen_tip(&self) -> Option<SeenTip> {
        *self.health.tip.lock()
    }

    pub fn source_tip(&self) -> Option<BlockId> {
        self.seen_tip().map(|tip| tip.block)
    }

    /// Why blocks cannot be archived, once that has lasted for `duration`.
    pub fn failing_for(&self, duration: Duration) -> Option<String> {
        self.health.archiving.lasting(duration)
    }

    pub(super) fn take_abandonment(&self) -> bool {
        self.health
            .is_rescan_abandoned
            .swap(false, Ordering::SeqCst)
    }

    /// The transactions in `view` that lack a spent output.
    pub fn gaps_in(&self, view: Option<&View>) -> u64 {
        let gaps = *self.health.gaps.lock();
        match view.is_some_and(|view| view.chain.revision() < gaps.revision) {
            true => gaps.former.max(gaps.archived),
            false => gaps.archived,
        }
    }

    pub(super) fn saw_tip(&self, block: BlockId, state: SourceState) {
        let (served, now) = (
            self.served.get().and_then(|view| view.tip()),
            Instant::now(),
        );
        let mut tip = self.health.tip.lock();
        *tip = Some(SeenTip {
            block,
            state,
            first_seen: tip
                .filter(|it| it.block == block)
                .map_or(now, |it| it.first_seen),
            last_in_sync: tip.and_then(|previous| match Some(previous.block) == served {
                true => Some(now),
                false => previous.last_in_sync,
            }),
        });
    }

    pub(super) fn counted_gaps(&self, archived: u64, revision: u32) {
        let former = self.gaps_in(self.served.get().as_deref());
        *self.health.gaps.lock() = GapCounts {
            archived,
            revision,
            former,
        };
    }
}

impl Rescanner for FollowerHandle {
    fn start_rescan(&self, archive: &Archive, origin: Origin) -> Result<()> {
        self.take_abandonment();
        self.health.rescanning.recovered("rescanning again");
        archive.save_rescan(
            &RescanProgress {
                origin,
                cursor: None,
            },
            &[],
        )?;
        self.wake();
        Ok(())
    }

    fn abandon_rescan(&self) {
        self.health
            .is_rescan_abandoned
            .store(true, Ordering::SeqCst);
        self.wake();
    }

    fn rescan_failure(&self) -> Option<String> {
        self.health.rescanning.reason()
    }
}
