use memo_testkit::plugins::hostile;
use memo_testkit::{ChainBuilder, Fault, Host, NodeConfig, SimNode, Txid};

use super::stored;
use crate::support::{
    alice, assert_mentions, busy_chain, digest, mine_post, one_post, plugin, save, serve,
};

/// A block with a transaction of another protocol.
fn mine_other(chain: &mut ChainBuilder) -> Txid {
    let txid = chain.tx(&alice()).output(0, b"\x6a\x03NEW\x01x").send();
    chain.mine();
    txid
}

#[test]
fn new_prefixes_are_refused_until_a_rescan() {
    let (mut chain, post) = one_post();
    let old = mine_other(&mut chain);
    chain.mine_empty(15);
    let node = serve(&chain);
    let (mut host, wider) = (Host::synced(&node), hostile("prefix=NEW"));
    let before = digest(&host);
    assert_mentions(&host.run(&["rescan"]).stderr, &["lacks nothing"]);

    for verb in ["check", "swap"] {
        assert_mentions(
            plugin(&host, verb, &wider).error(),
            &["6a034e4557", "memo-host rescan"],
        );
    }
    assert_mentions(host.run(&["rescan"]).text(), &["6a026d, 6a034e4557"]);
    assert_eq!(digest(&host), before);
    assert_eq!(host.get(&format!("/v1/transactions/{old}")).status, 404);

    plugin(&host, "swap", &wider).text();
    host.restart();
    let new = mine_other(&mut chain);
    node.connect(chain.tip());
    host.wait_for_tip(&node);
    let (mut found, mut expected) = (stored(&host), vec![post, old, new]);
    found.sort();
    expected.sort();
    assert_eq!(found, expected);
}

#[test]
fn it_resumes_after_a_kill_and_a_reorg() {
    let mut chain = ChainBuilder::new(4);
    let mut others: Vec<_> = (0..40).map(|_| mine_other(&mut chain)).collect();
    let mut rival = chain.fork();
    let orphaned = mine_other(&mut chain);
    let node = serve(&chain);
    let (mut host, wider) = (Host::synced(&node), hostile("prefix=NEW"));

    // Only the rescan has a spent output to look up.
    node.inject(Fault::Hang.only("getrawtransaction"));
    let mut command = host.spawn(&["rescan", &save(&host, &wider)]);
    host.wait_for("the rescan", |_| {
        (node.calls("getrawtransaction") > 0).then_some(())
    });
    assert_eq!(host.get("/posts/recent").status, 200);
    host.kill();
    assert_eq!(command.wait().unwrap().code(), Some(1));

    node.clear_faults();
    rival.mine_empty(1);
    others.push(mine_other(&mut rival));
    node.reorg(1, &rival.blocks()[rival.blocks().len() - 2..]);
    host.start();
    host.wait_for_log("the rescan is complete");
    plugin(&host, "swap", &wider).text();
    let found = stored(&host);
    assert!(others.iter().all(|txid| found.contains(txid)) && !found.contains(&orphaned));
}

#[test]
fn a_lower_start_height_ends_as_a_fresh_index_from_there() {
    let (mut chain, _) = busy_chain();
    let node = serve(&chain);
    let mut host = Host::new(&node).with("START_BLOCK_HEIGHT", 20);
    host.sync(&node);
    let mut fresh = Host::new(&node).with("START_BLOCK_HEIGHT", 5);
    fresh.sync(&node);
    assert_ne!(digest(&host), digest(&fresh));

    node.reset_counts();
    assert_mentions(
        host.run(&["rescan", "--start-block-height", "5"]).text(),
        &["from height 5"],
    );
    assert_eq!(node.calls("getblock"), 16);
    assert_eq!(host.status()["startHeight"], 5);
    assert_eq!(digest(&host), digest(&fresh));

    mine_post(&mut chain, "and on");
    node.connect(chain.tip());
    host.restart();
    host.wait_for_tip(&node);
    fresh.wait_for_tip(&node);
    assert_eq!(digest(&host), digest(&fresh));
}

#[test]
fn a_pruned_node_ends_the_rescan_and_not_the_host() {
    let (chain, _) = busy_chain();
    let config = NodeConfig {
        prune_height: Some(10),
        ..NodeConfig::default()
    };
    let node = SimNode::start(config, chain.blocks());
    let mut host = Host::new(&node).with("START_BLOCK_HEIGHT", 20);
    host.sync(&node);

    assert_mentions(
        host.run(&["rescan", "--start-block-height", "0"]).error(),
        &["pruned"],
    );
    assert_eq!(host.json("/health")["startHeight"], 20);
}
