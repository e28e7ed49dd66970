//! Addresses' histories and spends.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use memo_testkit::{Account, Activity, Block, ChainBuilder, ElectrumFault, Host, OutPoint, Txid};
use serde_json::{Value, json};

use super::{Scene, address, ask, assert_error, hashes, items, newcomer, people, send};
use crate::support::{POST, one_post, serve, text};

/// Keeps its cursor as Memo's desktop app does: the greatest `seen` so far, and then the greatest txid on the wire.
struct Wallet {
    account: Account,
    cursor: Option<(String, Txid)>,
    known: BTreeSet<Txid>,
}

impl Wallet {
    fn of(account: Account) -> Self {
        Self {
            account,
            cursor: None,
            known: BTreeSet::new(),
        }
    }

    /// Returns all that it was sent.
    fn sync(&mut self, host: &Host, limit: usize) -> Vec<Txid> {
        let query = "query ($address: Address!, $start: Date, $tx: Hash, $limit: Uint32) {
            address(address: $address) { txs(start: $start, tx: $tx, limit: $limit) { hash seen } } }";
        let mut sent = Vec::new();
        loop {
            let (start, tx) = self
                .cursor
                .clone()
                .map(|(seen, txid)| (seen, txid.to_string()))
                .unzip();
            let variables = json!({ "address": address(self.account), "start": start, "tx": tx.unwrap_or_default(), "limit": limit });
            let reply = send(host, query, variables);
            let page = reply["data"]["address"]["txs"]
                .as_array()
                .unwrap_or_else(|| panic!("{reply}"));
            let listed = page
                .iter()
                .map(|it| {
                    (
                        text(&it["seen"]).to_owned(),
                        text(&it["hash"]).parse().unwrap(),
                    )
                })
                .collect_vec();
            sent.extend(listed.iter().map(|it| it.1));
            let before = self.cursor.clone();
            self.cursor = listed.into_iter().chain(before.clone()).max();
            if page.len() < limit || self.cursor == before {
                self.known.extend(&sent);
                return sent;
            }
        }
    }
}

#[test]
fn a_history_is_paged_whole_though_one_block_has_more_than_a_page() {
    let (mut chain, [payer], payee) = (ChainBuilder::new(1), people(), newcomer());
    let mut paid = BTreeSet::new();
    for count in [3, 1200, 5] {
        paid.extend((0..count).map(|_| chain.tx(&payer).pay(&payee, 600).send()));
        chain.mine();
    }
    let mut scene = Scene::of(chain, |host| host.with("START_BLOCK_HEIGHT", 3));
    let mut wallet = Wallet::of(payee);
    assert_eq!(wallet.sync(&scene.host, 1000).len(), paid.len() + 1);
    assert_eq!(wallet.known, paid);
    scene.host.restart();
    let cursor = wallet.cursor.clone().unwrap().1;
    assert_eq!(wallet.sync(&scene.host, 1000), [cursor]);
}

#[test]
fn a_wallet_that_resumes_misses_nothing_whatever_the_times_of_blocks() {
    let (mut scene, [payer], payee) = (Scene::new(), people(), newcomer());
    let (mut rng, mut wallet, mut paid) = (
        fastrand::Rng::with_seed(5),
        Wallet::of(payee),
        BTreeSet::new(),
    );
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() as u32;
    for round in 0..40 {
        for _ in 0..rng.u8(1..3) {
            let tx = scene.chain.tx(&payer).pay(&payee, 600);
            paid.insert(
                if rng.bool() {
                    tx.memo(POST, &[b"paid"])
                } else {
                    tx
                }
                .send(),
            );
        }
        scene.chain.set_clock(now - 3000 + rng.u32(..4000));
        if rng.bool() {
            scene.mine()
        } else {
            scene.relay()
        }
        if round == 20 {
            scene.host.restart();
            scene.settle();
        }
        if rng.bool() {
            wallet.sync(&scene.host, 1000);
            assert_eq!(wallet.known, paid, "round {round}");
        }
    }
}

#[test]
fn a_pending_transaction_keeps_its_time_and_is_not_sent_again() {
    let (mut scene, [payer], payee) = (Scene::new(), people(), newcomer());
    let mut wallet = Wallet::of(payee);
    for _ in 0..3 {
        scene.chain.tx(&payer).pay(&payee, 600).send();
    }
    scene.relay();
    assert_eq!(wallet.sync(&scene.host, 2).into_iter().dedup().count(), 3);
    let (seen, cursor) = wallet.cursor.clone().unwrap();
    assert_eq!(wallet.sync(&scene.host, 2), [cursor]);
    assert_eq!(
        scene.ask(&format!(r#"{{ tx(hash: "{cursor}") {{ seen }} }}"#))["tx"]["seen"],
        seen
    );
}

/// Every output of these accounts' histories has the spend that the chain has.
pub fn assert_spends(host: &Host, chain: &ChainBuilder, accounts: &[Account]) {
    let all = chain
        .blocks()
        .iter()
        .flat_map(Block::txs)
        .chain(chain.pending());
    let spends = HashMap::<_, _>::from_iter(all.flat_map(|tx| {
        let spend = |(index, it)| (it, json!([{ "index": index, "tx": { "hash": tx.txid() } }]));
        tx.spends().enumerate().map(spend)
    }));
    let addresses = json!(accounts.iter().copied().map(address).collect_vec());
    let found = ask(
        host,
        &format!(
            "{{ addresses(addresses: {addresses}) {{ txs {{ hash outputs {{ spends {{ index tx {{ hash }} }} }} }} }} }}"
        ),
    );
    let mut spent = 0;
    for lock in items(&found["addresses"]) {
        for (txid, tx) in hashes(&lock["txs"]).into_iter().zip(items(&lock["txs"])) {
            for (vout, output) in (0..).zip(items(&tx["outputs"])) {
                let expected = spends.get(&OutPoint::new(txid, vout));
                assert_eq!(
                    &output["spends"],
                    expected.unwrap_or(&Value::Null),
                    "{txid}:{vout}"
                );
                spent += usize::from(expected.is_some());
            }
        }
    }
    assert!(spent > 0);
}

#[test]
fn each_output_has_its_spend_also_at_another_address() {
    let mut chain = ChainBuilder::new(3);
    chain.random_activity(Activity {
        transactions: 600,
        per_block: 40,
        memo_share: 0.4,
        accounts: 6,
    });
    let mut scene = Scene::of(chain, |host| host);
    scene.chain.memo(&Account::new(0), POST, &[b"pending"]);
    scene.relay();
    assert_spends(&scene.host, &scene.chain, &people::<1>());
}

#[test]
fn a_busy_payee_does_not_stop_a_wallet_and_is_never_unspent_in_silence() {
    let (mut scene, [payer, exchange]) = (Scene::new(), people());
    let txid = scene.chain.tx(&payer).pay(&exchange, 600).send();
    scene.mine();
    scene.electrum.refuse_history_of(&exchange.script());
    let outputs = "outputs { spends { hash } }";
    let reply = send(
        &scene.host,
        &format!(
            r#"{{ address(address: "{}") {{ txs {{ {outputs} }} }} }}"#,
            address(payer)
        ),
        json!({}),
    );
    assert!(
        reply["errors"].is_null() && text(&reply["extensions"]["warnings"][0]).contains("too many"),
        "{reply}"
    );
    let reply = send(
        &scene.host,
        &format!(r#"{{ tx(hash: "{txid}") {{ {outputs} }} }}"#),
        json!({}),
    );
    assert_error(&reply, "tooLong", "too many transactions");
}

#[test]
fn a_server_that_fails_is_an_error_and_never_an_empty_history() {
    let (mut scene, [payer], payee) = (Scene::new(), people(), newcomer());
    scene.chain.tx(&payer).pay(&payee, 600).send();
    scene.mine();
    let query = format!(
        r#"{{ address(address: "{}") {{ txs {{ raw }} }} }}"#,
        address(payee)
    );
    scene.electrum.set_down(true);
    assert_error(
        &send(&scene.host, &query, json!({})),
        "unavailable",
        "no Electrum server answers",
    );
    scene.electrum.set_down(false);
    scene.electrum.set_fault(Some(ElectrumFault::Lies));
    scene.node.stop();
    assert_eq!(
        send(&scene.host, &query, json!({}))["data"],
        json!({ "address": { "txs": null } })
    );
}

#[test]
fn without_electrum_only_histories_and_spends_fail() {
    let node = serve(&one_post().0);
    let author = address(Account::new(0));
    let query = format!(
        r#"{{ address(address: "{author}") {{ address txs {{ hash }} profile {{ posts {{ text tx {{ outputs {{ spends {{ hash }} }} }} }} }} }} }}"#
    );
    let reply = send(&Host::synced(&node), &query, json!({}));
    assert_error(&reply, "disabled", "ELECTRUM");
    let paths = items(&reply["errors"])
        .iter()
        .map(|it| it["path"].clone())
        .collect_vec();
    assert_eq!(
        paths,
        [
            json!(["address", "txs"]),
            json!([
                "address", "profile", "posts", 0, "tx", "outputs", 1, "spends"
            ])
        ]
    );
    assert_eq!(
        reply["data"]["address"]["profile"]["posts"][0]["text"],
        "hello"
    );
}
