//! Tells Bitcoin Cash's networks from the chains that split off them and kept their names.

use anyhow::Result;
use memo_primitives::BlockId;
use memo_source::{Source, Tip};

use super::origin::WrongNode;

/// A block of ours that a rival chain lacks.
struct Checkpoint {
    /// Bitcoin Cash Node's name for the network.
    network: &'static str,
    height: u32,
    hash: &'static str,
    rival: &'static str,
    /// The rival's block at this height, where it is known.
    rival_hash: Option<&'static str>,
}

const TESTNET4_FORK: &str = "00000000ae25e85d9e22cd6c8d72c2f5d4b0222289d801b7f633aeae3f8c6367";
const CHIPNET_FORK: &str = "00000000040ba9641ba98a37b2e5ceead38e4e2930ac8f145c8094f94c708727";

/// Oldest first in each network, so that a chain is named by the first one that it fails.
const CHECKPOINTS: [Checkpoint; 9] = [
    Checkpoint {
        network: "main",
        height: 478_559,
        hash: "000000000000000000651ef99cb9fcbe0dadde1d424bd9f15ff20136191a5eec",
        rival: "Bitcoin (BTC)",
        rival_hash: Some("00000000000000000019f112ec0a9982926f1258cdcc558dd7c3b7e5dc7fa148"),
    },
    Checkpoint {
        network: "main",
        height: 556_767,
        hash: "0000000000000000004626ff6e3b936941d341c5932ece4357eeccac44e6d56c",
        rival: "Bitcoin SV (BSV)",
        rival_hash: Some("000000000000000001d956714215d96ffc00e0afda4cd0a96c96f8d802b1662b"),
    },
    Checkpoint {
        network: "main",
        height: 661_648,
        hash: "0000000000000000029e471c41818d24b8b74c911071c4ef0b4a0509f9b5a8ce",
        rival: "eCash (XEC)",
        rival_hash: Some("000000000000000004284c9d8b2c8ff731efeaec6be50729bdc9bd07f910757d"),
    },
    Checkpoint {
        network: "test",
        height: 1_155_876,
        hash: "00000000000e38fef93ed9582a7df43815d5c2ba9fd37ef70c9a0ea4a285b8f5",
        rival: "BTC's testnet",
        rival_hash: None,
    },
    Checkpoint {
        network: "test",
        height: 1_303_885,
        hash: "00000000000000479138892ef0e4fa478ccc938fb94df862ef5bde7e8dee23d3",
        rival: "BSV's testnet",
        rival_hash: None,
    },
    Checkpoint {
        network: "test",
        height: 1_421_482,
        hash: "0000000023e0680a8a062b3cc289a4a341124ce7fcb6340ede207e194d73b60a",
        rival: "eCash's testnet",
        rival_hash: None,
    },
    Checkpoint {
        network: "test4",
        height: 115_252,
        hash: TESTNET4_FORK,
        rival: "chipnet",
        rival_hash: Some(CHIPNET_FORK),
    },
    Checkpoint {
        network: "chip",
        height: 115_252,
        hash: CHIPNET_FORK,
        rival: "testnet4",
        rival_hash: Some(TESTNET4_FORK),
    },
    Checkpoint {
        network: "scale",
        height: 10_000,
        hash: "00000000b711dc753130e5083888d106f99b920b1b8a492eb5ac41d40e482905",
        rival: "a private test chain",
        rival_hash: None,
    },
];

/// A node that is below a split passes until it gets there.
pub fn check(node: &dyn Source, info: &Tip) -> Result<()> {
    check_name(&info.network)?;
    let reached = CHECKPOINTS
        .iter()
        .filter(|it| it.network == info.network && it.height <= info.height);
    for checkpoint in reached {
        let (height, rival) = (checkpoint.height, checkpoint.rival);
        let Some(hash) = node.block_hash(height)? else {
            continue;
        };
        let found = match &*hash.to_string() {
            hash if hash == checkpoint.hash => continue,
            hash if Some(hash) == checkpoint.rival_hash => rival.into(),
            _ => format!("another chain, such as {rival}"),
        };
        let (network, block) = (info.network.clone(), BlockId { height, hash });
        return Err(WrongNode::Chain {
            network,
            found,
            block,
        }
        .into());
    }
    Ok(())
}

fn check_name(name: &str) -> Result<(), WrongNode> {
    let software = match name {
        "main" | "test" | "test4" | "chip" | "scale" | "regtest" => return Ok(()),
        "mainnet" | "testnet3" | "chipnet" | "simnet" => "bchd",
        "testnet4" => "bchd or Bitcoin Core (BTC)",
        "signet" => "Bitcoin Core (BTC)",
        "stn" => "Bitcoin SV (BSV)",
        _ => "no known node",
    };
    let name = name.into();
    Err(WrongNode::Software { name, software })
}
