//! Coins from the node alone.

use std::collections::BTreeSet;

use memo_testkit::{Account, Coin, Fault, NodeConfig, Token, TxIndex};
use serde_json::json;

use super::{Funded, assert_accepted, assert_problem, coins, token};
use crate::support::{alice, text};

#[test]
fn one_scan_is_followed_by_blocks_and_the_mempool() {
    let mut it = Funded::started();
    let first = json!({ "txid": it.coin.outpoint.txid, "vout": 0, "satoshis": 1_000_000, "height": 2, "token": null });
    assert_eq!(coins(&it.host, &it.signer), [first]);

    let payment = it.pay(7000, None);
    it.node.add_to_mempool(&it.chain.transaction(payment));
    let post = it.signer.post(it.coin, "spends the first");
    assert_accepted(&it.host, &post, true);
    assert_eq!(it.satoshis(), [7000, 999_500]);
    assert!(
        coins(&it.host, &it.signer)
            .iter()
            .all(|coin| coin["height"].is_null())
    );

    it.node.remove_from_mempool(post.txid());
    assert_eq!(it.satoshis(), [7000, 1_000_000]);

    it.node.add_to_mempool(&post);
    it.node
        .add_to_mempool(&it.signer.post(Coin::of(&post, 1), "in the same block"));
    it.pay(8000, None);
    it.mine();
    it.mine();
    assert_eq!(it.satoshis(), [7000, 8000, 999_000]);
    assert!(
        coins(&it.host, &it.signer)
            .iter()
            .all(|coin| coin["height"] == 3)
    );
    assert_eq!(it.node.calls("scantxoutset"), 1);
}

#[test]
fn a_reorg_brings_back_a_coin_that_was_spent_before_the_scan() {
    let mut it = Funded::started();
    let mut rival = it.chain.fork();
    let post = it.signer.post(it.coin, "orphaned");
    it.chain.include(&post);
    it.mine();
    assert_eq!(it.satoshis(), [999_500]);
    it.node.reorg(1, &rival.mine_empty(2));
    it.node.remove_from_mempool(post.txid());
    assert_eq!(it.satoshis(), [1_000_000]);
}

#[test]
fn tokens_are_reported_and_immature_rewards_are_left_out() {
    let mut it = Funded::started();
    let nft = Token {
        amount: 0,
        nft: Some((2, vec![0xbe, 0xef])),
        ..token()
    };
    it.pay(1000, Some(&token()));
    it.mine();
    let pending = it.pay(2000, Some(&nft));
    it.node.add_to_mempool(&it.chain.transaction(pending));
    let (found, category) = (coins(&it.host, &it.signer), token().category);
    assert_eq!(
        found[0]["token"],
        json!({ "category": category, "amount": "9223372036854775807", "nft": null })
    );
    assert_eq!(
        found[1]["token"]["nft"],
        json!({ "capability": "minting", "commitment": "beef" })
    );

    // Its four coins are outputs of block 1's coinbase.
    let miner = format!("/v1/coins/{}", Account::new(5).address("bchreg"));
    for (height, count) in [(99, 0), (100, 4)] {
        while it.chain.height() < height {
            it.node.mine(&mut it.chain);
        }
        assert_eq!(
            it.host.json(&miner)["items"].as_array().unwrap().len(),
            count
        );
    }
}

#[test]
fn pages_list_each_coin_once_with_the_nodes_fee() {
    let mut it = Funded::started();
    it.node.configure(|config| config.relay_fee = 1500);
    let script = it.signer.script();
    (0..24)
        .fold(it.chain.tx(&alice()), |tx, index| {
            tx.output(1000 + index, &script)
        })
        .send();
    it.mine();
    let (mut seen, mut cursor, mut pages) = (BTreeSet::new(), Some(String::new()), 0);
    while let Some(after) = cursor {
        let page = it.host.json(&format!(
            "/v1/coins/{}?limit=10&cursor={after}",
            it.signer.address()
        ));
        assert_eq!(page["feeRate"], 1.5);
        assert!(
            page["items"]
                .as_array()
                .unwrap()
                .iter()
                .all(|it| seen.insert(it["satoshis"].as_u64()))
        );
        (cursor, pages) = (page["next"].as_str().map(Into::into), pages + 1);
    }
    assert_eq!((seen.len(), pages), (25, 3));
}

#[test]
fn bad_parameters_are_named() {
    let it = Funded::started();
    let address = it.signer.address();
    for (path, detail) in [
        (
            format!("coins/{}", alice().address("bitcoincash")),
            "mainnet",
        ),
        (format!("coins/{address}q"), "checksum"),
        (format!("coins/{address}?limit=1001"), "limit"),
        (format!("coins/{address}?cursor=7"), "cursor"),
        ("raw/abc".into(), "txid"),
    ] {
        assert_problem(
            &it.host.get(&format!("/v1/{path}")),
            400,
            "malformed",
            detail,
        );
    }
    assert_eq!(it.node.calls("scantxoutset"), 0);
}

#[test]
fn a_slow_scan_is_waited_for_and_not_repeated() {
    let mut it = Funded::started();
    it.node.inject(Fault::Hang.only("scantxoutset"));
    let path = format!("/v1/coins/{}", it.signer.address());
    assert_problem(&it.host.get(&path), 429, "busy", "scanning");
    it.pay(7000, None);
    it.mine();
    it.node.clear_faults();
    assert_eq!(it.satoshis(), [7000, 1_000_000]);
    assert_eq!(it.node.calls("scantxoutset"), 1);
}

#[test]
fn a_transaction_is_found_by_its_height_without_txindex() {
    let mut it = Funded::new(NodeConfig {
        txindex: TxIndex::Off,
        ..NodeConfig::default()
    });
    let parent = it.chain.transaction(it.coin.outpoint.txid);
    it.chain
        .include(&it.signer.post(it.coin, "spends one output"));
    it.pay(7000, None);
    it.node.mine(&mut it.chain);
    it.host.sync(&it.node);
    let path = format!("/v1/raw/{}", parent.txid());
    assert_problem(&it.host.get(&path), 404, "notFound", "height");
    assert_eq!(
        text(&it.host.json(&format!("{path}?height=2"))["hex"]),
        parent.hex()
    );
}
