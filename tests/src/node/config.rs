//! How the simulated node is set up.

use bitcoin::BlockHash;

use super::Topic;

/// The settings of a [`SimNode`](super::SimNode). The default is a healthy regtest node with
/// `-txindex`, and without REST or ZMQ.
#[derive(Clone, Debug)]
pub struct NodeConfig {
    /// The name that `getblockchaininfo` gives: `regtest`, `main`, `test`, `chip`...
    pub chain: String,
    pub user: String,
    pub password: String,
    pub txindex: TxIndex,
    /// Blocks below this height keep only their headers.
    pub prune_height: Option<u32>,
    /// While set, ZMQ announces no blocks.
    pub initial_block_download: bool,
    /// The height of the best header that it knows, where that is above its tip.
    pub best_header: Option<u32>,
    /// When false, no call gives a confirmed output that a transaction spends.
    pub knows_spent_outputs: bool,
    /// In satoshis for 1,000 bytes.
    pub relay_fee: u64,
    /// Whether `/rest/block/HASH.bin` is served.
    pub rest: bool,
    /// Requests in progress beyond this are refused: the real node's threads plus its queue.
    pub work_queue: usize,
    /// What a node that is warming up says it is doing.
    pub warmup_message: String,
    /// The Unix time given to mempool arrivals, in place of the clock.
    pub mock_time: Option<u64>,
    /// The height of the first block; the node knows nothing below it. Read at start only.
    pub first_height: u32,
    /// What `getblockhash` gives for heights below the first block.
    pub earlier_hashes: Vec<(u32, BlockHash)>,
    /// 0 takes any free port. Read at start only.
    pub port: u16,
    /// Without any, no ZMQ socket is opened. Read at start and on resuming.
    pub zmq_topics: Vec<Topic>,
    /// 0 takes any free port. Read at start and on resuming.
    pub zmq_port: u16,
}

/// The state of the node's `-txindex`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TxIndex {
    On,
    Off,
    /// Switched on, but it has reached no block yet.
    Building,
}

impl Default for NodeConfig {
    fn default() -> Self {
        Self {
            chain: "regtest".into(),
            user: "memo".into(),
            password: "simulated-password".into(),
            txindex: TxIndex::On,
            prune_height: None,
            initial_block_download: false,
            best_header: None,
            knows_spent_outputs: true,
            relay_fee: 1000,
            rest: false,
            work_queue: 20,
            warmup_message: "Loading block index...".into(),
            mock_time: None,
            first_height: 0,
            earlier_hashes: Vec::new(),
            port: 0,
            zmq_topics: Vec::new(),
            zmq_port: 0,
        }
    }
}

impl NodeConfig {
    /// A node that cannot tell what a mined transaction spends, by any call.
    pub fn without_spent_outputs() -> Self {
        Self {
            knows_spent_outputs: false,
            txindex: TxIndex::Off,
            ..Self::default()
        }
    }

    /// The CashAddr prefix of the chain.
    pub fn address_prefix(&self) -> &'static str {
        match self.chain.as_str() {
            "main" => "bitcoincash",
            "regtest" => "bchreg",
            _ => "bchtest",
        }
    }

    pub(super) fn is_pruned(&self, height: u32) -> bool {
        self.prune_height
            .is_some_and(|first_kept| height < first_kept)
    }
}
