//! Authors come from spent outputs, whichever way the node can give those.

use memo_testkit::{
    Account, ChainBuilder, Fault, FaultRule, Forgery, Host, NodeConfig, SimNode, Story, TxIndex,
};

use crate::story::{assert_state, final_chain};
use crate::support::{POST, alice, assert_mentions, mine_post, record, serve};

fn with_txindex(txindex: TxIndex) -> NodeConfig {
    NodeConfig {
        txindex,
        ..NodeConfig::default()
    }
}

/// The story has forgeries that only a spent output gives away.
fn index_the_story(txindex: TxIndex, fault: Option<FaultRule>) -> (SimNode, Host) {
    let story = Story::load();
    let node = final_chain(&story, with_txindex(txindex));
    if let Some(fault) = fault {
        node.inject(fault);
    }
    let host = Host::synced(&node);
    assert_state(&host, &story, &story.expected.confirmed);
    (node, host)
}

fn not_found() -> Fault {
    Fault::RpcError {
        code: -5,
        message: "No such mempool or blockchain transaction".into(),
    }
}

#[test]
fn with_txindex_parents_are_fetched_by_txid() {
    let (node, host) = index_the_story(TxIndex::On, None);
    assert!(node.calls("getrawtransaction 0") > 0);
    assert_eq!(
        node.calls("getrawtransaction 2") + node.calls("getblock 3"),
        0
    );
    assert!(!host.log().contains("txindex"));
}

#[test]
fn without_txindex_the_result_is_the_same_and_the_host_says_so_once() {
    let (node, host) = index_the_story(TxIndex::Off, None);
    assert!(node.calls("getrawtransaction 2 in block") > 0);
    assert_eq!(host.log().matches("txindex=1").count(), 1);
}

#[test]
fn a_txindex_that_is_still_building_is_not_relied_on() {
    let (node, host) = index_the_story(TxIndex::Building, None);
    assert_eq!(node.calls("getrawtransaction 0"), 0);
    assert_mentions(
        &host.log(),
        &["until the node has built its transaction index"],
    );
}

#[test]
fn a_failed_lookup_falls_through_to_the_verbose_block() {
    let (node, _) = index_the_story(TxIndex::On, Some(not_found().only("getrawtransaction")));
    assert!(node.calls("getblock 3") > 0);
}

#[test]
fn many_misses_in_a_block_cost_one_verbose_block() {
    let mut chain = ChainBuilder::new(1);
    let posts: Vec<_> = (0..32)
        .map(|index| Account::new(index % 16))
        .map(|author| {
            (
                author,
                chain.tx(&author).memo(POST, &[b"hi"]).fresh_coin().send(),
            )
        })
        .collect();
    chain.mine();
    let node = SimNode::start(with_txindex(TxIndex::Off), chain.blocks());
    let host = Host::synced(&node);

    assert_eq!(
        (node.calls("getblock 3"), node.calls("getrawtransaction")),
        (1, 0)
    );
    for (author, txid) in posts {
        assert_eq!(
            record(&host, "post", txid).unwrap()["addr"],
            author.address("bchreg")
        );
    }
}

#[test]
fn a_parent_in_the_archive_costs_no_call() {
    let mut chain = ChainBuilder::new(1);
    mine_post(&mut chain, "parent");
    let node = serve(&chain);
    let mut host = Host::synced(&node);

    node.reset_counts();
    let child = mine_post(&mut chain, "child");
    node.connect(chain.tip());
    host.wait_for_tip(&node);

    assert_eq!(
        node.calls("getrawtransaction") + node.calls("getblock 3"),
        0
    );
    assert_eq!(
        record(&host, "post", child).unwrap()["addr"],
        alice().address("bchreg")
    );
}

#[test]
fn a_block_waits_while_every_lookup_fails() {
    let mut chain = ChainBuilder::new(1);
    let node = serve(&chain);
    let mut host = Host::synced(&node);

    node.inject(not_found().only("getrawtransaction"));
    node.inject(not_found().only("getblock 3"));
    let forged = chain.forge(Forgery::AnyoneCanSpend, &alice(), POST, &[b"forged"]);
    chain.hold(forged);
    node.connect(&chain.mine());
    host.wait_for_tip(&node);
    let before = node.height();
    chain.release(forged);
    let honest = mine_post(&mut chain, "honest");
    node.connect(chain.tip());

    host.wait_for_health("stuck");
    assert_eq!(host.status()["height"], before);

    node.clear_faults();
    host.wait_for_tip(&node);
    assert_eq!(record(&host, "post", forged), None);
    assert!(record(&host, "post", honest).is_some());
}
