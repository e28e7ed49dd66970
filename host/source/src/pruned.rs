//! A pruned node as a source, with peers for the blocks that it has deleted.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;
use std::time::Duration;

use bitcoin::{BlockHash, OutPoint, Txid};
use memo_primitives::{BlockId, KeptBlock, KeptTransaction, Prefixes};

use crate::coins::Coin;
use crate::error::SourceError;
use crate::lookup::{EachParent, Lookup};
use crate::node::Node;
use crate::p2p::Peers;
use crate::source::{Announcement, EachBlock, Source, Tip, Verdict, ZmqReport};

pub struct PrunedNode {
    node: Arc<Node>,
    peers: Peers,
    /// The node's first block, as of the last round.
    lowest: AtomicU32,
}

impl PrunedNode {
    pub fn new(node: Arc<Node>, peers: Peers) -> Self {
        Self {
            node,
            peers,
            lowest: 0.into(),
        }
    }
}

impl Source for PrunedNode {
    fn tip(&self) -> Result<Tip, SourceError> {
        let tip = self.node.tip()?;
        self.lowest.store(tip.lowest_height, Ordering::Relaxed);
        Ok(Tip {
            lowest_height: 0,
            ..tip
        })
    }

    fn blocks(
        &self,
        first: u32,
        hashes: &[BlockHash],
        usual_bytes: usize,
        each: EachBlock,
    ) -> Result<(), SourceError> {
        let pruned = hashes
            .len()
            .min(self.lowest.load(Ordering::Relaxed).saturating_sub(first) as usize);
        if pruned > 0 {
            self.peers
                .blocks(first, &hashes[..pruned], usual_bytes, each)?;
        }
        self.node.blocks(
            first + pruned as u32,
            &hashes[pruned..],
            usual_bytes,
            &mut |place, raw| each(pruned + place, raw),
        )
    }

    fn fill_mined(&self, blocks: &mut [KeptBlock]) -> Result<(), SourceError> {
        let lowest = self.lowest.load(Ordering::Relaxed);
        let (pruned, kept) =
            blocks.split_at_mut(blocks.partition_point(|it| it.id.height < lowest));
        self.peers.fill_mined(pruned)?;
        self.node.fill_mined(kept)
    }

    fn block(&self, block: BlockId, each: EachBlock) -> Result<(), SourceError> {
        match block.height < self.lowest.load(Ordering::Relaxed) {
            true => self.peers.block(block, each),
            false => self.node.block(block, each),
        }
    }

    /// The parent of a recent transaction may be in a pruned block too.
    fn parents(
        &self,
        outputs: &[OutPoint],
        block: Option<BlockId>,
        each: EachParent,
    ) -> Result<(), SourceError> {
        (self.peers.parents(outputs, block, each))
            .or_else(|error| self.node.parents(outputs, block, each).or(Err(error)))
    }

    /// Only the node's announcements count.
    fn listen(&self, announce: &mut dyn FnMut(Announcement)) {
        thread::scope(|scope| {
            let peers = thread::Builder::new()
                .name("peers".into())
                .spawn_scoped(scope, || self.peers.listen(&mut drop));
            peers.expect("a thread should start");
            self.node.listen(announce);
        });
    }

    fn peers(&self) -> Option<usize> {
        self.peers.peers()
    }

    fn block_hash(&self, height: u32) -> Result<Option<BlockHash>, SourceError> {
        self.node.block_hash(height)
    }

    fn block_hashes(&self, heights: Range<u32>) -> Result<Vec<BlockHash>, SourceError> {
        self.node.block_hashes(heights)
    }

    fn knows(&self, block: BlockHash) -> Result<bool, SourceError> {
        self.node.knows(block)
    }

    fn failing_for(&self, duration: Duration) -> Option<String> {
        self.node.failing_for(duration)
    }

    fn is_behind(
        &self,
        tip: &Tip,
        indexed: BlockId,
        is_ancestor: bool,
    ) -> Result<bool, SourceError> {
        self.node.is_behind(tip, indexed, is_ancestor)
    }

    fn mempool(&self, prefixes: &Prefixes) -> Result<Option<(BlockHash, Vec<Txid>)>, SourceError> {
        self.node.mempool(prefixes)
    }

    fn in_mempool(&self, txids: &[Txid]) -> Result<Vec<bool>, SourceError> {
        self.node.in_mempool(txids)
    }

    fn pending_transactions(
        &self,
        txids: &[Txid],
        each: &mut dyn FnMut(Vec<u8>),
    ) -> Result<(), SourceError> {
        self.node.pending_transactions(txids, each)
    }

    fn fill_pending(&self, transactions: &mut [KeptTransaction]) -> Result<(), SourceError> {
        self.node.fill_pending(transactions)
    }

    fn send(&self, raw: &[u8]) -> Result<Verdict, SourceError> {
        self.node.send(raw)
    }

    fn unspent(&self, outpoints: &[OutPoint]) -> Result<Option<Vec<Option<Coin>>>, SourceError> {
        self.node.unspent(outpoints)
    }

    fn lookups(&self) -> Vec<&dyn Lookup> {
        [self.node.lookups(), self.peers.lookups()].concat()
    }

    fn height_of(&self, block: BlockHash) -> Result<Option<u32>, SourceError> {
        self.node.height_of(block)
    }

    fn relay_fee(&self) -> Result<Option<u64>, SourceError> {
        self.node.relay_fee()
    }

    fn advise(&self) -> Result<(), SourceError> {
        self.node.advise()
    }

    fn zmq(&self) -> ZmqReport {
        self.node.zmq()
    }
}
