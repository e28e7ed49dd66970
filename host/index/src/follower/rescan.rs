//! Scans old blocks again, for more prefixes or from a lower height. The follower
//! does it a slice at a time between polls, so the chain cannot move under a write.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use memo_primitives::BlockId;
use memo_source::{Source, SourceError, Tip};
use memo_store::{Chain, RescanProgress, Store};

use super::fetch::Prefetch;
use super::{origin, spent};

const SLICE_TIME: Duration = Duration::from_millis(500);

/// Returns whether the rescan is complete. `chain` must be the node's.
pub fn advance(
    mut rescan: RescanProgress,
    chain: &Chain,
    (node, info): (&Arc<dyn Source>, &Tip),
    store: &Store,
) -> Result<bool> {
    let (old, started) = (chain.origin(), Instant::now());
    let wide = chain.with_origin(rescan.origin.clone());
    while let Some(block) = rescan.cursor
        && !wide.contains(block)?
    {
        rescan.cursor = wide.parent(block)?;
    }
    let first = rescan
        .cursor
        .map_or(rescan.origin.start_height, |block| block.height + 1);
    // For a lower start alone, the old first block is enough to prove the link.
    let end = match old.prefixes.cover(&rescan.origin.prefixes) {
        true => chain.next_height().min(old.start_height + 1),
        false => chain.next_height(),
    };
    if first < end {
        origin::check_pruning(info, first)?;
    }

    for batch in Prefetch::new(node.clone(), rescan.origin.prefixes.clone(), first..end) {
        let mut blocks: Vec<_> = batch?.into_iter().map(|scanned| scanned.block).collect();
        for block in &mut blocks {
            let BlockId { height, .. } = block.id;
            let is_archived = height >= old.start_height;
            if is_archived && !chain.contains(block.id)? {
                return Err(SourceError::chain_changed(height).into());
            }
            if rescan
                .cursor
                .is_some_and(|parent| parent.hash != block.header.prev_blockhash)
            {
                // Below the old start, no archived chain shows where the fork is.
                store.archive.save_rescan(
                    &RescanProgress {
                        cursor: None,
                        ..rescan
                    },
                    &[],
                )?;
                return Err(SourceError::chain_changed(height).into());
            }
            // What the state was built from stays as it is.
            (block.transactions)
                .retain(|it| !is_archived || !old.prefixes.match_transaction(&it.raw));
            rescan.cursor = Some(block.id);
        }
        spent::fill(&mut blocks, &wide, &**node)?;
        store.archive.save_rescan(&rescan, &blocks)?;
        if started.elapsed() >= SLICE_TIME {
            return Ok(false);
        }
    }
    store.archive.end_rescan(Some(&rescan.origin))?;
    Ok(true)
}
