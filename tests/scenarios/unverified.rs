//! Spent outputs that the node cannot tell are counted, and fetched once it can.

use memo_testkit::{ChainBuilder, EventStream, Forgery, Host, NodeConfig, SimNode, Txid};

use crate::support::{POST, alice, assert_mentions, digest, mine_post, record, swap};

/// A forged post and an honest one, which is that many blocks deep.
fn stage(depth: usize) -> (ChainBuilder, SimNode, [Txid; 2]) {
    let mut chain = ChainBuilder::new(1);
    let forged = chain.forge(Forgery::AnyoneCanSpend, &alice(), POST, &[b"forged"]);
    chain.hold(forged);
    chain.mine();
    chain.release(forged);
    chain.mine();
    let honest = mine_post(&mut chain, "honest");
    chain.mine_empty(depth);
    let node = SimNode::start(NodeConfig::without_spent_outputs(), chain.blocks());
    (chain, node, [forged, honest])
}

fn unverified(host: &Host) -> u64 {
    host.status()["unverifiedTransactions"].as_u64().unwrap()
}

#[track_caller]
fn assert_mends(host: &mut Host, node: &SimNode, [forged, honest]: [Txid; 2]) {
    node.configure(|config| config.knows_spent_outputs = true);
    host.wait_for("the mend", |host| (unverified(host) == 0).then_some(()));
    assert_eq!(record(host, "post", forged), None);
    assert_eq!(host.json(&format!("/v1/posts/{honest}"))["verified"], true);
    assert_eq!(digest(host), digest(&Host::synced(node)));
}

#[test]
fn they_are_reported_and_then_mended_in_final_and_in_recent_blocks() {
    for depth in [0, 15] {
        let (_, node, posts) = stage(depth);
        let mut host = Host::synced(&node);
        assert_eq!(unverified(&host), 2);
        assert_mentions(&host.wait_for_log("unverified"), &["WARN", "2 transaction"]);
        assert_mentions(
            &host.get("/metrics").body,
            &["memo_unverified_transactions 2\n"],
        );
        assert_eq!(
            host.json(&format!("/v1/posts/{}", posts[0]))["verified"],
            false
        );

        let mut stream = EventStream::open(&host, "");
        assert_mends(&mut host, &node, posts);
        assert_eq!(stream.next().unwrap().name, "reset");
        host.restart();
        host.wait_for_tip(&node);
        assert!(!host.log().contains("unverified") && !host.log().contains("rebuil"));
    }
}

#[test]
fn the_count_survives_a_kill_and_a_rollback_brings_no_forgery_back() {
    let (_, node, posts) = stage(15);
    let mut host = Host::synced(&node);
    host.kill();
    host.sync(&node);
    assert_eq!(unverified(&host), 2);

    swap(&host, memo_testkit::plugins::example());
    node.configure(|config| config.knows_spent_outputs = true);
    host.wait_for("the mend", |host| (unverified(host) == 0).then_some(()));
    host.run(&["plugin", "rollback"]).text();
    assert_mends(&mut host, &node, posts);
}

#[test]
fn orphans_do_not_count_and_a_block_that_comes_back_whole_is_mended() {
    let (chain, node, posts) = stage(0);
    let mut host = Host::synced(&node);
    node.reorg(2, &[]);
    host.wait_for_tip(&node);
    assert_eq!(unverified(&host), 0);

    node.configure(|config| config.knows_spent_outputs = true);
    node.reorg(0, &chain.blocks()[3..]);
    host.wait_for_tip(&node);
    assert_mends(&mut host, &node, posts);
}

#[test]
fn a_pruned_block_holds_up_no_other() {
    let (_, node, [forged, honest]) = stage(0);
    let mut host = Host::synced(&node);
    node.configure(|it| (it.knows_spent_outputs, it.prune_height) = (true, Some(4)));
    host.wait_for("one mend", |host| (unverified(host) == 1).then_some(()));
    let verified = |txid| host.json(&format!("/v1/posts/{txid}"))["verified"].clone();
    assert_eq!([forged, honest].map(verified), [false, true]);
}
