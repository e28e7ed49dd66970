//! A real node's P2P port and a real Electrum server. `BITCOIND` and `ELECTRUMX` name them.

use memo_testkit::{ChainBuilder, Host, NodeConfig, RealElectrum, RealNode, Story};
use serde_json::json;

use super::backfill::{kill_on_the_way, long_chain, wait_for_history};
use super::wait_until;
use crate::operations::real_node::play;
use crate::support::{digest, serve};

#[test]
fn the_story_ends_in_the_digest_that_rpc_gives() {
    if RealElectrum::is_missing() {
        return;
    }
    let (real, story) = (
        RealNode::start(&["-txindex", "-txbroadcastinterval=20"]),
        Story::load(),
    );
    let (server, simulated) = (
        RealElectrum::beside(&real),
        story.genesis_node(NodeConfig::default()),
    );
    let mut host = Host::of_peers(&[real.peer_address()], &server.url());
    host.sync(&simulated);
    for (steps, _) in story
        .steps
        .split_inclusive(|it| it.after.is_some())
        .zip(story.player(&simulated))
    {
        play(&real, &story, steps);
        host.wait_for_mempool(&simulated);
    }
    let mut by_rpc = real.host();
    by_rpc.sync(&simulated);
    assert_eq!(digest(&host), digest(&by_rpc));
    assert!(!host.log().contains("dropped"));
}

#[test]
fn so_does_a_backfill_that_is_killed_on_the_way() {
    if RealElectrum::is_missing() {
        return;
    }
    let chain = long_chain(ChainBuilder::with_mined_money(1)).0;
    let real = RealNode::holding(&chain, &["-txindex"]);
    let server = RealElectrum::beside(&real);
    let mut host = Host::of_peers(&[real.peer_address()], &server.url()).with("BACKFILL", true);
    host.start();
    assert!(kill_on_the_way(&mut host) > 0);
    wait_for_history(&mut host, 0);
    let mut by_rpc = real.host();
    by_rpc.sync(&serve(&chain));
    assert_eq!(digest(&host), digest(&by_rpc));
}

#[test]
fn so_does_a_pruned_node_with_a_peer() {
    if RealElectrum::is_missing() {
        return;
    }
    // A node prunes whole files, of which this fills the first.
    let mut chain = long_chain(ChainBuilder::with_mined_money(1)).0;
    for _ in 0..150 {
        chain
            .tx(&crate::support::alice())
            .output(0, &[0x6a].repeat(950_000))
            .send();
        chain.mine();
    }
    chain.mine_empty(300);
    crate::support::mine_post(&mut chain, "in a block that it keeps");
    let (full, pruned) = (
        RealNode::holding(&chain, &["-txindex"]),
        RealNode::holding(&chain, &["-prune=1"]),
    );
    pruned.call("pruneblockchain", json!([chain.height()]));
    assert!(pruned.call("getblockchaininfo", json!([]))["pruneheight"].as_u64() > Some(1000));
    let (server, mut host, mut by_rpc) = (RealElectrum::beside(&full), pruned.host(), full.host());
    host.point_at_peers(&[pruned.peer_address(), full.peer_address()], &server.url());
    for host in [&mut host, &mut by_rpc] {
        host.start();
        wait_until(host, "the tip", |host| {
            host.status()["height"] == chain.height()
        });
    }
    assert_eq!(digest(&host), digest(&by_rpc));
    assert!(host.status()["source"] == "rpc" && !host.log().contains("dropped"));
}
