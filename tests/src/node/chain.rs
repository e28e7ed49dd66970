//! The tree of blocks, its active branch, and where each transaction was mined.

use std::collections::{HashMap, HashSet};
use std::iter::successors;

use bitcoin::{BlockHash, OutPoint, Txid};

use crate::{Block, Tx};

const MEDIAN_TIME_SPAN: usize = 11;

pub struct StoredBlock {
    pub block: Block,
    pub height: u32,
    /// Only a block that was once active has a record of the outputs that it spends.
    pub was_connected: bool,
}

/// Indexes into `Chain::stored` and into that block's transactions.
#[derive(Clone, Copy)]
struct Location {
    block: u32,
    position: u32,
}

pub struct Chain {
    first_height: u32,
    stored: Vec<StoredBlock>,
    by_hash: HashMap<BlockHash, usize>,
    active: Vec<usize>,
    /// Like the real `-txindex`, this forgets nothing on a disconnect.
    locations: HashMap<Txid, Location>,
    spent: HashSet<OutPoint>,
}

impl Chain {
    pub fn new(first_height: u32, blocks: &[Block]) -> Self {
        assert!(!blocks.is_empty(), "a node needs at least one block");
        let tx_count = blocks.iter().map(|block| block.txs().len()).sum();
        let mut chain = Self {
            first_height,
            stored: Vec::with_capacity(blocks.len()),
            by_hash: HashMap::with_capacity(blocks.len()),
            active: Vec::with_capacity(blocks.len()),
            locations: HashMap::with_capacity(tx_count),
            spent: HashSet::with_capacity(tx_count),
        };
        for block in blocks {
            chain.connect(block);
        }
        chain
    }

    /// Keeps a block without making it active.
    pub fn store(&mut self, block: &Block) -> usize {
        if let Some(&index) = self.by_hash.get(&block.hash()) {
            return index;
        }
        let height = match self.parent(block) {
            Some(parent) => parent.height + 1,
            None if self.stored.is_empty() => self.first_height,
            None => panic!("the parent of {block:?} is unknown"),
        };
        let index = self.stored.len();
        self.stored.push(StoredBlock {
            block: block.clone(),
            height,
            was_connected: false,
        });
        self.by_hash.insert(block.hash(), index);
        index
    }

    pub fn connect(&mut self, block: &Block) {
        assert!(
            self.active.is_empty() || block.header().prev_blockhash == self.tip().block.hash(),
            "{block:?} does not extend the tip"
        );
        let index = self.store(block);
        self.stored[index].was_connected = true;
        self.active.push(index);
        for (position, tx) in (0..).zip(block.txs()) {
            self.locations.insert(
                tx.txid(),
                Location {
                    block: index as u32,
                    position,
                },
            );
            for outpoint in tx.spends() {
                assert!(
                    self.spent.insert(outpoint),
                    "{tx:?} spends {outpoint} a second time"
                );
            }
        }
    }

    pub fn disconnect(&mut self) -> Block {
        assert!(
            self.active.len() > 1,
            "the first block cannot be disconnected"
        );
        let block = self.tip().block.clone();
        self.active.pop();
        for outpoint in block.txs().iter().flat_map(Tx::spends) {
            self.spent.remove(&outpoint);
        }
        block
    }

    pub fn tip(&self) -> &StoredBlock {
        &self.stored[self.active[self.active.len() - 1]]
    }

    pub fn get(&self, hash: &BlockHash) -> Option<&StoredBlock> {
        self.by_hash.get(hash).map(|&index| &self.stored[index])
    }

    pub fn at_height(&self, height: u32) -> Option<&StoredBlock> {
        let offset = height.checked_sub(self.first_height)?;
        self.active
            .get(offset as usize)
            .map(|&index| &self.stored[index])
    }

    pub fn is_active(&self, stored: &StoredBlock) -> bool {
        self.at_height(stored.height)
            .is_some_and(|active| std::ptr::eq(active, stored))
    }

    /// `None` for a stale block.
    pub fn confirmations(&self, stored: &StoredBlock) -> Option<u32> {
        self.is_active(stored)
            .then(|| self.tip().height - stored.height + 1)
    }

    pub fn median_time(&self, stored: &StoredBlock) -> u32 {
        let ancestry = successors(Some(stored), |child| self.parent(&child.block));
        let mut times: Vec<u32> = ancestry
            .take(MEDIAN_TIME_SPAN)
            .map(|stored| stored.block.header().time)
            .collect();
        times.sort_unstable();
        times[times.len() / 2]
    }

    /// A transaction with the block that was last connected with it, which may be stale by now.
    pub fn find(&self, txid: &Txid) -> Option<(&Tx, &StoredBlock)> {
        let location = self.locations.get(txid)?;
        let stored = &self.stored[location.block as usize];
        Some((&stored.block.txs()[location.position as usize], stored))
    }

    pub fn find_active(&self, txid: &Txid) -> Option<(&Tx, &StoredBlock)> {
        self.find(txid).filter(|(_, stored)| self.is_active(stored))
    }

    pub fn is_spent(&self, outpoint: &OutPoint) -> bool {
        self.spent.contains(outpoint)
    }

    pub fn starts_at_genesis(&self) -> bool {
        self.first_height == 0
    }

    fn parent(&self, block: &Block) -> Option<&StoredBlock> {
        self.get(&block.header().prev_blockhash)
    }
}
