//! `/graphql`. `pkg/tests/graphql.test.js` has the npm clients.

mod addresses;
mod chain;
mod hiding;
mod limits;
mod lists;
mod plugins;
mod real;
mod requests;
mod story;
mod subscriptions;
mod tokens;

use bitcoin::base58;
use memo_testkit::{Account, ChainBuilder, Host, NodeConfig, SimElectrum, SimNode, Topic, Txid};
use serde_json::{Value, json};

use crate::support::text;

/// A host with an Electrum server, and their chain.
struct Scene {
    chain: ChainBuilder,
    node: SimNode,
    electrum: SimElectrum,
    host: Host,
}

impl Scene {
    fn new() -> Self {
        Self::of(ChainBuilder::new(1), |host| host)
    }

    fn of(chain: ChainBuilder, configure: impl FnOnce(Host) -> Host) -> Self {
        let config = NodeConfig {
            zmq_topics: Topic::ALL.into(),
            ..NodeConfig::default()
        };
        let node = SimNode::start(config, chain.blocks());
        let electrum = SimElectrum::of(&node);
        electrum.catch_up(&node);
        let mut host = configure(Host::new(&node).with("ELECTRUM", electrum.url()));
        host.sync(&node);
        Self {
            chain,
            node,
            electrum,
            host,
        }
    }

    /// Until the host and the server have all that is pending.
    fn relay(&mut self) {
        let known = self.node.mempool();
        let new = self
            .chain
            .pending()
            .iter()
            .filter(|it| !known.contains(&it.txid()));
        new.for_each(|it| self.node.add_to_mempool(it));
        self.settle();
    }

    fn mine(&mut self) {
        self.node.connect(&self.chain.mine());
        self.settle();
    }

    fn settle(&mut self) {
        self.host.wait_for_mempool(&self.node);
        self.electrum.catch_up(&self.node);
    }

    #[track_caller]
    fn ask(&self, query: &str) -> Value {
        ask(&self.host, query)
    }
}

/// The whole reply.
#[track_caller]
fn send(host: &Host, query: &str, variables: Value) -> Value {
    host.post(
        "/graphql",
        json!({ "query": query, "variables": variables }),
    )
    .json()
}

/// The data of a query that must have no errors.
#[track_caller]
fn ask(host: &Host, query: &str) -> Value {
    let mut reply = send(host, query, json!({}));
    assert_eq!(reply["errors"], Value::Null, "{query}");
    reply["data"].take()
}

#[track_caller]
fn assert_error(reply: &Value, code: &str, words: &str) {
    let error = &reply["errors"][0];
    assert_eq!(
        error["extensions"]["code"],
        code,
        "{:.500}",
        reply.to_string()
    );
    assert!(text(&error["message"]).contains(words), "{error}");
}

/// Of a list that is null when it is empty.
fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], |it| it)
}

/// Each item's `tx_hash` or `hash`.
fn hashes(list: &Value) -> Vec<Txid> {
    let hash = |it: &Value| {
        text(it.get("tx_hash").unwrap_or(&it["hash"]))
            .parse()
            .unwrap()
    };
    items(list).iter().map(hash).collect()
}

fn base58_of(key_hash: [u8; 20]) -> String {
    base58::encode_check(&[&[0][..], &key_hash].concat())
}

fn address(account: Account) -> String {
    base58_of(account.key_hash())
}

/// Of Unix seconds.
fn date(time: u32) -> String {
    let time = chrono::DateTime::from_timestamp(time.into(), 0).unwrap();
    time.to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
}

/// An account that the chain's first block does not fund.
fn newcomer() -> Account {
    Account::new(100)
}

fn people<const N: usize>() -> [Account; N] {
    std::array::from_fn(|it| Account::new(it as u32))
}
