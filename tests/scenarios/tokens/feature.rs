//! Turning the feature on and off is a swap.

use std::process::Child;

use memo_testkit::plugins::{example, first_release};
use memo_testkit::{ChainBuilder, Fault, Host, Market, NodeConfig, SimNode};
use serde_json::{Value, json};

use super::histories::trade;
use super::with_tokens;
use crate::support::{
    assert_mentions, digest, mine_post, plugin, post_text, serve, swap, text,
    wait_for_replay_to_end,
};

const ENABLE: [&str; 3] = ["plugin", "enable", "tokens"];

fn traded() -> (ChainBuilder, Market) {
    let (mut chain, mut market) = (ChainBuilder::new(5), Market::new(8));
    trade(&mut chain, &mut market, 30);
    (chain, market)
}

#[track_caller]
fn assert_off(host: &Host) {
    let reply = host.get("/v1/tokens");
    assert_eq!(reply.status, 404);
    assert_mentions(text(&reply.json()["detail"]), &["PLUGIN_FEATURES=tokens"]);
}

#[track_caller]
fn assert_as_if_always_on(host: &mut Host, node: &SimNode) {
    host.wait_for("the tokens", |host| {
        (host.get("/v1/tokens").status == 200).then_some(())
    });
    host.wait_for_tip(node);
    let mut fresh = with_tokens(node);
    fresh.sync(node);
    assert_eq!(digest(host), digest(&fresh));
    assert_eq!(host.json("/v1/tokens"), fresh.json("/v1/tokens"));
}

/// The scan stands still until the node's faults are cleared.
fn begin(host: &mut Host, node: &SimNode) -> Child {
    node.inject(Fault::Hang.only("getblock"));
    let command = host.spawn(&ENABLE);
    host.wait_for("the scan", |host| {
        host.status()["replay"]["scanning"].as_u64()
    });
    command
}

#[test]
fn it_is_turned_on_off_and_back_in_a_running_host() {
    let (mut chain, mut market) = traded();
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    let off = digest(&host);
    assert_off(&host);

    assert_mentions(host.run(&ENABLE).text(), &["tokens", "is serving"]);
    assert_as_if_always_on(&mut host, &node);
    let status = host.status();
    assert_eq!(status["plugin"]["features"], json!(["tokens"]));
    assert_eq!(status["followedPrefixes"].as_array().unwrap().len(), 4);

    host.run(&["plugin", "rollback"]).text();
    assert_off(&host);
    assert_eq!(digest(&host), off);

    // What is mined while it is off must not be missed.
    trade(&mut chain, &mut market, 5);
    node.reorg(0, &chain.blocks()[node.height() as usize + 1..]);
    host.restart();
    assert_off(&host);
    host.run(&["plugin", "rollback"]).text();
    host.restart();
    assert_as_if_always_on(&mut host, &node);

    host.run(&["plugin", "disable", "tokens"]).text();
    assert_eq!(digest(&host), digest(&Host::synced(&node)));
}

#[test]
fn a_change_of_the_setting_is_a_swap() {
    let node = serve(&traded().0);
    let mut host = Host::synced(&node);
    host.set("PLUGIN_FEATURES", " Tokens, ");
    host.restart();
    assert_as_if_always_on(&mut host, &node);

    host.set("PLUGIN_FEATURES", "");
    host.restart();
    wait_for_replay_to_end(&mut host);
    assert_off(&host);
}

#[test]
fn the_old_state_serves_through_a_kill_and_a_reorg_until_the_new_is_whole() {
    let (mut chain, mut market) = traded();
    let mut rival = chain.fork();
    trade(&mut rival, &mut market.clone(), 2);
    let node = serve(&rival);
    let mut host = Host::synced(&node);
    let feed = host.json("/v1/posts");

    let mut command = begin(&mut host, &node);
    assert_off(&host);
    assert_eq!(host.json("/v1/posts"), feed);
    host.kill();
    assert_eq!(command.wait().unwrap().code(), Some(1));

    node.clear_faults();
    trade(&mut chain, &mut market, 3);
    node.reorg(2, &chain.blocks()[chain.blocks().len() - 3..]);
    node.mempool()
        .into_iter()
        .for_each(|txid| node.remove_from_mempool(txid));
    host.start();
    assert_as_if_always_on(&mut host, &node);
}

#[test]
fn a_cancelled_scan_leaves_the_host_following_and_can_be_begun_again() {
    let (mut chain, _) = traded();
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    let mut command = begin(&mut host, &node);
    host.run(&["plugin", "cancel"]).text();
    assert_eq!(command.wait().unwrap().code(), Some(1));
    node.clear_faults();

    let post = mine_post(&mut chain, "and on");
    node.connect(chain.tip());
    host.wait_for_tip(&node);
    assert_eq!(post_text(&host, post).unwrap(), "and on");
    assert_eq!(host.status()["replay"], Value::Null);
    assert_off(&host);
    host.run(&ENABLE).text();
    assert_as_if_always_on(&mut host, &node);
}

#[test]
fn a_pruned_node_ends_the_swap_and_not_the_host() {
    let node = SimNode::start(NodeConfig::default(), traded().0.blocks());
    let host = Host::synced(&node);
    node.configure(|it| it.prune_height = Some(10));
    assert_mentions(host.run(&ENABLE).error(), &["pruned"]);
    assert_off(&host);
    assert_eq!(host.json("/health")["status"], "ok");
}

#[test]
fn an_unknown_feature_is_refused_with_those_that_exist() {
    let node = serve(&ChainBuilder::new(1));
    let host = Host::synced(&node);
    assert_mentions(
        host.run(&["plugin", "enable", "token"]).error(),
        &["\"token\"", "tokens"],
    );
    let misspelt = Host::new(&node).with("PLUGIN_FEATURES", "token");
    assert_mentions(misspelt.run(&["run"]).error(), &["\"token\"", "tokens"]);
}

#[test]
fn features_outlive_a_swap_to_a_plugin_that_has_them() {
    let node = serve(&traded().0);
    let mut host = Host::synced(&node);
    host.run(&ENABLE).text();
    let tokens = host.json("/v1/tokens");
    swap(&host, example());
    assert_eq!(host.json("/v1/tokens"), tokens);

    let swapped = plugin(&host, "swap", &first_release());
    assert_mentions(&swapped.stderr, &["no feature \"tokens\""]);
    assert_eq!(host.get("/v1/tokens").status, 404);
    assert_eq!(
        host.json("/posts/recent"),
        Host::synced(&node).json("/posts/recent")
    );
    host.run(&["plugin", "rollback"]).text();
    host.restart();
    assert_eq!(host.json("/v1/tokens"), tokens);
}
