//! A host that is stopped or killed goes on from where it was.

use memo_testkit::{Fault, Host, NodeConfig, SimNode};

use crate::support::{
    assert_equals_fresh_index, assert_mentions, busy_chain, mine_post, one_post, post_text, serve,
};

#[test]
fn only_new_blocks_are_fetched_after_a_stop() {
    let (mut chain, memos) = busy_chain();
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    host.stop();

    let post = mine_post(&mut chain, "while it was down");
    node.connect(chain.tip());
    node.reset_counts();
    host.sync(&node);

    assert_eq!(node.calls("getblock"), 1);
    assert_eq!(post_text(&host, post).unwrap(), "while it was down");
    assert_equals_fresh_index(&host, &node, &memos);
}

#[test]
fn kills_during_catch_up_change_nothing() {
    let (chain, memos) = busy_chain();
    let (first, rest) = chain.blocks().split_at(2);
    let node = SimNode::start(NodeConfig::default(), first);
    let mut host = Host::new(&node);
    for blocks in rest.chunks(5) {
        host.start();
        node.reset_counts();
        node.reorg(0, blocks);
        host.wait_for("a fetch", |_| {
            (node.calls("getblock") > 1 || blocks.len() == 1).then_some(())
        });
        host.kill();
    }
    host.sync(&node);
    assert_equals_fresh_index(&host, &node, &memos);
}

#[test]
fn the_index_is_served_while_the_node_is_down() {
    let (chain, _) = busy_chain();
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    let feed = host.json("/posts/recent");

    node.stop();
    host.kill();
    host.start();

    assert_eq!(host.json("/posts/recent"), feed);
    assert_eq!(host.status()["hash"], node.tip().to_string());
}

#[test]
fn a_node_that_hangs_does_not_hold_up_ctrl_c() {
    let node = serve(&one_post().0);
    node.inject(Fault::Hang.only("getblock"));
    let mut host = Host::new(&node);
    host.start();
    host.wait_for("a fetch", |_| (node.calls("getblock") > 0).then_some(()));

    host.signal("INT");
    let outcome = host.wait_for_exit();
    assert!(outcome.status.success(), "{outcome:?}");
    assert!(
        !outcome.stderr.contains("retrying"),
        "the call timed out first: {outcome:?}"
    );
}

#[test]
fn a_changed_start_height_is_reported_with_the_remedy() {
    let (chain, post) = one_post();
    let node = serve(&chain);
    let mut host = Host::new(&node).with("START_BLOCK_HEIGHT", 1);
    host.sync(&node);
    host.restart();
    assert!(!host.log().contains("START_BLOCK_HEIGHT"));

    host.set("START_BLOCK_HEIGHT", 3);
    host.restart();
    assert_mentions(
        &host.wait_for_log("START_BLOCK_HEIGHT is 3"),
        &["starts at 1", "START_BLOCK_HEIGHT=1", "--data-dir"],
    );
    assert_eq!(host.status()["startHeight"], 1);
    assert_eq!(post_text(&host, post).unwrap(), "hello");
}

#[test]
fn a_mistyped_start_height_can_be_mended_until_a_block_is_stored() {
    let (chain, post) = one_post();
    let node = serve(&chain);
    let mut host = Host::new(&node).with("START_BLOCK_HEIGHT", 5_250_000);
    host.start();
    host.wait_for_log("waiting for the node");
    host.stop();

    host.set("START_BLOCK_HEIGHT", 2);
    host.sync(&node);
    assert_eq!(post_text(&host, post).unwrap(), "hello");
}
