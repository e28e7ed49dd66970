//! Asks the node again for the spent outputs that it could not tell. The follower does it a
//! slice at a time between polls, so the chain cannot move under a write.

use std::slice;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use tracing::{info, warn};

use super::spent;
use crate::node::{ChainInfo, Node, NodeError, TxIndex};
use crate::status::Status;
use crate::store::{ArchivedBlock, BlockId, Chain, Database};

const SLICE_TIME: Duration = Duration::from_millis(500);
/// After the node has failed to tell, it rests for this long at least...
const LEAST_REST: Duration = Duration::from_secs(2);
/// ...and for so many times as long as the asking took.
const REST_PER_TRY: u32 = 20;

#[derive(Default)]
pub struct Mender {
    /// Transactions with gaps. `None` until they are first counted.
    count: Option<u64>,
    /// Where the next try starts, so that one hopeless block does not hold up the others.
    next_height: u32,
    /// `None` while there is nothing to do.
    due: Option<Instant>,
}

impl Mender {
    pub fn count_once(&mut self, database: &Arc<Database>, status: &Status) -> Result<()> {
        if self.count.is_none() {
            self.count(database, status)?;
            // A stop may have left a search or a revision undone.
            self.due = Some(Instant::now());
        }
        Ok(())
    }

    /// For whenever the archive has changed.
    pub fn count(&mut self, database: &Arc<Database>, status: &Status) -> Result<()> {
        let Some(chain) = database.chain()? else {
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
        status.counted_gaps(count, chain.revision());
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
        (node, info): (&Node, &ChainInfo),
        database: &Arc<Database>,
        status: &Status,
    ) -> Result<bool> {
        if !self.pause().is_zero() {
            return Ok(false);
        }
        if let Some(height) = database.unlisted_gaps_from()? {
            if list_gaps(chain, height, database)? {
                self.count(database, status)?;
            }
            return Ok(false);
        }

        let (started, mut tx_index) = (Instant::now(), None);
        let mut blocks = chain.gaps_from(self.next_height.max(info.prune_height));
        loop {
            let Some((id, _)) = blocks.next().transpose()? else {
                self.next_height = 0;
                break;
            };
            self.next_height = id.height + 1;
            let tx_index = match tx_index {
                Some(known) => known,
                None => *tx_index.insert(node.tx_index()?),
            };
            if !fill(id, chain, (node, tx_index), database)? {
                break;
            }
            if started.elapsed() >= SLICE_TIME {
                return Ok(false);
            }
        }
        // Once for a whole run of blocks, since each revision costs a rebuild.
        let is_revised = database.revise()?;
        let rest = LEAST_REST.max(started.elapsed() * REST_PER_TRY);
        if is_revised {
            info!("the node has told spent outputs that the archive lacked");
            self.count(database, status)?;
        }
        self.due = (self.count > Some(0)).then(|| Instant::now() + rest);
        Ok(is_revised)
    }
}

/// Searches a slice of an archive that was written without a list of its gaps. Returns whether
/// the search is complete.
fn list_gaps(chain: &Chain, height: u32, database: &Database) -> Result<bool> {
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
    database.list_gaps(&found, next).map(|()| next.is_none())
}

/// Returns whether the node has told anything new.
fn fill(
    id: BlockId,
    chain: &Chain,
    (node, tx_index): (&Node, TxIndex),
    database: &Database,
) -> Result<bool> {
    let unknown = |block: &ArchivedBlock| {
        let lacking = block.transactions.iter().filter(|it| it.has_gap());
        (lacking.flat_map(|it| &it.spent).filter(|it| it.is_none())).count()
    };
    let mut block = chain.block(id)?;
    let before = unknown(&block);
    if let Err(error) = spent::resolve(slice::from_mut(&mut block), chain, node, tx_index) {
        let is_refusal = |it: &_| matches!(it, NodeError::Call { .. } | NodeError::Inconsistent(_));
        if !error.downcast_ref().is_some_and(is_refusal) {
            return Err(error);
        }
    }
    // It had none if a reorg took it away and brought it back whole.
    let is_better = before == 0 || unknown(&block) < before;
    if is_better {
        database.fill_gaps(&block)?;
    }
    Ok(is_better)
}
