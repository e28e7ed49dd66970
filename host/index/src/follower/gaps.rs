//! Asks the node again for the spent outputs that it could not tell. The follower does it a
//! slice at a time between polls, so the chain cannot move under a write.

use std::slice;
use std::time::{Duration, Instant};

use anyhow::Result;
use memo_primitives::{BlockId, KeptBlock};
use memo_source::{Source, SourceError, Tip};
use memo_store::{Chain, Store};
use tracing::{info, warn};

use super::handle::FollowerHandle;
use super::spent;

const SLICE_TIME: Duration = Duration::from_millis(500);
/// After a try has failed, the next waits for this long at least...
const LEAST_REST: Duration = Duration::from_secs(2);
/// ...and for so many times as long as the asking took.
const REST_PER_TRY: u32 = 20;

#[derive(Default)]
pub struct GapFiller {
    /// Transactions with gaps. `None` until they are first counted.
    count: Option<u64>,
    /// Where the next try starts, so that one block that cannot be filled does not hold up the others.
    next_height: u32,
    /// `None` while there is nothing to do.
    due: Option<Instant>,
}

impl GapFiller {
    pub fn count_once(&mut self, store: &Store, handle: &FollowerHandle) -> Result<()> {
        if self.count.is_none() {
            self.count(store, handle)?;
            // A stop may have left a search or a revision undone.
            self.due = Some(Instant::now());
        }
        Ok(())
    }

    /// For whenever the archive has changed.
    pub fn count(&mut self, store: &Store, handle: &FollowerHandle) -> Result<()> {
        let Some(chain) = store.archive.chain()? else {
            return Ok(());
        };
        let count = chain.gaps_from(0).map(|gaps| Ok(gaps?.1));
        let count = count.sum::<Result<u64>>()?;
        if self.count.replace(count).unwrap_or(0) == 0 && count > 0 {
            warn!(
                "the node cannot tell the spent outputs of {count} transaction(s), so their \
                 authors are unverified and may be forged; it is asked again until it can: use a \
                 current Bitcoin Cash Node, with txindex=1"
            );
            self.due.get_or_insert(Instant::now() + LEAST_REST);
        }
        handle.counted_gaps(count, chain.revision());
        Ok(())
    }

    pub fn pause(&self) -> Duration {
        (self.due).map_or(Duration::MAX, |at| {
            at.saturating_duration_since(Instant::now())
        })
    }

    /// Returns whether the archive has a new revision. `chain` must be the node's.
    pub fn work(
        &mut self,
        chain: &Chain,
        (node, info): (&dyn Source, &Tip),
        store: &Store,
        handle: &FollowerHandle,
    ) -> Result<bool> {
        if !self.pause().is_zero() {
            return Ok(false);
        }
        if let Some(height) = store.archive.gaps.unlisted_from()? {
            if list_gaps(chain, height, store)? {
                self.count(store, handle)?;
            }
            return Ok(false);
        }

        let started = Instant::now();
        let mut blocks = chain.gaps_from(self.next_height.max(info.lowest_height));
        loop {
            let Some((id, _)) = blocks.next().transpose()? else {
                self.next_height = 0;
                break;
            };
            self.next_height = id.height + 1;
            if !fill(id, chain, node, store)? {
                break;
            }
            if started.elapsed() >= SLICE_TIME {
                return Ok(false);
            }
        }
        // Once for a whole run of blocks, since each revision costs a rebuild.
        let is_revised = store.archive.gaps.revise()?;
        let rest = LEAST_REST.max(started.elapsed() * REST_PER_TRY);
        if is_revised {
            info!("the node has told spent outputs that the archive lacked");
            self.count(store, handle)?;
        }
        self.due = (self.count > Some(0)).then(|| Instant::now() + rest);
        Ok(is_revised)
    }
}

/// Searches a slice of an archive that was written without a list of its gaps. Returns whether
/// the search is complete.
fn list_gaps(chain: &Chain, height: u32, store: &Store) -> Result<bool> {
    let (started, mut found, mut next) = (Instant::now(), Vec::new(), None);
    for block in chain.blocks_from(height.max(chain.origin().start_height)) {
        let mut block = block?;
        if started.elapsed() >= SLICE_TIME {
            next = Some(block.id.height);
            break;
        }
        block.transactions.retain(|it| it.has_gap());
        found.extend((!block.transactions.is_empty()).then_some(block));
    }
    store
        .archive
        .gaps
        .list(&found, next)
        .map(|()| next.is_none())
}

/// Returns whether the node has told anything new.
fn fill(id: BlockId, chain: &Chain, node: &dyn Source, store: &Store) -> Result<bool> {
    let unknown = |block: &KeptBlock| {
        let lacking = block.transactions.iter().filter(|it| it.has_gap());
        (lacking.flat_map(|it| &it.spent).filter(|it| it.is_none())).count()
    };
    let mut block = chain.block(id)?;
    let before = unknown(&block);
    if let Err(error) = spent::fill(slice::from_mut(&mut block), chain, node) {
        let is_refusal =
            |it: &_| matches!(it, SourceError::Call { .. } | SourceError::Inconsistent(_));
        if !error.downcast_ref().is_some_and(is_refusal) {
            return Err(error);
        }
    }
    // A listed block has no gap if a reorg has removed it and brought it back whole.
    let is_better = before == 0 || unknown(&block) < before;
    if is_better {
        store.archive.gaps.fill(&block)?;
    }
    Ok(is_better)
}
