//! A node that has yet to reach the tip is waited for, and nothing is dropped meanwhile.

use memo_testkit::{ChainBuilder, EventStream, Host, NodeConfig, SimNode};

use crate::support::{assert_mentions, busy_chain, digest, mine_post, one_post, serve};

/// So many polls are enough for the host to have acted on what the node says.
fn outlast_polls(host: &mut Host, node: &SimNode) {
    let polls = node.calls("getblockchaininfo");
    host.wait_for("30 polls", |_| {
        (node.calls("getblockchaininfo") > polls + 30).then_some(())
    });
}

#[test]
fn an_initial_download_is_followed_without_health_or_backups() {
    let (chain, _) = busy_chain();
    let node = serve(&chain);
    node.configure(|config| config.initial_block_download = true);
    let mut host = Host::new(&node).with("DB_BACKUP_EPOCH", 10);
    host.sync(&node);
    outlast_polls(&mut host, &node);

    let (health, backups) = (host.get("/health"), host.data_dir().join("backups"));
    assert_eq!(health.status, 503);
    assert_mentions(&health.body, &["catchingUp", "downloading"]);
    assert!(!backups.exists());

    node.configure(|config| config.initial_block_download = false);
    host.wait_for_health("ok");
    host.wait_for("a backup", |_| backups.exists().then_some(()));
}

/// Points a synced host at a node that has only the first blocks, and then gives it the rest.
fn wait_for_a_lower_node(missing: usize, prepare: impl Fn(&SimNode, &ChainBuilder)) {
    let (mut chain, _) = busy_chain();
    let mut host = Host::synced(&serve(&chain));
    let before = (digest(&host), host.json("/v1/posts"));
    host.stop();
    let kept = chain.blocks().len() - missing;
    let node = SimNode::start(NodeConfig::default(), &chain.blocks()[..kept]);
    prepare(&node, &chain);
    host.point_at(&node);
    host.start();
    let mut stream = EventStream::open(&host, "");

    outlast_polls(&mut host, &node);
    let health = host.get("/health");
    assert_eq!(
        (health.status, &health.json()["status"]),
        (503, &"catchingUp".into())
    );
    assert_eq!((digest(&host), host.json("/v1/posts")), before);

    let post = mine_post(&mut chain, "afterwards");
    node.reorg(0, &chain.blocks()[kept..]);
    let events = stream.until_action("confirmed", post);
    assert!(events.iter().all(|event| event.name != "retracted"));
    host.wait_for_health("ok");
    assert_eq!(node.calls("getblock"), 1);
    assert!(!host.log().contains("reorg"));
}

#[test]
fn a_node_that_was_restored_to_a_lower_height() {
    for missing in [1, 20] {
        wait_for_a_lower_node(missing, |_, _| {});
    }
}

#[test]
fn a_node_that_has_the_headers_and_is_connecting_their_blocks() {
    wait_for_a_lower_node(20, |node, chain| {
        (chain.blocks().iter()).for_each(|block| node.add_side_block(block));
        node.configure(|config| config.best_header = Some(chain.height()));
    });
}

#[test]
fn a_node_that_syncs_from_a_stale_tip() {
    let (mut chain, _) = one_post();
    let mut stale = chain.fork();
    stale.mine();
    chain.mine_empty(5);
    let mut host = Host::synced(&serve(&chain));
    host.stop();

    let node = serve(&stale);
    node.configure(|config| config.initial_block_download = true);
    host.point_at(&node);
    host.start();
    outlast_polls(&mut host, &node);
    assert_eq!(host.status()["height"], chain.height());
}
