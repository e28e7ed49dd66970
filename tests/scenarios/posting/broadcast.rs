use std::thread;

use memo_testkit::{Coin, Fault, NodeConfig, Signer, TxIndex};
use serde_json::json;

use super::{Funded, assert_accepted, assert_problem, broadcast, faulty_transactions};
use crate::support::{mine_post, post_text};

#[test]
fn it_is_off_until_asked_for_and_says_how_to_turn_it_on() {
    let Funded {
        mut host,
        node,
        signer,
        coin,
        ..
    } = Funded::new(NodeConfig::default());
    host.unset("BROADCAST");
    host.sync(&node);
    assert_eq!(host.status()["capabilities"], json!(["proofs", "graphql"]));
    assert_problem(
        &broadcast(&host, &signer.post(coin, "hi")),
        405,
        "disabled",
        "BROADCAST=true",
    );
    assert_problem(
        &host.get(&format!("/v1/coins/{}", signer.address())),
        404,
        "disabled",
        "ELECTRUM",
    );
    assert_eq!(
        node.calls("sendrawtransaction") + node.calls("scantxoutset"),
        0
    );
}

#[test]
fn a_reply_means_that_routes_show_the_post_even_without_announcements() {
    let Funded {
        mut host,
        node,
        signer,
        mut coin,
        ..
    } = Funded::new(NodeConfig::default());
    host.set("POLL_INTERVAL_MS", 600_000);
    host.sync(&node);
    assert_eq!(
        host.status()["capabilities"],
        json!(["broadcast", "coins", "proofs", "graphql"])
    );
    for number in 0..20 {
        let post = signer.post(coin, &format!("post {number}"));
        assert_accepted(&host, &post, true);
        let shown = &host.json("/v1/posts?limit=1")["items"][0];
        assert_eq!(
            (&shown["txid"], &shown["verified"]),
            (&json!(post.txid()), &json!(true))
        );
        coin = Coin::of(&post, 1);
    }
    let payment = signer.spend(coin, &[(coin.sats - 500, signer.script())]);
    assert_accepted(&host, &payment, false);
}

#[test]
fn a_repeat_gets_the_same_reply_while_pending_once_mined_and_once_spent() {
    let mut it = Funded::new(NodeConfig {
        txindex: TxIndex::Off,
        ..NodeConfig::default()
    });
    it.host.sync(&it.node);
    let post = it.signer.post(it.coin, "once");
    assert_accepted(&it.host, &post, true);
    assert_accepted(&it.host, &post, true);
    let rival = it.signer.post(it.coin, "rival");
    assert_problem(
        &broadcast(&it.host, &rival),
        422,
        "rejected",
        "txn-mempool-conflict",
    );

    assert_accepted(&it.host, &it.signer.post(Coin::of(&post, 1), "next"), true);
    it.mine();
    assert_accepted(&it.host, &post, true);
    assert_problem(
        &broadcast(&it.host, &rival),
        422,
        "rejected",
        "Missing inputs",
    );
}

#[test]
fn a_host_that_is_behind_does_not_call_a_mined_post_a_conflict() {
    let mut it = Funded::new(NodeConfig {
        txindex: TxIndex::Off,
        ..NodeConfig::default()
    });
    it.host.sync(&it.node);
    it.node.inject(Fault::Hang.only("getblock"));
    let post = it.signer.post(it.coin, "mined unseen");
    it.chain.include(&post);
    it.chain
        .include(&it.signer.post(Coin::of(&post, 1), "spends it"));
    it.node.mine(&mut it.chain);
    assert_problem(&broadcast(&it.host, &post), 503, "unavailable", "behind");
    it.node.clear_faults();
    it.host.wait_for_tip(&it.node);
    assert_accepted(&it.host, &post, true);
}

#[test]
fn the_nodes_reason_is_passed_on() {
    let it = Funded::started();
    for (tx, reason) in faulty_transactions(&it.signer, it.coin) {
        assert_problem(&broadcast(&it.host, &tx), 422, "rejected", reason);
    }
    assert_eq!(it.node.mempool(), []);
}

#[test]
fn a_bad_body_never_reaches_the_node_and_hex_may_be_typed_loosely() {
    let it = Funded::started();
    let hex = it.signer.post(it.coin, "hi").hex();
    let with_hex = |hex: &str| json!({ "hex": hex }).to_string();
    for (body, status, code, detail) in [
        (String::new(), 400, "malformed", "the body must be"),
        (hex.clone(), 400, "malformed", "the body must be"),
        (with_hex("xyz!"), 400, "malformed", "not hex"),
        (with_hex(""), 400, "malformed", "one whole transaction"),
        (
            with_hex(&hex[..100]),
            400,
            "malformed",
            "one whole transaction",
        ),
        (
            with_hex(&format!("{hex}00")),
            400,
            "malformed",
            "one whole transaction",
        ),
        (with_hex(&"00".repeat(100_001)), 413, "tooLarge", "100,000"),
        (with_hex(&"00".repeat(140_000)), 413, "tooLarge", "100,000"),
        (
            with_hex(&"00".repeat(5_000_000)),
            413,
            "tooLarge",
            "100,000",
        ),
    ] {
        assert_problem(&it.host.post("/v1/broadcast", body), status, code, detail);
    }
    assert_eq!(it.host.get("/v1/broadcast").status, 405);
    assert_eq!(it.node.calls("sendrawtransaction"), 0);

    let loose = with_hex(&format!(
        " 0x{}\r\n{}\n",
        &hex[..64],
        hex[64..].to_uppercase()
    ));
    assert_eq!(
        it.host
            .post("/v1/broadcast", format!("\u{feff}{loose}\r\n"))
            .status,
        200
    );
}

#[test]
fn a_node_that_is_down_is_reported_and_the_same_bytes_work_later() {
    let it = Funded::started();
    let post = it.signer.post(it.coin, "later");
    it.node.stop();
    let reply = broadcast(&it.host, &post);
    assert_problem(&reply, 503, "unavailable", "");
    assert!(reply.header("retry-after").is_some());
    it.node.resume();
    assert_eq!(broadcast(&it.host, &post).status, 200);
}

#[test]
fn a_flood_holds_two_of_the_nodes_threads_and_blocks_are_still_indexed() {
    let mut it = Funded::started();
    it.node.inject(Fault::Hang.only("sendrawtransaction"));
    let (url, junk) = (
        it.host.url().to_owned(),
        Signer::new(2).post(it.coin, "junk"),
    );
    let (done, replies) = std::sync::mpsc::channel();
    thread::scope(|scope| {
        for _ in 0..40 {
            scope.spawn(|| done.send(broadcast(&memo_testkit::Host::at(&url), &junk)));
        }
        for reply in replies.iter().take(38) {
            assert_problem(&reply, 429, "busy", "try again");
        }
        let post = mine_post(&mut it.chain, "through the flood");
        it.node.connect(it.chain.tip());
        it.host.wait_for("the block", |host| post_text(host, post));
        assert_eq!(it.node.calls("sendrawtransaction"), 2);
        it.node.clear_faults();
    });
}
