//! What an indexer should hold at points of the story.
//!
//! Users are given by name, and a `height` of `None` means unconfirmed.

use std::collections::BTreeMap;

use bitcoin::{BlockHash, Txid};
use serde::Deserialize;

/// The states after the last step.
#[derive(Debug, Deserialize)]
pub struct Expected {
    pub tip: BlockHash,
    pub height: u32,
    pub confirmed: State,
    pub with_mempool: State,
}

/// The states after a step next to a displacement or a reorg.
#[derive(Debug, Deserialize)]
pub struct Checkpoint {
    pub step: usize,
    pub label: String,
    pub confirmed: State,
    pub with_mempool: State,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct State {
    pub names: BTreeMap<String, String>,
    pub profiles: BTreeMap<String, String>,
    pub pics: BTreeMap<String, String>,
    pub follows: BTreeMap<String, Vec<String>>,
    pub mutes: BTreeMap<String, Vec<String>>,
    pub topic_follows: BTreeMap<String, Vec<String>>,
    /// Replies and topic messages too, but not polls.
    pub posts: BTreeMap<Txid, Post>,
    pub likes: BTreeMap<Txid, Like>,
    pub polls: BTreeMap<Txid, Poll>,
    pub sends: BTreeMap<Txid, Transfer>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Post {
    pub author: String,
    pub height: Option<u32>,
    pub text: Option<String>,
    /// In place of `text` that is not UTF-8.
    pub text_hex: Option<String>,
    pub parent: Option<Txid>,
    pub topic: Option<String>,
    pub replies: Vec<Txid>,
    /// Counts repeats, unlike `likers`.
    pub like_txs: u32,
    pub likers: Vec<String>,
    pub tips: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Like {
    pub author: String,
    pub height: Option<u32>,
    pub target: Txid,
    /// `None` while the target is unknown.
    pub tip: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Poll {
    pub author: String,
    pub height: Option<u32>,
    pub text: String,
    pub poll_type: u8,
    pub option_count: u8,
    pub options: BTreeMap<Txid, PollOption>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PollOption {
    pub author: String,
    pub height: Option<u32>,
    pub text: String,
    pub votes: BTreeMap<Txid, Vote>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vote {
    pub author: String,
    pub height: Option<u32>,
    pub text: String,
}

/// A `send` action.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Transfer {
    pub author: String,
    pub height: Option<u32>,
    pub text: String,
    pub to: String,
    pub sats: u64,
}
