//! What the follower and the mempool tracker need of a source.

use std::ops::Range;
use std::time::Duration;

use bitcoin::{BlockHash, OutPoint, Txid};
use memo_primitives::{BlockId, KeptBlock, KeptTransaction, Prefixes};
use serde::{Deserialize, Serialize};

use crate::coins::Coin;
use crate::error::SourceError;
use crate::lookup::{EachParent, Lookup};

/// Takes a block's place in the request and its bytes, and fails if they are not that block.
pub type EachBlock<'a> = &'a mut dyn FnMut(usize, &[u8]) -> Result<(), SourceError>;

/// A source must have a chain of headers, its blocks, and announcements. Without the provided
/// methods nothing is shown as pending, and an author whose coin is not in the archive stays
/// unverified, so it may be forged: a source for real use needs `fill_mined`.
///
/// The caller checks every block against its hash. Calls about the chain retry or fail while the source
/// is out, so that an outage is never taken for "not there". Calls about the mempool fail at once.
pub trait Source: Send + Sync {
    /// Each round of following begins with this call.
    fn tip(&self) -> Result<Tip, SourceError>;

    /// `None` if the best chain has no block at that height.
    fn block_hash(&self, height: u32) -> Result<Option<BlockHash>, SourceError>;

    /// Whether it has the header, on any branch.
    fn knows(&self, block: BlockHash) -> Result<bool, SourceError>;

    /// Hands over the blocks in order, of which the first is at the height `first`.
    /// One that `each` has refused may be offered again.
    /// `usual_bytes` is the mean size of the blocks before these, or 0.
    fn blocks(
        &self,
        first: u32,
        hashes: &[BlockHash],
        usual_bytes: usize,
        each: EachBlock,
    ) -> Result<(), SourceError>;

    /// Runs on a thread of its own until shutdown. Announcements may be lost, since the host polls too.
    fn listen(&self, announce: &mut dyn FnMut(Announcement));

    /// Why calls about the chain are failing, once they have for `duration`.
    fn failing_for(&self, duration: Duration) -> Option<String>;

    fn block_hashes(&self, heights: Range<u32>) -> Result<Vec<BlockHash>, SourceError> {
        let hash = |height| {
            self.block_hash(height)?
                .ok_or(SourceError::chain_changed(height))
        };
        heights.map(hash).collect()
    }

    /// For a `tip` below the index's: true if the source is still syncing towards `indexed`, and
    /// false if it has disconnected that block. `is_ancestor` says whether `tip` is on the index's
    /// chain.
    fn is_behind(
        &self,
        tip: &Tip,
        _indexed: BlockId,
        _is_ancestor: bool,
    ) -> Result<bool, SourceError> {
        Ok(tip.expects_blocks())
    }

    /// Fills in the spent outputs that it can. Those that it leaves are asked for again later.
    fn fill_mined(&self, _blocks: &mut [KeptBlock]) -> Result<(), SourceError> {
        Ok(())
    }

    /// The whole mempool and the tip that it rests on, or `None` if the tip moved meanwhile.
    /// Only the transactions that match `prefixes` need be valid.
    fn mempool(&self, _prefixes: &Prefixes) -> Result<Option<(BlockHash, Vec<Txid>)>, SourceError> {
        Ok(Some((self.tip()?.hash, Vec::new())))
    }

    /// For each txid, whether the mempool has it. These would be shown, so they must be valid.
    fn in_mempool(&self, txids: &[Txid]) -> Result<Vec<bool>, SourceError> {
        Ok(vec![false; txids.len()])
    }

    /// Hands over those of the mempool's transactions that it still has.
    fn pending_transactions(
        &self,
        _txids: &[Txid],
        _each: &mut dyn FnMut(Vec<u8>),
    ) -> Result<(), SourceError> {
        Ok(())
    }

    /// As [`Self::fill_mined`], for transactions in the mempool.
    fn fill_pending(&self, _transactions: &mut [KeptTransaction]) -> Result<(), SourceError> {
        Ok(())
    }

    /// One block, for a client that waits: it fails at once while the source is out.
    fn block(&self, block: BlockId, each: EachBlock) -> Result<(), SourceError> {
        self.blocks(block.height, &[block.hash], 0, each)
    }

    /// Hands over those that it can find of the transactions with these outputs, each checked against
    /// its txid. They are spent in `block`, or else in the mempool. It fails at once, too.
    fn parents(
        &self,
        _outputs: &[OutPoint],
        _block: Option<BlockId>,
        _each: EachParent,
    ) -> Result<(), SourceError> {
        Ok(())
    }

    /// Where clients' questions about other transactions and old blocks go, in order.
    fn lookups(&self) -> Vec<&dyn Lookup> {
        Vec::new()
    }

    /// `None` if it does not know the block, which may be on any branch. It fails at once.
    fn height_of(&self, _block: BlockHash) -> Result<Option<u32>, SourceError> {
        Ok(None)
    }

    /// Offers a transaction to the network.
    fn send(&self, _raw: &[u8]) -> Result<Verdict, SourceError> {
        Err(SourceError::Unavailable(
            "this source cannot send transactions".into(),
        ))
    }

    /// For each outpoint, the coin if the next block could spend it and the mempool has not.
    /// `None` if the source cannot tell.
    fn unspent(&self, _outpoints: &[OutPoint]) -> Result<Option<Vec<Option<Coin>>>, SourceError> {
        Ok(None)
    }

    /// The satoshis for 1,000 bytes that a transaction must pay now. `None` if the source cannot tell.
    fn relay_fee(&self) -> Result<Option<u64>, SourceError> {
        Ok(None)
    }

    /// Logs how its set-up could be better. It is called once, after its chain has been accepted.
    fn advise(&self) -> Result<(), SourceError> {
        Ok(())
    }

    fn kind(&self) -> SourceKind {
        SourceKind::Rpc
    }

    /// How many peers are usable, for a source that has any.
    fn peers(&self) -> Option<usize> {
        None
    }

    /// For `/v1/status`. It is `off` for a source that has no ZMQ.
    fn zmq(&self) -> ZmqReport {
        ZmqReport::default()
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SourceKind {
    #[default]
    Rpc,
    P2p,
}

impl SourceKind {
    /// For messages.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Rpc => "node",
            Self::P2p => "network",
        }
    }
}

/// The end of a source's best chain.
pub struct Tip {
    /// Bitcoin Cash Node's name for it: `main`, `chip`, `regtest`...
    pub network: String,
    pub height: u32,
    pub hash: BlockHash,
    /// The height of the best header, whose block may be missing yet.
    pub header_height: u32,
    /// It is in its initial download, or reindexing.
    pub is_syncing: bool,
    /// The blocks below this height are pruned.
    pub lowest_height: u32,
}

impl Tip {
    pub fn block(&self) -> BlockId {
        BlockId {
            height: self.height,
            hash: self.hash,
        }
    }

    pub fn expects_blocks(&self) -> bool {
        self.is_syncing || self.header_height > self.height
    }
}

pub enum Verdict {
    /// It is in the mempool, since this call or earlier.
    Pending,
    Mined,
    /// Its inputs are unknown or spent as of this tip, perhaps by the transaction itself.
    MissingInputs {
        reason: String,
        tip: BlockHash,
    },
    Rejected(String),
}

pub enum Announcement {
    /// It entered the mempool, or a block with it was connected or disconnected.
    Transaction(Vec<u8>),
    NewTip,
    /// Announcements may have been lost.
    Missed,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ZmqState {
    #[default]
    Off,
    Disconnected,
    Connected,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ZmqReport {
    pub state: ZmqState,
    pub messages: u64,
    pub gaps: u64,
    pub garbled: u64,
    /// Since the last message.
    pub silent_ms: Option<u64>,
}
