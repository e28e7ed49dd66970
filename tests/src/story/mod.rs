//! The story recorded from a real node; `tests/data/story/README.md` describes its files.

mod player;
mod state;

use std::collections::{BTreeMap, HashMap};

use bitcoin::{BlockHash, Txid};
use serde::{Deserialize, Deserializer, de};

pub use self::player::Player;
pub use self::state::{Checkpoint, Expected, Like, Poll, PollOption, Post, State, Transfer, Vote};
use crate::{Block, NodeConfig, SimNode, Tx};

const STORY: &str = include_str!("../../data/story/story.json");
const BLOCKS: &str = include_str!("../../data/story/blocks.jsonl");

/// What happened on the recorded chain, and what an indexer should make of it.
#[derive(Debug, Deserialize)]
pub struct Story {
    /// By name. Everything else refers to users by these names.
    pub users: BTreeMap<String, User>,
    /// All but the coinbases.
    pub txs: BTreeMap<Txid, StoryTx>,
    pub steps: Vec<Step>,
    pub checkpoints: Vec<Checkpoint>,
    /// After the last step.
    pub expected: Expected,
    #[serde(skip)]
    blocks: HashMap<BlockHash, Block>,
}

#[derive(Debug, Deserialize)]
pub struct User {
    #[serde(deserialize_with = "from_hex")]
    pub pubkey: Vec<u8>,
    #[serde(rename = "hash160", deserialize_with = "from_hex")]
    pub key_hash: [u8; 20],
    pub address: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoryTx {
    pub label: String,
    pub fate: Fate,
    /// A user's name, or `miner`, who is not among the users.
    pub signer: Option<String>,
    pub actions: Vec<Action>,
    #[serde(rename = "hex", deserialize_with = "tx_from_hex")]
    pub tx: Tx,
    /// In input order.
    pub spends: Vec<Spend>,
    /// The node's reason for taking it only in a block.
    pub relay_refused: Option<String>,
    pub conflicts_with: Option<Txid>,
    pub impersonates: Option<String>,
    /// Its fair readings, if it has several. Such a transaction is in no expected state.
    pub open: Option<String>,
}

/// Where a transaction is after the last step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Confirmed,
    Mempool,
    Gone,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Action {
    pub vout: u32,
    #[serde(rename = "type")]
    pub kind: String,
    pub text: Option<String>,
    /// In place of `text` that is not UTF-8.
    pub text_hex: Option<String>,
    pub target: Option<Txid>,
    pub user: Option<String>,
    pub topic: Option<String>,
    pub poll_type: Option<u8>,
    pub option_count: Option<u8>,
}

/// An output that a transaction spends.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spend {
    pub txid: Txid,
    pub vout: u32,
    pub sats: u64,
    /// Without the token prefix.
    #[serde(deserialize_with = "from_hex")]
    pub script: Vec<u8>,
    /// Empty without tokens.
    #[serde(default, deserialize_with = "from_hex")]
    pub token_prefix: Vec<u8>,
}

#[derive(Debug, Deserialize)]
pub struct Step {
    /// The step's index.
    pub n: usize,
    pub label: String,
    #[serde(flatten)]
    pub op: Op,
    /// What the node then reported; `None` in the middle of a reorg.
    pub after: Option<After>,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Op {
    Mempool { txid: Txid },
    Connect { height: u32, hash: BlockHash },
    Disconnect { height: u32, hash: BlockHash },
    SideBlock { height: u32, hash: BlockHash },
}

#[derive(Debug, Deserialize)]
pub struct After {
    pub tip: BlockHash,
    pub height: u32,
    pub mempool: Vec<Txid>,
}

impl Story {
    /// The files are compiled in, so this works outside the checkout too.
    pub fn load() -> Self {
        #[derive(Deserialize)]
        struct Row {
            #[serde(deserialize_with = "from_hex")]
            hex: Vec<u8>,
        }
        let blocks = BLOCKS.lines().map(|line| {
            let row: Row = serde_json::from_str(line).expect("blocks.jsonl is well-formed");
            let block = Block::from_bytes(&row.hex).expect("blocks.jsonl holds whole blocks");
            (block.hash(), block)
        });
        let story = serde_json::from_str(STORY).expect("story.json is well-formed");
        Self {
            blocks: blocks.collect(),
            ..story
        }
    }

    /// Any block of the story, stale ones included.
    pub fn block(&self, hash: BlockHash) -> &Block {
        &self.blocks[&hash]
    }

    /// The address of the user with this name.
    pub fn address(&self, user: &str) -> &str {
        &self.users[user].address
    }

    /// Whether comparisons with an expected state must skip this transaction.
    pub fn is_open(&self, txid: Txid) -> bool {
        self.txs.get(&txid).is_some_and(|tx| tx.open.is_some())
    }

    /// A node before the first step, for a [`player`](Self::player) to drive.
    pub fn genesis_node(&self, config: NodeConfig) -> SimNode {
        let genesis = bitcoin::constants::genesis_block(bitcoin::Network::Regtest).block_hash();
        SimNode::start(config, std::slice::from_ref(self.block(genesis)))
    }

    /// A node after the last step, with its stale blocks and its mempool.
    pub fn final_node(&self, config: NodeConfig) -> SimNode {
        let initial_block_download = config.initial_block_download;
        let node = self.genesis_node(config);
        self.player(&node).for_each(drop);
        node.configure(|config| config.initial_block_download = initial_block_download);
        node
    }

    /// Plays the steps on a [`genesis_node`](Self::genesis_node).
    pub fn player<'a>(&'a self, node: &'a SimNode) -> Player<'a> {
        Player::new(self, node)
    }
}

fn from_hex<'de, D: Deserializer<'de>, T: TryFrom<Vec<u8>>>(input: D) -> Result<T, D::Error> {
    let bytes = const_hex::decode(String::deserialize(input)?).map_err(de::Error::custom)?;
    T::try_from(bytes).map_err(|_| de::Error::custom("wrong length"))
}

fn tx_from_hex<'de, D: Deserializer<'de>>(input: D) -> Result<Tx, D::Error> {
    Tx::from_bytes(&from_hex::<D, Vec<u8>>(input)?).map_err(de::Error::custom)
}
