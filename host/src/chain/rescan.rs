//! Scans old blocks again, for more prefixes or from a lower height. The follower
//! does it a slice at a time between polls, so the chain cannot move under a write.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::fetch::Prefetch;
use super::{origin, spent};
use crate::node::{ChainInfo, Node, NodeError};
use crate::store::{BlockId, Chain, Database, Widening};

const SLICE_TIME: Duration = Duration::from_millis(500);

/// Returns whether the rescan is complete. `chain` must be the node's.
pub fn advance(
    mut widening: Widening,
    chain: &Chain,
    (node, info): (&Arc<Node>, &ChainInfo),
    database: &Arc<Database>,
) -> Result<bool> {
    let (old, started) = (chain.origin(), Instant::now());
    let wide = chain.with_origin(widening.origin.clone());
    while let Some(block) = widening.cursor
        && !wide.contains(block)?
    {
        widening.cursor = wide.parent(block)?;
    }
    let first = widening
        .cursor
        .map_or(widening.origin.start_height, |block| block.height + 1);
    // For a lower start alone, the old first block is enough to prove the link.
    let end = match old.prefixes.cover(&widening.origin.prefixes) {
        true => chain.next_height().min(old.start_height + 1),
        false => chain.next_height(),
    };
    if first < end {
        origin::check_pruning(info, first)?;
    }

    let tx_index = node.tx_index()?;
    for batch in Prefetch::new(node.clone(), widening.origin.prefixes.clone(), first..end) {
        let mut blocks: Vec<_> = batch?.into_iter().map(|scanned| scanned.block).collect();
        for block in &mut blocks {
            let BlockId { height, .. } = block.id;
            let is_archived = height >= old.start_height;
            if is_archived && !chain.contains(block.id)? {
                return Err(changed(height));
            }
            if widening
                .cursor
                .is_some_and(|parent| parent.hash != block.header.prev_blockhash)
            {
                // Below the old start, no archived chain shows where the fork is.
                database.widen(
                    &Widening {
                        cursor: None,
                        ..widening
                    },
                    &[],
                )?;
                return Err(changed(height));
            }
            // What the state was built from stays as it is.
            (block.transactions)
                .retain(|it| !is_archived || !old.prefixes.match_transaction(&it.raw));
            widening.cursor = Some(block.id);
        }
        spent::resolve(&mut blocks, &wide, node, tx_index)?;
        database.widen(&widening, &blocks)?;
        if started.elapsed() >= SLICE_TIME {
            return Ok(false);
        }
    }
    database.end_widening(Some(&widening.origin))?;
    Ok(true)
}

fn changed(height: u32) -> anyhow::Error {
    NodeError::Inconsistent(format!("the node's chain changed at height {height}")).into()
}
