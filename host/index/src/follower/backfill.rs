//! Fills in the blocks below the archive's start, oldest first, so that most parents are archived
//! before their children. It has a thread of its own, since an old block that is slow to come must
//! not hold up a new one. The follower then proves the link, and the state is rebuilt.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use memo_health::{METRICS, Shutdown};
use memo_source::Source;
use memo_store::{Archive, Store};
use serde::{Deserialize, Serialize};

use super::handle::FollowerHandle;
use super::rescan;
use crate::view::View;

/// About a week. A new folder serves these before the rest.
pub const FIRST_BLOCKS: u32 = 1008;
/// Then it looks again at the source, and lets the follower go first.
const BLOCKS_PER_ROUND: u32 = 10_000;
const IDLE_PAUSE: Duration = Duration::from_millis(100);
const RETRY_PAUSE: Duration = Duration::from_secs(1);

pub struct Backfill {
    pub source: Arc<dyn Source>,
    pub store: Store,
    pub follower: FollowerHandle,
    pub shutdown: Shutdown,
}

/// The blocks that are not served yet, both ends included.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct BackfillReport {
    pub from: u32,
    pub to: u32,
    /// How far they have been fetched. It stays at `to` while the state is rebuilt.
    pub height: u32,
}

impl Backfill {
    /// Returns on shutdown.
    pub fn run(&self) {
        let mut pause = IDLE_PAUSE;
        while self.shutdown.sleep(pause) {
            pause = match self.round() {
                Ok(false) => IDLE_PAUSE,
                _ if self.shutdown.is_requested() => return,
                outcome => match rescan::report(&outcome, &self.follower, &self.store) {
                    Ok(true) => Duration::ZERO,
                    _ => RETRY_PAUSE,
                },
            };
        }
    }

    /// Returns whether there was work.
    fn round(&self) -> Result<bool> {
        let Some(rescan) = self.store.archive.rescan()? else {
            return Ok(false);
        };
        let Some(chain) = self.store.archive.chain()? else {
            return Ok(false);
        };
        let first = rescan.next_height();
        let heights = first..chain.origin().start_height.min(first + BLOCKS_PER_ROUND);
        if heights.is_empty()
            || chain
                .tip()
                .is_none_or(|tip| Some(tip) != self.follower.source_tip())
        {
            return Ok(false);
        }
        rescan::scan(
            rescan,
            heights,
            (&self.source, &self.source.tip()?),
            &self.store,
            |blocks, transactions| {
                METRICS.blocks.inc_by(blocks as u64);
                METRICS.transactions.inc_by(transactions as u64);
                self.follower
                    .health
                    .rescanning
                    .recovered("the rescan has resumed");
                !self.shutdown.is_requested()
            },
        )?;
        self.follower.wake();
        Ok(true)
    }
}

impl BackfillReport {
    /// `None` once `view` starts where the archive is meant to.
    pub fn of(archive: &Archive, view: &View) -> Result<Option<Self>> {
        let (from, done) = match (archive.rescan()?, archive.chain()?) {
            (Some(rescan), _) => (
                rescan.origin.start_height,
                rescan.cursor.map_or(0, |it| it.height),
            ),
            (None, Some(chain)) => (chain.origin().start_height, u32::MAX),
            (None, None) => return Ok(None),
        };
        let to = view
            .chain
            .origin()
            .start_height
            .checked_sub(1)
            .filter(|&to| to >= from);
        Ok(to.map(|to| Self {
            from,
            to,
            height: done.clamp(from, to),
        }))
    }
}
