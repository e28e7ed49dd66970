//! Fetches and scans blocks ahead of the follower, a few batches at a time.

use std::collections::{HashSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::Result;
use memo_health::Stage;
use memo_primitives::{BlockId, KeptBlock, Prefixes, Unresolved};
use memo_source::{Source, SourceError};
use memo_store::Chain;
use parking_lot::Mutex;

use super::scan::{Undecided, keep};
use super::window::TransactionWindow;
use crate::checked_block::CheckedBlock;

/// With the follower's own calls this fills the node's four default RPC threads.
const BATCHES_IN_FLIGHT: usize = 3;
const TARGET_BATCH_BYTES: usize = 2 << 20;
/// Sizes are not known in advance and the node builds a reply whole, so this
/// bounds its memory when blocks suddenly grow.
const MAX_BATCH_BLOCKS: u32 = 32;
/// Nearly empty blocks come in longer batches, since a batch's own cost outweighs theirs.
const TINY_BLOCK_BYTES: usize = 2 << 10;
const MAX_TINY_BATCH_BLOCKS: u32 = 128;
/// A batch whose blocks are held whole ends early past this size. And while one that keeps more is
/// archived, no further batch is asked for, since that may be as large.
const MAX_HELD_BYTES: usize = 16 << 20;
/// Only a run this long is worth the memory of a [`TransactionWindow`].
const LONG_RUN_BLOCKS: usize = 1000;

pub struct ScannedBlock {
    pub block: KeptBlock,
    pub size: usize,
    pub transaction_count: usize,
    undecided: Option<Undecided>,
}

type Batch = Result<Vec<ScannedBlock>, SourceError>;

/// Yields the blocks at `heights`, in order and in batches.
pub struct Prefetch {
    source: Arc<dyn Source>,
    prefixes: Arc<Prefixes>,
    heights: Range<u32>,
    batch_blocks: u32,
    /// Of the last batch.
    mean_bytes: usize,
    in_flight: VecDeque<(Range<u32>, JoinHandle<Batch>)>,
    window: Option<Arc<Mutex<TransactionWindow>>>,
}

impl Prefetch {
    pub fn new(source: Arc<dyn Source>, prefixes: Prefixes, heights: Range<u32>) -> Self {
        Self {
            source,
            prefixes: Arc::new(prefixes),
            window: (heights.len() >= LONG_RUN_BLOCKS).then(Arc::default),
            heights,
            batch_blocks: 1,
            mean_bytes: 0,
            in_flight: VecDeque::new(),
        }
    }

    /// `chain` has the blocks before this batch, for the spends that are followed.
    pub fn next_batch(&mut self, chain: &Chain) -> Result<Option<Vec<ScannedBlock>>> {
        self.top_up(1);
        let Some((heights, worker)) = self.in_flight.pop_front() else {
            return Ok(None);
        };
        let batch = Stage::Fetch.wait(|| worker.join());
        let mut blocks = batch.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        if blocks.len() < heights.len() {
            self.abandon_batches();
            self.heights.start = heights.start + blocks.len() as u32;
        }
        let mut unarchived = HashSet::default();
        for ScannedBlock {
            block, undecided, ..
        } in &mut blocks
        {
            if let Some(undecided) = undecided.take() {
                undecided.decide(
                    &mut block.transactions,
                    (chain, &self.prefixes),
                    &mut unarchived,
                )?;
            }
        }
        if let Some(window) = &self.window {
            let kept = blocks.iter_mut().flat_map(|it| &mut it.block.transactions);
            let mut unresolved = Unresolved::of(kept);
            window.lock().fill(&mut unresolved);
        }
        self.adapt(&blocks);
        let kept = blocks.iter().flat_map(|it| &it.block.transactions);
        if kept.map(|it| it.raw.len()).sum::<usize>() <= MAX_HELD_BYTES {
            self.top_up(BATCHES_IN_FLIGHT);
        }
        Ok(Some(blocks))
    }

    fn top_up(&mut self, batches: usize) {
        while self.in_flight.len() < batches && !self.heights.is_empty() {
            let start = self.heights.start;
            self.heights.start = self.heights.end.min(start + self.batch_blocks);
            let heights = start..self.heights.start;
            let (source, prefixes) = (self.source.clone(), self.prefixes.clone());
            let (mean_bytes, window) = (self.mean_bytes, self.window.clone());
            let asked = heights.clone();
            let work = move || {
                Stage::Fetch.run(asked.len(), || {
                    fetch(&*source, &prefixes, asked, mean_bytes, window.as_deref())
                })
            };
            let worker = thread::Builder::new()
                .name("fetch".into())
                .spawn(work)
                .expect("a thread should start");
            self.in_flight.push_back((heights, worker));
        }
    }

    fn adapt(&mut self, blocks: &[ScannedBlock]) {
        let mean_size = blocks.iter().map(|block| block.size).sum::<usize>() / blocks.len();
        let fitting = (TARGET_BATCH_BYTES / mean_size) as u32;
        let most = match mean_size {
            ..TINY_BLOCK_BYTES => MAX_TINY_BATCH_BLOCKS,
            _ => MAX_BATCH_BLOCKS,
        };
        self.batch_blocks = fitting.clamp(1, most.min(2 * self.batch_blocks));
        self.mean_bytes = mean_size;
    }

    /// Waits for them, so that retries cannot pile up on the node.
    fn abandon_batches(&mut self) {
        for (_, worker) in self.in_flight.drain(..) {
            let _ = worker.join();
        }
    }
}

impl Drop for Prefetch {
    fn drop(&mut self) {
        self.abandon_batches();
    }
}

fn fetch(
    source: &dyn Source,
    prefixes: &Prefixes,
    heights: Range<u32>,
    mean_bytes: usize,
    window: Option<&Mutex<TransactionWindow>>,
) -> Batch {
    let hashes = source.block_hashes(heights.clone())?;
    let (mut blocks, mut held) = (Vec::with_capacity(hashes.len()), 0);
    source.blocks(heights.start, &hashes, mean_bytes, &mut |place, raw| {
        if held > MAX_HELD_BYTES {
            return Ok(());
        }
        let id = BlockId {
            height: heights.start + place as u32,
            hash: hashes[place],
        };
        let checked = CheckedBlock::new(id, raw, prefixes)?;
        if let Some(mut window) = window.map(Mutex::lock) {
            (checked.txids.iter().zip(&checked.transactions))
                .for_each(|(&txid, raw)| window.add(txid, raw));
        }
        let (transactions, undecided) = keep(&checked, prefixes);
        held += undecided.as_ref().map_or(0, |_| raw.len());
        blocks.push(ScannedBlock {
            block: KeptBlock {
                id,
                header: checked.header,
                transactions,
            },
            size: raw.len(),
            transaction_count: checked.txids.len(),
            undecided,
        });
        Ok(())
    })?;
    Ok(blocks)
}
