//! Joins the confirmed view with the mempool, and gives it to readers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::View;
use super::pending::Mempool;
use crate::chain::CATCHING_UP_BLOCKS;
use crate::status::Status;
use crate::store::{BlockId, RowCache};

/// A new tip waits this long for the mempool that goes with it, so that readers
/// see a block and what it displaced, or a reorg and what it returned, at once.
const MEMPOOL_WAIT: Duration = Duration::from_millis(250);
/// Until then a reorg would hide what it returns to the mempool, and that may be a mute.
const MEMPOOL_WAIT_IN_REORG: Duration = Duration::from_secs(5);

pub struct Publisher {
    status: Arc<Status>,
    pub mempool: Mempool,
    confirmed: Option<View>,
    /// Of `confirmed`. Older views, which slow subscribers may hold, lose theirs.
    cache: Option<Arc<RowCache>>,
    held: Option<Held>,
}

/// A newer confirmed view, which waits for its mempool.
struct Held {
    view: View,
    since: Instant,
    deadline: Instant,
}

impl Publisher {
    pub fn new(status: Arc<Status>) -> Self {
        Self {
            status,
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
        self.held = Some(Held {
            view: confirmed,
            since,
            deadline: since + wait,
        });
    }

    /// Returns how soon it must be called again.
    pub fn publish(&mut self) -> Duration {
        let node = self.status.node_tip();
        // A host that is catching up gets no listing, and one that is a step behind will get the next.
        let waits = |view: &View| {
            let is_listed = |tip: BlockId| self.mempool.is_listed_at(tip.hash);
            let tip = view.chain.tip();
            let expects_listing = tip == node || self.mempool.is_loaded();
            expects_listing && tip.is_some_and(|tip| !is_listed(tip))
        };
        let ready =
            (self.held).take_if(|held| held.deadline <= Instant::now() || !waits(&held.view));
        if let Some(Held { mut view, .. }) = ready {
            if let Some(former) = &self.confirmed {
                self.mempool.rebase(former, &view);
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
            let (applied, live) = (self.mempool.apply_on(confirmed), &self.status.live);
            match &applied {
                Ok(_) => live
                    .layering
                    .recovered("pending transactions are shown again"),
                Err(error) => {
                    (live.layering).failed(format!("cannot show what is pending: {error:#}"))
                }
            }
            self.status
                .publish(confirmed.with_pending(self.mempool.layer()));
            let arrival = applied.ok().flatten();
            live.layered(self.mempool.is_loaded(), self.mempool.failed(), arrival);
        }
        let deadline = self.held.as_ref().map(|held| held.deadline);
        deadline.map_or(Duration::MAX, |at| {
            at.saturating_duration_since(Instant::now())
        })
    }
}
