//! Scans old blocks again, for more prefixes or from a lower height.
//!
//! Blocks that the archive has are done by the follower, a slice at a time between polls, so that
//! the chain cannot move under a write. Those below its start are the backfill's.

use std::mem;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use memo_primitives::BlockId;
use memo_source::{Source, SourceError, Tip};
use memo_store::{Chain, RescanProgress, Store};

use super::fetch::Prefetch;
use super::handle::FollowerHandle;
use super::origin::{self, WrongNode};
use super::recent::RecentOutputs;
use super::spent;

const SLICE_TIME: Duration = Duration::from_millis(500);

/// Returns whether the rescan is complete. `chain` must be the node's.
pub fn advance(
    mut rescan: RescanProgress,
    chain: &Chain,
    source: (&Arc<dyn Source>, &Tip),
    store: &Store,
) -> Result<bool> {
    let (old, started) = (chain.origin(), Instant::now());
    let wide = chain.with_origin(rescan.origin.clone());
    while let Some(block) = rescan.cursor
        && !wide.contains(block)?
    {
        rescan.cursor = wide.parent(block)?;
    }
    // For a lower start alone, the old first block is enough to prove the link. But any block may
    // spend from a followed transaction below it.
    let end = match old.prefixes.cover(&rescan.origin.prefixes) && !old.prefixes.follow_spends() {
        true => chain.next_height().min(old.start_height + 1),
        false => chain.next_height(),
    };
    let (origin, heights) = (rescan.origin.clone(), rescan.next_height()..end);
    let is_complete = scan(rescan, heights, source, store, |_, _| {
        started.elapsed() < SLICE_TIME
    })?;
    if is_complete {
        store.archive.end_rescan(Some(&origin))?;
    }
    Ok(is_complete)
}

/// `goes_on` hears of each batch's blocks and transactions. Returns false if that has ended it.
pub fn scan(
    mut rescan: RescanProgress,
    heights: Range<u32>,
    (source, tip): (&Arc<dyn Source>, &Tip),
    store: &Store,
    mut goes_on: impl FnMut(usize, usize) -> bool,
) -> Result<bool> {
    if !heights.is_empty() {
        origin::check_pruning(tip, heights.start)?;
    }
    let mut recent = RecentOutputs::default();
    let mut batches = Prefetch::new(source.clone(), rescan.origin.prefixes.clone(), heights);
    loop {
        let chain = store.archive.chain()?.context("nothing is archived")?;
        let wide = chain.with_origin(rescan.origin.clone());
        let Some(batch) = batches.next_batch(&wide)? else {
            return Ok(true);
        };
        let (old, transactions) = (
            chain.origin(),
            batch.iter().map(|it| it.transaction_count).sum(),
        );
        let mut blocks: Vec<_> = batch.into_iter().map(|scanned| scanned.block).collect();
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
            if is_archived {
                (_, block.transactions) =
                    chain.split(&old.prefixes, mem::take(&mut block.transactions))?;
            }
            block.transactions.iter_mut().for_each(|it| recent.pass(it));
            rescan.cursor = Some(block.id);
        }
        spent::fill(&mut blocks, &wide, &**source)?;
        store.archive.save_rescan(&rescan, &blocks)?;
        if !goes_on(blocks.len(), transactions) {
            return Ok(false);
        }
    }
}

/// Returns whether `outcome` is a success. A failure stops only the rescan.
pub fn report(outcome: &Result<bool>, handle: &FollowerHandle, store: &Store) -> Result<bool> {
    match outcome {
        Ok(_) => handle.health.rescanning.recovered("the rescan has resumed"),
        Err(error) => {
            handle
                .health
                .rescanning
                .failed(format!("cannot rescan: {error:#}"));
            if error.is::<WrongNode>() {
                store.archive.end_rescan(None)?;
            }
        }
    }
    Ok(outcome.is_ok())
}
