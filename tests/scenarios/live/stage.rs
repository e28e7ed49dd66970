//! A chain, a node and a host that a test moves together.

use std::collections::BTreeMap;

use memo_testkit::{
    Account, BlockHash, ChainBuilder, Event, EventStream, Host, NodeConfig, SimNode, Topic, Txid,
    script,
};
use serde_json::Value;

use crate::support::POST;

pub const REPLY: u8 = 0x03;
pub const LIKE: u8 = 0x04;
pub const FOLLOW: u8 = 0x06;
pub const TOPIC_MESSAGE: u8 = 0x0c;
pub const MUTE: u8 = 0x16;
pub const UNMUTE: u8 = 0x17;

const AN_HOUR_MS: u32 = 3_600_000;

pub struct Stage {
    pub chain: ChainBuilder,
    pub node: SimNode,
    pub host: Host,
}

pub fn with_zmq() -> NodeConfig {
    NodeConfig {
        zmq_topics: Topic::ALL.into(),
        ..NodeConfig::default()
    }
}

pub fn people<const N: usize>() -> [Account; N] {
    std::array::from_fn(|index| Account::new(index as u32))
}

pub fn address(account: &Account) -> String {
    account.address("bchreg")
}

/// The name and transaction of each event that has one.
pub fn actions(events: &[Event]) -> Vec<(&str, Txid)> {
    (events.iter())
        .filter_map(|event| Some((event.name.as_str(), event.txid()?)))
        .collect()
}

impl Stage {
    pub fn new() -> Self {
        Self::start(with_zmq(), |host| host)
    }

    /// The host does not poll, so it learns only what ZMQ makes it ask.
    pub fn unpolled(config: NodeConfig) -> Self {
        let mut stage = Self::start(config, |host| host.with("POLL_INTERVAL_MS", AN_HOUR_MS));
        stage.wait_for_zmq();
        stage
    }

    pub fn start(config: NodeConfig, set_up: impl FnOnce(Host) -> Host) -> Self {
        Self::on(ChainBuilder::new(1), config, set_up)
    }

    pub fn on(chain: ChainBuilder, config: NodeConfig, set_up: impl FnOnce(Host) -> Host) -> Self {
        let node = SimNode::start(config, chain.blocks());
        let mut host = set_up(Host::new(&node));
        host.start();
        host.wait_for_mempool(&node);
        Self { chain, node, host }
    }

    pub fn wait_for_zmq(&mut self) {
        let topics = self.node.config().zmq_topics;
        for topic in [Topic::RawTx, Topic::HashBlock] {
            self.node.wait_for_subscriber(topic);
        }
        if !topics.contains(&Topic::HashBlock) {
            self.node.wait_for_subscriber(Topic::RawBlock);
        }
        self.wait_for_status("/zmq/state", "connected");
    }

    /// The first message on a topic counts as a gap. This posts until the listings that it sets
    /// off have ended, and returns the calls that the last post cost, but for the follower's.
    pub fn post_until_unlisted(&mut self, author: &Account) -> BTreeMap<String, u64> {
        let mut stream = self.listen(&format!("account={}", address(author)));
        for _ in 0..20 {
            self.node.reset_counts();
            stream.until_action("pending", self.post(author, "announced"));
            let mut calls = self.node.call_counts();
            calls.remove("getblockchaininfo");
            if calls.contains_key("getmempoolentry") && !calls.contains_key("getbestblockhash") {
                return calls;
            }
        }
        panic!("every arrival has the whole mempool listed");
    }

    #[track_caller]
    pub fn wait_for_status(&mut self, pointer: &str, value: impl Into<Value>) {
        let value = value.into();
        self.host.wait_for(&format!("{pointer} = {value}"), |host| {
            (host.status().pointer(pointer) == Some(&value)).then_some(())
        });
    }

    /// Gives the node all that the chain has pending.
    pub fn broadcast(&self) {
        (self.chain.pending().iter()).for_each(|tx| self.node.add_to_mempool(tx));
    }

    pub fn act(&mut self, author: &Account, code: u8, fields: &[&[u8]]) -> Txid {
        let txid = self.chain.memo(author, code, fields);
        self.broadcast();
        txid
    }

    pub fn post(&mut self, author: &Account, text: &str) -> Txid {
        self.act(author, POST, &[text.as_bytes()])
    }

    pub fn reply(&mut self, author: &Account, parent: Txid) -> Txid {
        self.act(author, REPLY, &[&script::wire(parent), b"a reply"])
    }

    pub fn like(&mut self, author: &Account, post: Txid) -> Txid {
        self.act(author, LIKE, &[&script::wire(post)])
    }

    pub fn evict(&mut self, txid: Txid) {
        self.chain.discard(txid);
        self.node.remove_from_mempool(txid);
    }

    /// Returns once the host serves the block.
    pub fn mine(&mut self) -> BlockHash {
        self.node.connect(&self.chain.mine());
        self.settle();
        self.node.tip()
    }

    pub fn mine_empty(&mut self, count: usize) -> BlockHash {
        for block in self.chain.mine_empty(count) {
            self.node.connect(&block);
        }
        self.settle();
        self.node.tip()
    }

    /// Makes `rival` the chain, in one move of the node.
    pub fn switch_to(&mut self, rival: ChainBuilder) {
        let pairs = self.chain.blocks().iter().zip(rival.blocks());
        let shared = pairs.take_while(|(a, b)| a.hash() == b.hash()).count();
        let depth = self.chain.blocks().len() - shared;
        self.node.reorg(depth as u32, &rival.blocks()[shared..]);
        self.chain = rival;
    }

    #[track_caller]
    pub fn settle(&mut self) {
        self.host.wait_for_mempool(&self.node);
    }

    pub fn listen(&self, query: &str) -> EventStream {
        EventStream::open(&self.host, query)
    }

    /// A block whose event follows those of all that has happened. Pending events
    /// may come after the block that they are served with, hence two.
    pub fn fence(&mut self) -> BlockHash {
        self.settle();
        let mut witness = self.listen("");
        witness.until_block(self.mine_empty(1));
        self.mine_empty(1)
    }

    /// The id that a client has once it has been told of the tip.
    pub fn tip_id(&self) -> String {
        format!("{}-{}", self.node.height(), self.node.tip())
    }

    /// `pending`, `confirmed` or `final`; `None` if the host does not have it.
    pub fn status_of(&self, txid: Txid) -> Option<String> {
        let reply = self.host.get(&format!("/v1/transactions/{txid}"));
        (reply.status != 404).then(|| reply.json()["status"].as_str().unwrap().into())
    }
}
