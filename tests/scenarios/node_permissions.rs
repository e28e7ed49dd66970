//! A node, or a proxy before it, that answers 403 to some calls.

use memo_testkit::{Account, ChainBuilder, Fault, Host, NodeConfig, SimNode, Story, Topic};

use crate::story::{assert_state, final_chain};
use crate::support::{POST, alice, assert_mentions, mine_post, one_post, post_text, serve};

const REQUIRED: [&str; 3] = ["getblockchaininfo", "getblockhash", "getblock"];
const FOR_PENDING_POSTS: [&str; 2] = ["getrawmempool", "getrawtransaction"];
const OPTIONAL: [&str; 7] = [
    "getbestblockhash",
    "getblockheader",
    "getchaintips",
    "getindexinfo",
    "getmempoolentry",
    "gettxout",
    "getzmqnotifications",
];

fn forbid(node: &SimNode, calls: &[&str]) {
    (calls.iter()).for_each(|call| node.inject(Fault::Forbidden.only(call)));
}

#[test]
fn the_required_calls_are_enough_for_blocks() {
    let story = Story::load();
    let node = final_chain(&story, NodeConfig::default());
    forbid(&node, &[&OPTIONAL[..], &FOR_PENDING_POSTS].concat());
    let mut host = Host::synced(&node);
    assert_state(&host, &story, &story.expected.confirmed);
    assert_eq!(
        host.wait_for_health("ok").json()["unverifiedTransactions"],
        0
    );

    let reason = host.wait_for("the mempool's failure", |host| {
        (host.status()["mempool"]["reason"].as_str()).map(String::from)
    });
    assert_mentions(&reason, &["forbids getrawmempool"]);
    assert_eq!(host.log().matches("forbids getindexinfo").count(), 1);
    assert!(!host.log().contains("txindex=1"));
}

#[test]
fn pending_posts_and_disconnects_need_no_optional_call() {
    let mut chain = ChainBuilder::new(1);
    let config = NodeConfig {
        zmq_topics: Topic::ALL.into(),
        ..NodeConfig::default()
    };
    let node = SimNode::start(config, chain.blocks());
    forbid(&node, &OPTIONAL);
    let mut host = Host::synced(&node);
    node.wait_for_subscriber(Topic::RawTx);
    for author in (0..8).map(Account::new) {
        let post = chain.memo(&author, POST, &[b"pending"]);
        node.add_to_mempool(&chain.transaction(post));
        host.wait_for_mempool(&node);
    }
    node.connect(&chain.mine());
    host.wait_for_mempool(&node);
    node.disconnect();
    host.wait_for_mempool(&node);

    let page = host.json(&format!("/v1/accounts/{}/posts", alice().address("bchreg")));
    assert_eq!(page["items"][0]["status"], "pending");
    assert_eq!(page["items"][0]["verified"], true);
    assert!(node.calls("gettxout") > 0 && node.calls("getblockheader") > 0);
}

#[test]
fn a_required_call_is_named() {
    for call in REQUIRED {
        let (mut chain, post) = one_post();
        let node = serve(&chain);
        let mut host = Host::synced(&node);
        forbid(&node, &[call]);
        mine_post(&mut chain, "later");
        node.connect(chain.tip());
        let forbids = format!("forbids {call} (");
        assert_mentions(host.wait_for_exit().error(), &[&forbids, "rpcwhitelist"]);

        node.clear_faults();
        host.sync(&node);
        assert_eq!(post_text(&host, post).unwrap(), "hello");
    }
}

#[test]
fn the_manual_lists_every_call() {
    let manual = include_str!("../../docs/node.md");
    let calls = [&REQUIRED[..], &FOR_PENDING_POSTS, &OPTIONAL].concat();
    for call in &calls {
        assert!(manual.contains(&format!("`{call}`")), "{call}");
    }
    let node = Story::load().final_node(NodeConfig::default());
    Host::synced(&node).wait_for_mempool(&node);
    for label in node.call_counts().keys() {
        assert!(calls.contains(&label.split(' ').next().unwrap()), "{label}");
    }
}
