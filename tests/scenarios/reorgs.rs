//! After any reorg, the index is that of the new chain.

use memo_testkit::{ChainBuilder, Crowd, Host, NodeConfig, SimNode, Txid};

use crate::support::{
    assert_equals_fresh_index, busy_chain, mine_post, one_post, post_text, serve,
};

const REBUILD: &str = "rebuilding the state from the archive";

/// A busy chain that ends in two branches; the rival is a block longer.
struct Fork {
    depth: u32,
    original: ChainBuilder,
    rival: ChainBuilder,
    /// Those of both branches.
    memos: Vec<Txid>,
}

impl Fork {
    fn new(depth: u32) -> Self {
        let (mut original, mut memos) = busy_chain();
        let mut rival = original.fork();
        for (chain, blocks) in [(&mut original, depth), (&mut rival, depth + 1)] {
            let mut crowd = Crowd::new(blocks.into(), 16);
            for _ in 0..blocks {
                memos.extend((0..10).map(|_| crowd.act(chain)));
                memos.push(mine_post(chain, &format!("on the branch of {blocks}")));
            }
        }
        Self {
            depth,
            original,
            rival,
            memos,
        }
    }

    fn switch(&self, node: &SimNode) {
        let first = self.original.height() - self.depth + 1;
        node.reorg(self.depth, &self.rival.blocks()[first as usize..]);
        for txid in node.mempool() {
            node.remove_from_mempool(txid);
        }
    }
}

/// Returns the host's log.
fn follow_reorg(depth: u32, while_stopped: bool) -> String {
    let fork = Fork::new(depth);
    let node = serve(&fork.original);
    let mut host = Host::synced(&node);
    node.reset_counts();
    if while_stopped {
        host.stop();
        fork.switch(&node);
        host.start();
    } else {
        fork.switch(&node);
    }
    host.wait_for_tip(&node);

    assert_eq!(
        node.calls("getblock"),
        u64::from(depth) + 1,
        "only the new branch is fetched"
    );
    assert_equals_fresh_index(&host, &node, &fork.memos);
    let log = host.log();
    host.restart();
    host.wait_for_tip(&node);
    assert_equals_fresh_index(&host, &node, &fork.memos);
    log
}

#[test]
fn a_shallow_reorg_only_drops_layers() {
    assert!(!follow_reorg(1, false).contains(REBUILD));
}

#[test]
fn a_reorg_of_all_layers_needs_no_rebuild() {
    assert!(!follow_reorg(10, false).contains(REBUILD));
}

#[test]
fn a_reorg_of_a_final_block_rebuilds_from_the_archive() {
    assert_eq!(follow_reorg(11, false).matches(REBUILD).count(), 1);
}

#[test]
fn a_deep_reorg_while_the_host_was_stopped_is_found_at_start() {
    assert_eq!(follow_reorg(40, true).matches(REBUILD).count(), 1);
}

#[test]
fn a_chain_may_shrink_and_come_back() {
    let (chain, post) = one_post();
    let node = serve(&chain);
    let mut host = Host::synced(&node);

    node.disconnect();
    node.remove_from_mempool(post);
    host.wait_for_tip(&node);
    host.wait_for("the post to go", |host| {
        post_text(host, post).is_none().then_some(())
    });

    node.connect(chain.tip());
    host.wait_for_tip(&node);
    assert_eq!(post_text(&host, post).unwrap(), "hello");
}

#[test]
fn a_reorg_may_replace_the_start_block_itself() {
    let mut chain = ChainBuilder::new(1);
    let mut rival = chain.fork();
    let (lost, won) = (mine_post(&mut chain, "lost"), mine_post(&mut rival, "won"));
    let node = serve(&chain);
    let mut host = Host::new(&node).with("START_BLOCK_HEIGHT", 2);
    host.sync(&node);

    node.reorg(1, std::slice::from_ref(rival.tip()));
    host.wait_for_tip(&node);
    assert_eq!(post_text(&host, lost), None);
    assert_eq!(post_text(&host, won).unwrap(), "won");
}

#[test]
fn a_node_that_syncs_anew_is_not_taken_for_a_reorg() {
    let (chain, _) = busy_chain();
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    host.stop();

    let config = NodeConfig {
        initial_block_download: true,
        ..NodeConfig::default()
    };
    let behind = SimNode::start(config, &chain.blocks()[..5]);
    host.point_at(&behind);
    host.start();
    host.wait_for_log("waiting for the node, at height 4");
    assert_eq!(host.status()["height"], chain.height());
}

#[test]
fn a_shrinking_chain_is_followed_in_initial_download_and_below_the_start() {
    let (mut chain, _) = one_post();
    let posts = [(); 2].map(|()| mine_post(&mut chain, "dropped"));
    let config = NodeConfig {
        initial_block_download: true,
        ..NodeConfig::default()
    };
    let node = SimNode::start(config, chain.blocks());
    let mut host = Host::new(&node).with("START_BLOCK_HEIGHT", 3);
    host.sync(&node);

    node.disconnect();
    host.wait_for_tip(&node);
    node.reorg(2, &[]);
    node.mempool()
        .into_iter()
        .for_each(|txid| node.remove_from_mempool(txid));
    host.wait_for("an empty index", |host| {
        host.status()["height"].is_null().then_some(())
    });
    host.wait_for("no posts", |host| {
        posts
            .iter()
            .all(|&post| post_text(host, post).is_none())
            .then_some(())
    });

    node.reorg(0, &chain.blocks()[2..]);
    host.wait_for_tip(&node);
    assert_eq!(post_text(&host, posts[1]).unwrap(), "dropped");
}

#[test]
fn what_is_final_follows_the_tip_down() {
    let (mut chain, _) = one_post();
    chain.mine_empty(18);
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    node.reorg(5, &[]);
    host.wait_for_tip(&node);
    assert_eq!(host.status()["finalHeight"], 5);
}
