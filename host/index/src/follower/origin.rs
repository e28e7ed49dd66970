//! Whether a node can feed a data folder, and where a new folder starts.

use memo_primitives::{BlockId, Origin, Prefixes};
use memo_source::Tip;

/// Memo began in April 2018, just after this block.
const MAINNET_START_HEIGHT: u32 = 525_000;

#[derive(Debug, thiserror::Error)]
pub enum WrongNode {
    #[error(
        "the node calls its network \"{name}\", as {software} does, and that is not supported: \
         point RPC_IP and RPC_PORT at Bitcoin Cash Node"
    )]
    Software {
        name: String,
        software: &'static str,
    },
    #[error(
        "the node is on {found}, not on Bitcoin Cash's \"{network}\" network: its block {} is {}; \
         point RPC_IP and RPC_PORT at a Bitcoin Cash node",
        block.height,
        block.hash
    )]
    Chain {
        network: String,
        found: String,
        block: BlockId,
    },
    #[error(
        "the node is on another \"{0}\" chain than the data folder, with another genesis block or \
         none of its blocks: point RPC_IP and RPC_PORT, or PEER, at the earlier node, or use another --data-dir"
    )]
    Unrelated(String),
    #[error(
        "the node is on the network \"{node}\" but the data folder holds \"{data}\": point RPC_IP \
         and RPC_PORT at a \"{data}\" node, or use another --data-dir"
    )]
    Network { node: String, data: String },
    #[error(
        "the node has pruned the blocks below {lowest} and the index needs block {needed}: add \
         --public, or PEER and ELECTRUM, to fetch them; or use an unpruned node, or \
         START_BLOCK_HEIGHT={lowest} or higher with a new --data-dir"
    )]
    Pruned { needed: u32, lowest: u32 },
}

pub fn for_new_folder(node: &Tip, start_height: Option<u32>, prefixes: &Prefixes) -> Origin {
    let default_start = match node.network.as_str() {
        "main" => MAINNET_START_HEIGHT,
        _ => 0,
    };
    Origin {
        network: node.network.clone(),
        start_height: start_height.unwrap_or(default_start),
        prefixes: prefixes.clone(),
    }
}

pub fn check_network(node: &Tip, origin: &Origin) -> Result<(), WrongNode> {
    if node.network == origin.network {
        return Ok(());
    }
    Err(WrongNode::Network {
        node: node.network.clone(),
        data: origin.network.clone(),
    })
}

pub fn check_pruning(node: &Tip, needed: u32) -> Result<(), WrongNode> {
    if node.lowest_height <= needed {
        return Ok(());
    }
    Err(WrongNode::Pruned {
        needed,
        lowest: node.lowest_height,
    })
}
