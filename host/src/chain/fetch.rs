//! Fetches and scans blocks ahead of the follower, a few batches at a time.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use super::scan::{ScannedBlock, scan};
use crate::node::{Node, NodeError};
use crate::wire::Prefixes;

/// With the follower's own calls this fills the node's four default RPC threads.
const BATCHES_IN_FLIGHT: usize = 3;
const TARGET_BATCH_BYTES: usize = 2 << 20;
/// Sizes are not known in advance and the node builds a reply whole, so this
/// bounds its memory when blocks suddenly grow.
const MAX_BATCH_BLOCKS: u32 = 32;
/// Among nearly empty blocks the cost of a batch outweighs theirs, and full ones are far off.
const TINY_BLOCK_BYTES: usize = 2 << 10;
const MAX_TINY_BATCH_BLOCKS: u32 = 128;
/// REST takes a request for each block, so smaller ones come sooner in batches of RPC.
const REST_BLOCK_BYTES: usize = 16 << 10;

type Batch = Result<Vec<ScannedBlock>, NodeError>;

/// Yields the blocks at `heights`, in order and in batches.
pub struct Prefetch {
    node: Arc<Node>,
    prefixes: Arc<Prefixes>,
    heights: Range<u32>,
    batch_blocks: u32,
    suits_rest: bool,
    rest_works: Arc<AtomicBool>,
    in_flight: VecDeque<JoinHandle<Batch>>,
}

impl Prefetch {
    pub fn new(node: Arc<Node>, prefixes: Prefixes, heights: Range<u32>) -> Self {
        Self {
            node,
            prefixes: Arc::new(prefixes),
            heights,
            batch_blocks: 1,
            suits_rest: false,
            rest_works: Arc::new(true.into()),
            in_flight: VecDeque::new(),
        }
    }

    fn top_up(&mut self) {
        while self.in_flight.len() < BATCHES_IN_FLIGHT && !self.heights.is_empty() {
            let start = self.heights.start;
            self.heights.start = self.heights.end.min(start + self.batch_blocks);
            let heights = start..self.heights.start;
            let (node, prefixes) = (self.node.clone(), self.prefixes.clone());
            let rest = self.suits_rest.then(|| self.rest_works.clone());
            let worker = thread::spawn(move || fetch(&node, &prefixes, heights, rest.as_deref()));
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
        self.suits_rest = mean_size >= REST_BLOCK_BYTES;
    }
}

impl Iterator for Prefetch {
    type Item = Batch;

    fn next(&mut self) -> Option<Batch> {
        self.top_up();
        let batch = self.in_flight.pop_front()?.join();
        let batch = batch.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        if let Ok(blocks) = &batch {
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

/// What REST does not deliver intact is asked for by RPC, which can say what is wrong.
fn fetch(
    node: &Node,
    prefixes: &Prefixes,
    heights: Range<u32>,
    rest: Option<&AtomicBool>,
) -> Batch {
    let hashes = node.block_hashes(heights.clone())?;
    let mut blocks = Vec::with_capacity(hashes.len());
    if let Some(works) = rest.filter(|works| works.load(Ordering::Relaxed)) {
        blocks.extend((heights.clone().zip(&hashes)).map_while(|(height, &hash)| {
            (node.rest_block(hash, |raw| scan(height, hash, raw, prefixes)))?.ok()
        }));
        works.fetch_and(blocks.len() == hashes.len(), Ordering::Relaxed);
    }
    node.raw_blocks(&hashes[blocks.len()..], |hash, raw| {
        let height = heights.start + blocks.len() as u32;
        blocks.push(scan(height, hash, raw, prefixes)?);
        Ok(())
    })?;
    Ok(blocks)
}
