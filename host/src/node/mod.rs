//! The calls that the host makes to a Bitcoin Cash node.

mod credentials;
mod error;
mod mempool;
mod outage;
mod replies;
mod rpc;
pub mod zmq;

use std::collections::HashSet;
use std::ops::Range;

use bitcoin::{BlockHash, Txid};
use parking_lot::Mutex;
use serde::de::IgnoredAny;
use serde_json::Value;
use tracing::warn;

pub use credentials::Credentials;
pub use error::{CallError, NodeError};
pub use outage::{Backoff, Outage};
pub use replies::{ChainInfo, Coin, VerboseBlock};
use replies::{ChainTip, HexBytes, IndexInfo, Notification, VerboseTransaction};
pub use rpc::{Endpoint, Rpc};
use rpc::{Method, Patience};

use crate::wire::{self, SpentOutput};

const NO_PARAMS: [u8; 0] = [];
const TRANSACTIONS_PER_BATCH: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TxIndex {
    /// The node may not be asked.
    Unknown,
    Absent,
    Building,
    Ready,
}

pub struct Node {
    rpc: Rpc,
    /// The optional calls that were found to be forbidden.
    forbidden: Mutex<HashSet<&'static str>>,
}

impl Node {
    pub fn new(rpc: Rpc) -> Self {
        Self {
            rpc,
            forbidden: Mutex::default(),
        }
    }

    /// For calls that have a substitute: `None` if the node fails or forbids it.
    pub fn optional<T>(&self, outcome: Result<T, NodeError>) -> Result<Option<T>, NodeError> {
        match outcome {
            Err(NodeError::Call { .. }) => Ok(None),
            Err(NodeError::Forbidden { method, .. }) => {
                if self.forbidden.lock().insert(method) {
                    warn!("the node forbids {method} (HTTP 403), so the host goes on without it");
                }
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    pub fn chain_info(&self) -> Result<ChainInfo, NodeError> {
        let method = Method("getblockchaininfo", Patience::Lookup);
        self.rpc.call(method, &NO_PARAMS)
    }

    pub fn tx_index(&self) -> Result<TxIndex, NodeError> {
        let method = Method("getindexinfo", Patience::Lookup);
        let info: Option<IndexInfo> = self.optional(self.rpc.call(method, &NO_PARAMS))?;
        let Some(info) = info else {
            return Ok(TxIndex::Unknown);
        };
        Ok(match info.txindex {
            None => TxIndex::Absent,
            Some(index) if index.synced => TxIndex::Ready,
            Some(_) => TxIndex::Building,
        })
    }

    /// `None` from a node that was built without ZMQ's calls.
    pub fn zmq_notifications(&self) -> Result<Option<Vec<Notification>>, NodeError> {
        let method = Method("getzmqnotifications", Patience::Lookup);
        self.optional(self.rpc.call(method, &NO_PARAMS))
    }

    /// On any branch.
    pub fn knows(&self, block: BlockHash) -> Result<bool, NodeError> {
        let ask = |method, verbosity: Value| match self.rpc.call(method, &(block, verbosity)) {
            Ok(IgnoredAny) => Ok(true),
            Err(NodeError::Call { error, .. }) if error.code == CallError::NOT_FOUND => Ok(false),
            Err(error) => Err(error),
        };
        let by_header = ask(Method("getblockheader", Patience::Lookup), false.into());
        match self.optional(by_header)? {
            Some(is_known) => Ok(is_known),
            // This fails in other ways too for a block of which the node has only the header.
            None => match ask(Method("getblock", Patience::Blocks), 0.into()) {
                Err(NodeError::Call { .. }) => Ok(false),
                outcome => outcome,
            },
        }
    }

    /// Whether the node has parked or invalidated a branch that has a block at `height` and
    /// leaves its chain below it.
    pub fn has_rejected_branch_at(&self, height: u32) -> Result<bool, NodeError> {
        let method = Method("getchaintips", Patience::Lookup);
        let tips: Option<Vec<ChainTip>> = self.optional(self.rpc.call(method, &NO_PARAMS))?;
        Ok(tips.iter().flatten().any(|tip| {
            matches!(&*tip.status, "parked" | "invalid")
                && (tip.height.saturating_sub(tip.length) + 1..=tip.height).contains(&height)
        }))
    }

    /// `None` if the node's chain has no block at that height.
    pub fn block_hash(&self, height: u32) -> Result<Option<BlockHash>, NodeError> {
        match self
            .rpc
            .call(Method("getblockhash", Patience::Lookup), &[height])
        {
            Err(NodeError::Call { error, .. }) if error.code == CallError::OUT_OF_RANGE => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    pub fn block_hashes(&self, heights: Range<u32>) -> Result<Vec<BlockHash>, NodeError> {
        let method = Method("getblockhash", Patience::Lookup);
        let params: Vec<_> = heights.map(|height| [height]).collect();
        let mut hashes = Vec::with_capacity(params.len());
        self.rpc.batch(method, &params, &mut |_, hash| {
            hashes.push(required(method, hash)?);
            Ok(())
        })?;
        Ok(hashes)
    }

    /// Hands each raw block to `each`, in order.
    pub fn raw_blocks(
        &self,
        hashes: &[BlockHash],
        mut each: impl FnMut(BlockHash, &[u8]) -> Result<(), NodeError>,
    ) -> Result<(), NodeError> {
        let method = Method("getblock", Patience::Blocks);
        let params: Vec<_> = hashes.iter().map(|&hash| (hash, 0)).collect();
        self.rpc.batch(method, &params, &mut |&(hash, _), raw| {
            let HexBytes(raw) = required(method, raw)?;
            each(hash, &raw)
        })
    }

    /// `None` unless the node runs with `-rest`, which spares both sides the hex.
    pub fn rest_block<T>(&self, hash: BlockHash, each: impl FnOnce(&[u8]) -> T) -> Option<T> {
        self.rpc.rest(&format!("block/{hash}.bin"), each)
    }

    /// Hands `each` those of the transactions that the node can find.
    pub fn raw_transactions(
        &self,
        txids: &[Txid],
        mut each: impl FnMut(Txid, Vec<u8>),
    ) -> Result<(), NodeError> {
        let method = Method("getrawtransaction", Patience::Blocks);
        for txids in txids.chunks(TRANSACTIONS_PER_BATCH) {
            let params: Vec<_> = txids.iter().map(|&txid| (txid, 0)).collect();
            self.rpc.batch(method, &params, &mut |&(txid, _), raw| {
                if let Ok(HexBytes(raw)) = raw
                    && wire::txid(&raw) == txid
                {
                    each(txid, raw);
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// What a mined transaction spends, if the node tells. It reads the whole
    /// block for each call.
    pub fn spent_outputs(
        &self,
        txid: Txid,
        block: BlockHash,
    ) -> Result<Option<Vec<SpentOutput>>, NodeError> {
        let method = Method("getrawtransaction", Patience::Blocks);
        let reply: Option<VerboseTransaction> =
            self.optional(self.rpc.call(method, &(txid, 2, block)))?;
        Ok(reply.and_then(VerboseTransaction::spent_outputs))
    }

    pub fn verbose_block(&self, hash: BlockHash) -> Result<VerboseBlock, NodeError> {
        let method = Method("getblock", Patience::VerboseBlock);
        self.rpc.call(method, &(hash, 3))
    }
}

fn required<T>(Method(method, _): Method, answer: Result<T, CallError>) -> Result<T, NodeError> {
    answer.map_err(|error| NodeError::Call { method, error })
}
