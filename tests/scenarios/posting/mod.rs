//! The routes for wallets. `pkg/tests` has the wallet itself.

mod broadcast;
mod coins;
mod electrum;
mod psf;
mod real_node;

use memo_testkit::{ChainBuilder, Coin, Host, NodeConfig, Reply, Signer, SimNode, Token, Tx, Txid};
use serde_json::{Value, json};

use crate::support::{alice, text};

/// A chain on which `signer` owns one mined coin, and a host that broadcasts.
struct Funded {
    chain: ChainBuilder,
    node: SimNode,
    host: Host,
    signer: Signer,
    coin: Coin,
}

impl Funded {
    /// Not started.
    fn new(config: NodeConfig) -> Self {
        let (mut chain, signer) = (ChainBuilder::new(1), Signer::new(1));
        let txid = chain
            .tx(&alice())
            .output(1_000_000, &signer.script())
            .send();
        chain.mine();
        let node = SimNode::start(config, chain.blocks());
        Self {
            coin: chain.coin(txid, 0),
            host: Host::new(&node).with("BROADCAST", true),
            chain,
            node,
            signer,
        }
    }

    fn started() -> Self {
        let mut funded = Self::new(NodeConfig::default());
        funded.host.sync(&funded.node);
        funded
    }

    fn mine(&mut self) {
        self.node.mine(&mut self.chain);
        self.host.wait_for_tip(&self.node);
    }

    /// A pending payment to `signer`, which the node has not heard of yet.
    fn pay(&mut self, satoshis: u64, token: Option<&Token>) -> Txid {
        let script = [
            token.map(Token::prefix).unwrap_or_default(),
            self.signer.script(),
        ]
        .concat();
        self.chain.tx(&alice()).output(satoshis, &script).send()
    }

    fn satoshis(&self) -> Vec<u64> {
        satoshis(&self.host, &self.signer)
    }
}

pub fn broadcast(host: &Host, tx: &Tx) -> Reply {
    host.post("/v1/broadcast", json!({ "hex": tx.hex() }))
}

#[track_caller]
pub fn assert_accepted(host: &Host, tx: &Tx, is_visible: bool) {
    let reply = broadcast(host, tx);
    assert_eq!(
        (reply.status, reply.json()),
        (200, json!({ "txid": tx.txid(), "visible": is_visible }))
    );
}

#[track_caller]
pub fn assert_problem(reply: &Reply, status: u16, code: &str, detail: &str) {
    let problem = reply.json();
    assert_eq!(
        (reply.status, text(&problem["code"])),
        (status, code),
        "{problem}"
    );
    assert!(text(&problem["detail"]).contains(detail), "{problem}");
    assert_eq!(
        reply.header("content-type"),
        Some("application/problem+json")
    );
}

/// From the smallest.
#[track_caller]
fn coins(host: &Host, signer: &Signer) -> Vec<Value> {
    let page = host.json(&format!("/v1/coins/{}", signer.address()));
    let mut items = page["items"].as_array().unwrap().clone();
    items.sort_by_key(|it| it["satoshis"].as_u64());
    items
}

#[track_caller]
pub fn satoshis(host: &Host, signer: &Signer) -> Vec<u64> {
    (coins(host, signer)
        .iter()
        .map(|it| it["satoshis"].as_u64().unwrap()))
    .collect()
}

fn token() -> Token {
    Token {
        category: "ab".repeat(32).parse().unwrap(),
        amount: i64::MAX as u64,
        nft: None,
    }
}

/// Transactions that spend `coin`, each with the start of a node's reason to refuse it.
fn faulty_transactions(signer: &Signer, coin: Coin) -> Vec<(Tx, &'static str)> {
    let to_self = |satoshis| signer.spend(coin, &[(satoshis, signer.script())]);
    let other_value = Coin {
        sats: coin.sats - 1,
        ..coin
    };
    let unknown = Coin {
        outpoint: memo_testkit::OutPoint::new(token().category, 0),
        ..coin
    };
    vec![
        (
            signer.post(other_value, "signs another value"),
            "mandatory-script-verify-flag-failed (Signature must be zero",
        ),
        (
            Signer::new(2).post(coin, "not its key"),
            "mandatory-script-verify-flag-failed (Script failed an OP_EQUALVERIFY",
        ),
        (to_self(coin.sats - 180), "min relay fee not met"),
        (to_self(coin.sats + 1), "bad-txns-in-belowout"),
        (to_self(545), "dust"),
        (signer.post(coin, &"x".repeat(218)), "oversize-op-return"),
        (signer.post(unknown, "from nowhere"), "Missing inputs"),
    ]
}
