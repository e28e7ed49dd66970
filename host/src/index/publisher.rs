//! Joins the confirmed view with the mempool, and gives it to readers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::View;
use super::pending::Mempool;
use crate::chain::CATCHING_UP_BLOCKS;
use crate::status::Status;

/// A new tip waits this long for the mempool that goes with it, so that readers
/// see a block and what it displaced, or a reorg and what it returned, at once.
const MEMPOOL_WAIT: Duration = Duration::from_millis(250);

pub struct Publisher {
    status: Arc<Status>,
    pub mempool: Mempool,
    confirmed: Option<View>,
    /// A newer confirmed view, and when it stops waiting.
    held: Option<(View, Instant)>,
}

impl Publisher {
    pub fn new(status: Arc<Status>) -> Self {
        Self {
            status,
            mempool: Mempool::default(),
            confirmed: None,
            held: None,
        }
    }

    pub fn offer(&mut self, confirmed: View) {
        let deadline = self.held.take().map(|(_, deadline)| deadline);
        self.held = Some((confirmed, deadline.unwrap_or(Instant::now() + MEMPOOL_WAIT)));
    }

    /// Returns how soon it must be called again.
    pub fn publish(&mut self) -> Duration {
        let node = self.status.node_tip();
        let waits = |view: &View| {
            let tip = view.chain.tip().filter(|&tip| Some(tip) == node);
            tip.is_some_and(|tip| !self.mempool.is_listed_at(tip.hash))
        };
        let ready = self
            .held
            .take_if(|(view, deadline)| *deadline <= Instant::now() || !waits(view));
        if let Some((view, _)) = ready {
            self.confirmed = Some(view);
            self.mempool.drop_layer();
        }

        if let Some(confirmed) = &self.confirmed {
            let behind = node.map(|node| node.height.saturating_sub(confirmed.chain.next_height()));
            if behind.is_some_and(|blocks| blocks > CATCHING_UP_BLOCKS) {
                self.mempool.unload();
            }
            let (layer, arrival) = self.mempool.layer_on(confirmed);
            self.status.publish(confirmed.with_pending(layer));
            (self.status.live).layered(self.mempool.is_loaded(), self.mempool.failed(), arrival);
        }
        let deadline = self.held.as_ref().map(|&(_, deadline)| deadline);
        deadline.map_or(Duration::MAX, |at| {
            at.saturating_duration_since(Instant::now())
        })
    }
}
