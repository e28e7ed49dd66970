//! The indexer's inbox. The follower, the mempool tracker, replays and commands write to it.

use std::sync::Arc;
use std::time::Instant;

use bitcoin::BlockHash;
use memo_primitives::KeptTransaction;
use memo_store::Chain;

use crate::generations::ReplayHandle;

pub enum Update {
    /// The archive's active chain has changed.
    Chain(Chain),
    /// These have joined the mempool.
    Arrived(Vec<Arc<PendingTransaction>>),
    /// This is the whole mempool on top of `tip`.
    Listed {
        tip: BlockHash,
        transactions: Vec<Arc<PendingTransaction>>,
    },
    Swap(Arc<ReplayHandle>),
    /// It has changed, and subscribers are to be told.
    BlockList,
    /// A replay has ended.
    Replayed,
    Stop,
}

/// A kept transaction whose spent outputs are all known.
#[derive(Clone)]
pub struct PendingTransaction {
    /// Its rank is its place among all that are pending.
    pub transaction: KeptTransaction,
    /// Unix milliseconds.
    pub seen: u64,
    pub noticed: Instant,
}
