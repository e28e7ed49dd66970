//! A node that fails is waited for, and a failure is never taken for "nothing there".

use memo_testkit::{Fault, FaultRule, Host, NodeConfig, Story};

use crate::story::{assert_state, final_chain};
use crate::support::{POST, alice, assert_mentions, mine_post, one_post, post_text, serve};

/// Holds `fault` on a running host while a block arrives, and returns the one warning.
fn outlast(fault: impl Into<FaultRule>, health: &str) -> String {
    let (mut chain, old) = one_post();
    let node = serve(&chain);
    let mut host = Host::synced(&node);

    node.inject(fault);
    let new = mine_post(&mut chain, "during the fault");
    node.connect(chain.tip());
    assert_eq!(host.wait_for_health(health).status, 503);
    assert_eq!(post_text(&host, old).unwrap(), "hello");
    assert_eq!(host.status()["height"], 2);

    node.clear_faults();
    host.wait_for_tip(&node);
    assert_eq!(host.wait_for_health("ok").status, 200);
    assert_eq!(post_text(&host, new).unwrap(), "during the fault");
    only_warning(&host)
}

#[track_caller]
fn only_warning(host: &Host) -> String {
    let log = host.log();
    let warnings: Vec<_> = log.lines().filter(|line| line.contains("WARN")).collect();
    assert_eq!(warnings.len(), 1, "{warnings:#?}");
    warnings[0].into()
}

#[test]
fn a_node_that_is_warming_up() {
    let warning = outlast(Fault::WarmingUp, "nodeUnreachable");
    assert_mentions(&warning, &["warming up", "Loading block index"]);
}

#[test]
fn a_full_queue() {
    assert_mentions(
        &outlast(Fault::FullQueue, "nodeUnreachable"),
        &["rpcworkqueue"],
    );
}

#[test]
fn replies_that_are_cut_short() {
    assert_mentions(&outlast(Fault::CutReply, "nodeUnreachable"), &["retrying"]);
}

#[test]
fn a_corrupt_block() {
    assert_mentions(
        &outlast(Fault::CorruptBlock, "stuck"),
        &["block 3", "merkle root"],
    );
}

#[test]
fn a_block_whose_last_transactions_are_repeated() {
    for (posts, repeated) in [(2, 1), (5, 2)] {
        let (mut chain, _) = one_post();
        let node = serve(&chain);
        let mut host = Host::synced(&node);
        node.inject(Fault::RepeatedTail(repeated));
        (1..posts).for_each(|_| _ = chain.memo(&alice(), POST, &[b"once"]));
        mine_post(&mut chain, "once");
        node.connect(chain.tip());

        host.wait_for("a second try", |host| {
            assert_eq!(host.status()["height"], 2);
            (node.calls("getblock 0") > 4).then_some(())
        });
        assert_mentions(&only_warning(&host), &["block 3", "repeats"]);
        node.clear_faults();
        host.wait_for_tip(&node);
        assert_eq!(host.json("/posts/recent")["pagination"]["total"], posts + 1);
    }
}

#[test]
fn a_block_that_the_node_cannot_read() {
    let fault = Fault::RpcError {
        code: -1,
        message: "Block not found on disk".into(),
    };
    let warning = outlast(fault.only("getblock"), "stuck");
    assert_mentions(&warning, &["getblock", "Block not found on disk"]);
}

#[test]
fn a_node_that_is_down_at_the_first_start() {
    let (chain, post) = one_post();
    let node = serve(&chain);
    node.stop();
    let mut host = Host::new(&node);
    host.start();

    assert_eq!(host.wait_for_health("nodeUnreachable").status, 503);
    let reply = host.get(&format!("/level/post/{post}"));
    assert_eq!(
        (reply.status, reply.header("retry-after")),
        (503, Some("5"))
    );

    node.resume();
    host.wait_for_tip(&node);
    assert_eq!(post_text(&host, post).unwrap(), "hello");
    let address = format!("127.0.0.1:{}", node.port());
    assert_mentions(&only_warning(&host), &[&address, "RPC_IP", "RPC_PORT"]);
}

#[test]
fn a_node_that_restarts() {
    let (mut chain, _) = one_post();
    let node = serve(&chain);
    let mut host = Host::synced(&node);

    node.stop();
    host.wait_for_health("nodeUnreachable");
    let post = mine_post(&mut chain, "while it was down");
    node.connect(chain.tip());
    node.inject(Fault::WarmingUp.times(2));
    node.resume();

    host.wait_for_tip(&node);
    assert_eq!(post_text(&host, post).unwrap(), "while it was down");
    assert_mentions(&only_warning(&host), &["retrying"]);
    assert_eq!(host.log().matches("the node answers again").count(), 1);
}

#[test]
fn every_call_failing_in_every_way_during_catch_up_loses_nothing() {
    let story = Story::load();
    let node = final_chain(&story, NodeConfig::default());
    let calls = [
        "getblockchaininfo",
        "getindexinfo",
        "getblockhash",
        "getblock",
        "getrawtransaction",
    ];
    for call in calls {
        for fault in [Fault::FullQueue, Fault::WarmingUp, Fault::CutReply] {
            node.inject(fault.times(1).only(call));
        }
    }
    node.inject(Fault::CorruptBlock.times(3));

    assert_state(&Host::synced(&node), &story, &story.expected.confirmed);
}

#[test]
fn a_queue_with_one_slot_is_enough() {
    let story = Story::load();
    let config = NodeConfig {
        work_queue: 1,
        ..NodeConfig::default()
    };
    let node = final_chain(&story, config);
    assert_state(&Host::synced(&node), &story, &story.expected.confirmed);
}
