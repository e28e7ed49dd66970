//! The feature `tokens`: SLP, and Memo's token sales.

mod cases;
mod feature;
mod histories;
mod sales;
mod validity;
mod wallets;

use memo_testkit::slp::{self, FUNGIBLE};
use memo_testkit::{Account, ChainBuilder, Coin, Host, SimNode, Txid};
use serde_json::{Value, json};

use crate::support::{alice, serve};

const DUST: u64 = 546;

/// A host with tokens on, and its chain.
struct Scene {
    chain: ChainBuilder,
    node: SimNode,
    host: Host,
}

impl Scene {
    fn new() -> Self {
        Self::of(ChainBuilder::new(1), |host| host)
    }

    fn of(chain: ChainBuilder, configure: impl FnOnce(Host) -> Host) -> Self {
        let node = serve(&chain);
        let mut host = configure(with_tokens(&node));
        host.sync(&node);
        Self { chain, node, host }
    }

    /// Until the host shows all that is pending.
    fn relay(&mut self) {
        self.chain
            .pending()
            .iter()
            .for_each(|it| self.node.add_to_mempool(it));
        self.host.wait_for_mempool(&self.node);
    }

    fn mine(&mut self) {
        self.node.connect(&self.chain.mine());
        self.host.wait_for_mempool(&self.node);
    }

    fn transfer(&mut self, script: &[u8], coins: &[(Txid, u32)], payees: &[Account]) -> Txid {
        transfer(&mut self.chain, script, coins, payees)
    }

    /// Its amount is on output 1, and its baton on output 2.
    fn issue(&mut self, owner: Account, amount: u64) -> Txid {
        self.transfer(
            &slp::genesis(FUNGIBLE, "TEA", Some(2), amount),
            &[],
            &[owner; 2],
        )
    }

    /// `[valid, reason]`
    fn verdict(&self, txid: Txid) -> Value {
        pick(
            &self.host.json(&format!("/v1/transactions/{txid}"))["slp"],
            "valid reason",
        )
    }

    fn token(&self, id: Txid, fields: &str) -> Value {
        pick(&self.host.json(&format!("/v1/tokens/{id}")), fields)
    }

    /// `[id, amount, pendingAmount]` for each token.
    fn balances(&self, owner: Account) -> Value {
        let items = all(
            &self.host,
            &format!("/v1/accounts/{}/tokens?", owner.address("bchreg")),
        );
        items
            .iter()
            .map(|it| pick(it, "id amount pendingAmount"))
            .collect()
    }
}

pub fn with_tokens(node: &SimNode) -> Host {
    Host::new(node).with("PLUGIN_FEATURES", "tokens")
}

/// Alice pays the fee. Output 0 is `script`, and each payee gets the next.
pub fn transfer(
    chain: &mut ChainBuilder,
    script: &[u8],
    coins: &[(Txid, u32)],
    payees: &[Account],
) -> Txid {
    let coins: Vec<Coin> = coins
        .iter()
        .map(|&(txid, vout)| chain.coin(txid, vout))
        .collect();
    let tx = chain.tx(&alice()).funded().output(0, script);
    let tx = coins.into_iter().fold(tx, |tx, coin| tx.spend(coin));
    payees
        .iter()
        .fold(tx, |tx, payee| tx.pay(payee, DUST))
        .send()
}

/// The values of these fields, which must exist.
#[track_caller]
fn pick(object: &Value, fields: &str) -> Value {
    let value = |name| {
        object
            .get(name)
            .unwrap_or_else(|| panic!("{object} has no {name}"))
    };
    json!(Vec::from_iter(fields.split(' ').map(value)))
}

/// The items of every page. They are small, so that cursors are tried.
#[track_caller]
fn all(host: &Host, url: &str) -> Vec<Value> {
    let (mut items, mut cursor) = (Vec::new(), String::new());
    loop {
        let mut page = host.json(&format!("{url}&limit=3&cursor={cursor}"));
        items.append(page["items"].as_array_mut().unwrap());
        match page["next"].as_str() {
            Some(next) => cursor = next.into(),
            None => return items,
        }
    }
}

fn people() -> [Account; 3] {
    [0, 1, 2].map(Account::new)
}
