//! A real node refuses what the simulated one does, in the same words.

use memo_testkit::{Coin, RealNode, Signer, Tx};
use serde_json::json;

use super::{assert_accepted, assert_problem, broadcast, faulty_transactions, satoshis};
use crate::support::text;

#[test]
fn it_judges_repeats_faults_and_coins_as_the_simulated_node_does() {
    if RealNode::is_missing() {
        return;
    }
    let (node, signer) = (RealNode::start(&["-acceptnonstdtxn=0"]), Signer::new(1));
    let mine =
        |count: u32, to: Signer| node.call("generatetoaddress", json!([count, to.address()]));
    let block = node.call("getblock", json!([mine(1, signer)[0], 2]));
    let reward = Tx::from_bytes(&const_hex::decode(text(&block["tx"][0]["hex"])).unwrap()).unwrap();
    let (coin, miner) = (Coin::of(&reward, 0), Signer::new(9));
    mine(98, miner);
    let mut host = node.host().with("BROADCAST", true);
    host.start();
    host.wait_for_health("ok");

    let post = signer.post(coin, "real");
    assert_eq!(satoshis(&host, &signer), [0; 0]);
    assert_problem(
        &broadcast(&host, &post),
        422,
        "rejected",
        "premature-spend-of-coinbase",
    );
    mine(1, miner);
    assert_eq!(satoshis(&host, &signer), [coin.sats]);
    for (tx, reason) in faulty_transactions(&signer, coin) {
        assert_problem(&broadcast(&host, &tx), 422, "rejected", reason);
    }

    assert_accepted(&host, &post, true);
    assert_accepted(&host, &post, true);
    let rival = signer.post(coin, "rival");
    assert_problem(
        &broadcast(&host, &rival),
        422,
        "rejected",
        "txn-mempool-conflict",
    );
    assert_accepted(&host, &signer.post(Coin::of(&post, 1), "next"), true);
    mine(1, miner);
    assert_accepted(&host, &post, true);
    assert_problem(&broadcast(&host, &rival), 422, "rejected", "Missing inputs");
    assert_eq!(satoshis(&host, &signer), [coin.sats - 1000]);
}
