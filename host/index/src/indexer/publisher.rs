//! Joins the confirmed view with the mempool, and gives it to readers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use memo_primitives::BlockId;
use memo_store::RowCache;
use tracing::warn;

use super::health::IndexerHealth;
use super::pending::Mempool;
use crate::block_list::{BlockList, UNHEEDED};
use crate::events::Hub;
use crate::follower::{CATCHING_UP_BLOCKS, FollowerHandle};
use crate::view::{LatestView, View};

/// A new tip waits this long for the mempool that goes with it, so that readers
/// see a block and what it displaced, or a reorg and what it returned, at once.
const MEMPOOL_WAIT: Duration = Duration::from_millis(250);
/// Longer in a reorg: an orphaned mute is missing until the mempool is listed again.
const MEMPOOL_WAIT_IN_REORG: Duration = Duration::from_secs(5);

pub struct Publisher {
    pub health: Arc<IndexerHealth>,
    latest: LatestView,
    events: Arc<Hub>,
    pub(super) follower: FollowerHandle,
    block_list: Arc<BlockList>,
    /// `first_seen` of the last tip whose delay was measured, so that each is measured once.
    measured: Option<Instant>,
    pub(super) mempool: Mempool,
    confirmed: Option<View>,
    /// Keeps `confirmed`'s cache alive. Older views, which slow subscribers may hold, lose theirs.
    cache: Option<Arc<RowCache>>,
    held: Option<WaitingView>,
}

/// A newer confirmed view, which waits for its mempool.
struct WaitingView {
    view: View,
    since: Instant,
    deadline: Instant,
}

impl Publisher {
    pub fn new(
        latest: LatestView,
        events: Arc<Hub>,
        follower: FollowerHandle,
        block_list: Arc<BlockList>,
    ) -> Self {
        Self {
            health: Arc::default(),
            latest,
            events,
            follower,
            block_list,
            measured: None,
            mempool: Mempool::default(),
            confirmed: None,
            cache: None,
            held: None,
        }
    }

    pub fn offer(&mut self, confirmed: View) {
        let since = self
            .held
            .take()
            .map_or_else(Instant::now, |held| held.since);
        let served = self.confirmed.as_ref().and_then(|view| view.chain.tip());
        let is_reorg = served.is_some_and(|tip| !confirmed.chain.contains(tip).unwrap_or(true));
        let wait = match is_reorg && self.mempool.is_loaded() {
            true => MEMPOOL_WAIT_IN_REORG,
            false => MEMPOOL_WAIT,
        };
        self.held = Some(WaitingView {
            view: confirmed,
            since,
            deadline: since + wait,
        });
    }

    /// Returns how soon it must be called again.
    pub fn publish(&mut self) -> Duration {
        let node = self.follower.source_tip();
        // Only wait if a listing can come: the tracker makes none during a catch-up.
        let waits = |view: &View| {
            let is_listed = |tip: BlockId| self.mempool.is_listed_at(tip.hash);
            let tip = view.chain.tip();
            let expects_listing = tip == node || self.mempool.is_loaded();
            expects_listing && tip.is_some_and(|tip| !is_listed(tip))
        };
        let ready =
            (self.held).take_if(|held| held.deadline <= Instant::now() || !waits(&held.view));
        let is_newly_confirmed = ready.is_some();
        if let Some(WaitingView { mut view, .. }) = ready {
            if let Some(former) = &self.confirmed {
                self.mempool.rebase(former, &view);
            }
            let is_new =
                (self.confirmed.as_ref()).is_none_or(|it| it.plugin.sha256 != view.plugin.sha256);
            if is_new && view.plugin.block_list_prefix().is_none() && !self.block_list.is_empty() {
                warn!("{UNHEEDED}");
            }
            self.cache = Some(view.confirmed.cache());
            self.confirmed = Some(view);
        }

        if let Some(confirmed) = &self.confirmed {
            let behind = node.map(|node| node.height.saturating_sub(confirmed.chain.next_height()));
            // With no block, no listing can ever be of its tip.
            let is_empty = confirmed.chain.tip().is_none();
            if is_empty || behind.is_some_and(|blocks| blocks > CATCHING_UP_BLOCKS) {
                self.mempool.unload();
            }
            let (applied, health) = (self.mempool.apply_on(confirmed), &self.health);
            match &applied {
                Ok(_) => health
                    .layering
                    .recovered("pending transactions are shown again"),
                Err(error) => {
                    (health.layering).failed(format!("cannot show what is pending: {error:#}"))
                }
            }
            let pending = self.mempool.layer();
            let is_current = |view: &View| {
                !is_newly_confirmed
                    && view.pending.is_same(&pending)
                    && view.block_list_version == self.block_list.version()
            };
            let view = match self.latest.get() {
                // An equal view would only cost readers the replies that are cached for this one.
                Some(former) if is_current(&former) => former,
                former => {
                    let mut view = confirmed
                        .with_pending(pending)
                        .hiding(self.block_list.clone());
                    view.serial = former.map_or(0, |it| it.serial + 1);
                    let view = Arc::new(view);
                    self.latest.set(view.clone());
                    self.events.publish(view.clone());
                    view
                }
            };
            self.note_published(&view, applied.ok().flatten());
            view.pending.prepare_for_scans();
        }
        let deadline = self.held.as_ref().map(|held| held.deadline);
        deadline.map_or(Duration::MAX, |at| {
            at.saturating_duration_since(Instant::now())
        })
    }

    /// `arrival` is when the newest pending transaction was noticed, if `view` is the first with it.
    fn note_published(&mut self, view: &View, arrival: Option<Instant>) {
        let mut published = self.health.published.lock();
        published.has_mempool = self.mempool.is_loaded();
        published.failed = self.mempool.failed();
        if let Some(noticed) = arrival {
            published.pending_delay = Some(noticed.elapsed());
        }
        if let Some(tip) = self
            .follower
            .seen_tip()
            .filter(|it| Some(it.block) == view.tip())
            && self.measured.replace(tip.first_seen) != Some(tip.first_seen)
        {
            published.block_delay = Some(tip.first_seen.elapsed());
        }
    }
}
