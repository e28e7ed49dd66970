//! The node's RPC calls about blocks and transactions, with typed replies.

use std::collections::HashSet;

use bitcoin::{BlockHash, Txid};
use memo_primitives::{self as primitives, SpentOutput};
use parking_lot::Mutex;
use serde::de::IgnoredAny;
use serde_json::Value;
use tracing::warn;

use super::batch_reply;
use super::replies::{
    ChainInfo, ChainTip, HexBytes, IndexInfo, Notification, VerboseBlock, VerboseTransaction,
};
use super::rpc::{Method, Rpc, Timeout};
use crate::error::{CallError, SourceError};

pub const NO_PARAMS: [u8; 0] = [];
const TRANSACTIONS_PER_BATCH: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TxIndex {
    /// The node may not be asked.
    Unknown,
    Absent,
    Building,
    Ready,
}

pub struct Client {
    pub rpc: Rpc,
    /// The optional calls that were found to be forbidden.
    forbidden: Mutex<HashSet<&'static str>>,
}

impl Client {
    pub fn new(rpc: Rpc) -> Self {
        Self {
            rpc,
            forbidden: Mutex::default(),
        }
    }

    /// For calls that have a substitute: `None` if the node fails or forbids it.
    pub fn optional<T>(&self, outcome: Result<T, SourceError>) -> Result<Option<T>, SourceError> {
        match outcome {
            Err(SourceError::Call { .. }) => Ok(None),
            Err(SourceError::Forbidden { method, .. }) => {
                if self.forbidden.lock().insert(method) {
                    warn!("the node forbids {method} (HTTP 403), so the host goes on without it");
                }
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    pub fn chain_info(&self) -> Result<ChainInfo, SourceError> {
        let method = Method("getblockchaininfo", Timeout::Lookup);
        self.rpc.call(method, &NO_PARAMS)
    }

    pub fn tx_index(&self) -> Result<TxIndex, SourceError> {
        let method = Method("getindexinfo", Timeout::Lookup);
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
    pub fn zmq_notifications(&self) -> Result<Option<Vec<Notification>>, SourceError> {
        let method = Method("getzmqnotifications", Timeout::Lookup);
        self.optional(self.rpc.call(method, &NO_PARAMS))
    }

    /// Whether the node has the block or its header, on any branch.
    pub fn knows(&self, block: BlockHash) -> Result<bool, SourceError> {
        let ask = |method, verbosity: Value| match self.rpc.call(method, &(block, verbosity)) {
            Ok(IgnoredAny) => Ok(true),
            Err(SourceError::Call { error, .. }) if error.code == CallError::NOT_FOUND => Ok(false),
            Err(error) => Err(error),
        };
        let by_header = ask(Method("getblockheader", Timeout::Lookup), false.into());
        match self.optional(by_header)? {
            Some(is_known) => Ok(is_known),
            // This fails in other ways too for a block of which the node has only the header.
            None => match ask(Method("getblock", Timeout::Blocks), 0.into()) {
                Err(SourceError::Call { .. }) => Ok(false),
                outcome => outcome,
            },
        }
    }

    /// Whether the node has parked or invalidated a branch that has a block at `height` and
    /// leaves its chain below it.
    pub fn has_rejected_branch_at(&self, height: u32) -> Result<bool, SourceError> {
        let method = Method("getchaintips", Timeout::Lookup);
        let tips: Option<Vec<ChainTip>> = self.optional(self.rpc.call(method, &NO_PARAMS))?;
        Ok(tips.iter().flatten().any(|tip| {
            matches!(&*tip.status, "parked" | "invalid")
                && (tip.height.saturating_sub(tip.length) + 1..=tip.height).contains(&height)
        }))
    }

    /// `None` if the node's chain has no block at that height.
    pub fn block_hash(&self, height: u32) -> Result<Option<BlockHash>, SourceError> {
        match self
            .rpc
            .call(Method("getblockhash", Timeout::Lookup), &[height])
        {
            Err(SourceError::Call { error, .. }) if error.code == CallError::OUT_OF_RANGE => {
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    pub fn block_hashes(
        &self,
        heights: impl Iterator<Item = u32>,
    ) -> Result<Vec<BlockHash>, SourceError> {
        let method = Method("getblockhash", Timeout::Lookup);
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
        mut each: impl FnMut(&[u8]) -> Result<(), SourceError>,
    ) -> Result<(), SourceError> {
        let method = Method("getblock", Timeout::Blocks);
        let params: Vec<_> = hashes.iter().map(|&hash| (hash, 0)).collect();
        self.rpc
            .batch_with(method, &params, batch_reply::hex, &mut |_, raw| {
                each(&required(method, raw)?)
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
    ) -> Result<(), SourceError> {
        let method = Method("getrawtransaction", Timeout::Blocks);
        for txids in txids.chunks(TRANSACTIONS_PER_BATCH) {
            let params: Vec<_> = txids.iter().map(|&txid| (txid, 0)).collect();
            self.rpc.batch(method, &params, &mut |&(txid, _), raw| {
                if let Ok(HexBytes(raw)) = raw
                    && primitives::txid(&raw) == txid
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
    ) -> Result<Option<Vec<SpentOutput>>, SourceError> {
        let method = Method("getrawtransaction", Timeout::Blocks);
        let reply: Option<VerboseTransaction> =
            self.optional(self.rpc.call(method, &(txid, 2, block)))?;
        Ok(reply.and_then(VerboseTransaction::spent_outputs))
    }

    pub fn verbose_block(&self, hash: BlockHash) -> Result<VerboseBlock, SourceError> {
        let method = Method("getblock", Timeout::Longest);
        self.rpc.call(method, &(hash, 3))
    }
}

pub fn required<T>(
    Method(method, _): Method,
    answer: Result<T, CallError>,
) -> Result<T, SourceError> {
    answer.map_err(|error| SourceError::Call { method, error })
}
