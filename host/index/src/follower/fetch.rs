//! Fetches and scans blocks ahead of the follower, a few batches at a time.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use memo_primitives::{BlockId, KeptBlock, Prefixes, Unresolved};
use memo_source::{Source, SourceError};
use parking_lot::Mutex;

use super::scan::keep;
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
/// Only a run this long is worth the memory of a [`TransactionWindow`].
const LONG_RUN_BLOCKS: usize = 1000;

pub struct ScannedBlock {
    pub block: KeptBlock,
    pub size: usize,
    pub transaction_count: usize,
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
    in_flight: VecDeque<JoinHandle<Batch>>,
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

    fn top_up(&mut self) {
        while self.in_flight.len() < BATCHES_IN_FLIGHT && !self.heights.is_empty() {
            let start = self.heights.start;
            self.heights.start = self.heights.end.min(start + self.batch_blocks);
            let heights = start..self.heights.start;
            let (source, prefixes) = (self.source.clone(), self.prefixes.clone());
            let (mean_bytes, window) = (self.mean_bytes, self.window.clone());
            let work = move || fetch(&*source, &prefixes, heights, mean_bytes, window.as_deref());
            let worker = thread::Builder::new()
                .name("fetch".into())
                .spawn(work)
                .expect("a thread should start");
            self.in_flight.push_back(worker);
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
}

impl Iterator for Prefetch {
    type Item = Batch;

    fn next(&mut self) -> Option<Batch> {
        self.top_up();
        let batch = self.in_flight.pop_front()?.join();
        let mut batch = batch.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        if let Ok(blocks) = &mut batch {
            if let Some(window) = &self.window {
                let kept = blocks.iter_mut().flat_map(|it| &mut it.block.transactions);
                let mut unresolved = Unresolved::of(kept);
                window.lock().fill(&mut unresolved);
            }
            self.adapt(blocks);
            self.top_up();
        }
        Some(batch)
    }
}

/// Waits for abandoned batches, so that retries cannot pile up on the node.
impl Drop for Prefetch {
    fn drop(&mut self) {
        for worker in self.in_flight.drain(..) {
            let _ = worker.join();
        }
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
    let mut blocks = Vec::with_capacity(hashes.len());
    source.blocks(heights.start, &hashes, mean_bytes, &mut |place, raw| {
        let id = BlockId {
            height: heights.start + place as u32,
            hash: hashes[place],
        };
        let checked = CheckedBlock::new(id, raw, prefixes)?;
        if let Some(mut window) = window.map(Mutex::lock) {
            (checked.txids.iter().zip(&checked.transactions))
                .for_each(|(&txid, raw)| window.add(txid, raw));
        }
        blocks.push(ScannedBlock {
            block: KeptBlock {
                id,
                header: checked.header,
                transactions: keep(&checked),
            },
            size: raw.len(),
            transaction_count: checked.txids.len(),
        });
        Ok(())
    })?;
    Ok(blocks)
}
