//! Honest peers.

use std::fs;

use memo_testkit::{
    ChainBuilder, ElectrumFault, Host, NodeConfig, PeerFault, SimElectrum, SimPeer, Story,
};
use serde_json::json;

use super::{Network, wait_for_reason, wait_until};
use crate::story::assert_state;
use crate::support::{busy_chain, digest, mine_post, one_post, serve};

#[test]
fn the_story_with_its_reorgs_gives_every_checkpoint_and_the_digest_that_rpc_gives() {
    let story = Story::load();
    let node = story.genesis_node(NodeConfig::default());
    let (peer, server) = (SimPeer::of(&node), SimElectrum::of(&node));
    let mut host = Host::of_peers(&[peer.address()], &server.url());
    host.sync(&node);
    for step in story.player(&node) {
        host.wait_for_mempool(&node);
        if let Some(checkpoint) = story.checkpoints.iter().find(|at| at.step == step.n) {
            assert_state(&host, &story, &checkpoint.with_mempool);
        }
    }
    let by_rpc = Host::synced(&node);
    assert_eq!(digest(&host), digest(&by_rpc));
    let facts = |host: &Host| ["source", "peers", "backfill"].map(|it| host.status()[it].clone());
    assert_eq!(
        json!([facts(&host), facts(&by_rpc)]),
        json!([["p2p", 1, null], ["rpc", null, null]])
    );
    assert!(peer.count("pong") > 0 && peer.count("connection") == 1 && peer.count("getaddr") == 0);
}

#[test]
fn blocks_come_from_several_peers_in_any_order() {
    let mut chain = busy_chain().0;
    chain.mine_empty(900);
    let network = Network::new(chain);
    let others = [
        SimPeer::of(&network.node),
        SimPeer::of(&network.node).with(PeerFault::Reverses),
    ];
    let mut host = network.host_of(&[&network.peer, &others[0], &others[1]]);
    // Otherwise one peer may have served every block before the last has connected.
    network.server.set_fault(Some(ElectrumFault::Withholds));
    host.start();
    wait_until(&mut host, "all peers", |host| host.status()["peers"] == 3);
    network.server.set_fault(None);
    network.assert_same_as_by_rpc(&mut host);
    for peer in others.iter().chain([&network.peer]) {
        assert!(peer.count("block") > 0 && peer.count("disconnection") == 0);
    }
}

#[test]
fn the_most_work_wins_and_a_peer_with_less_undoes_nothing() {
    let mut short = one_post().0;
    let mut long = short.fork();
    mine_post(&mut short, "short");
    (0..15).for_each(|_| _ = mine_post(&mut long, "long"));
    let (mut short, long) = (Network::new(short), Network::new(long));
    let servers = [short.server.url(), long.server.url()].join(",");
    let mut host = Host::of_peers(&[short.peer.address(), long.peer.address()], &servers);
    long.peer.set_down(true);
    host.sync(&short.node);
    long.peer.set_down(false);
    long.assert_same_as_by_rpc(&mut host);

    long.peer.set_down(true);
    for _ in 0..2 {
        let asked = short.peer.count("getheaders");
        wait_until(&mut host, "polls of the other peer", |_| {
            short.peer.count("getheaders") > asked + 1
        });
        assert_eq!(host.status()["hash"], long.node.tip().to_string());
        host.restart();
    }
    short
        .chain
        .mine_empty(15)
        .iter()
        .for_each(|it| short.node.connect(it));
    short.assert_same_as_by_rpc(&mut host);
}

#[test]
fn a_block_that_a_named_peer_disconnects_is_retracted() {
    let mut network = Network::new(busy_chain().0);
    let mut host = network.synced();
    (0..12).for_each(|_| network.node.disconnect());
    network.assert_same_as_by_rpc(&mut host);
    host.restart();
    let kept = network.chain.blocks()[..=network.node.height() as usize].to_vec();
    network.chain = ChainBuilder::on_top_of(kept, 5);
    network.node.connect(network.chain.tip());
    network.assert_same_as_by_rpc(&mut host);
}

#[test]
fn headers_outlast_a_restart_and_a_damaged_file_is_fetched_again() {
    let mut chain = one_post().0;
    chain.mine_empty(2500);
    let network = Network::new(chain);
    let mut host = network.synced();
    let file = host.data_dir().join("headers");
    for (is_damaged, expected) in [(false, 0..100), (true, 2500..2600)] {
        wait_until(&mut host, "the file", |_| file.exists());
        host.kill();
        if is_damaged {
            fs::write(&file, &fs::read(&file).unwrap()[..50_000]).unwrap();
        }
        let before = network.peer.count("header");
        host.sync(&network.node);
        assert!(expected.contains(&(network.peer.count("header") - before)));
    }
}

#[test]
fn a_folder_changes_its_source_at_any_restart() {
    let mut network = Network::new(busy_chain().0);
    let mut host = Host::synced(&network.node);
    for source in ["p2p", "rpc", "p2p"] {
        host.stop();
        let mut rival = network.chain.fork();
        mine_post(&mut network.chain, source);
        network.node.connect(network.chain.tip());
        match source {
            "p2p" => host.point_at_peers(&[network.peer.address()], &network.server.url()),
            _ => host.unset("PEER"),
        }
        host.sync(&network.node);
        assert_eq!(host.status()["source"], source);
        network.node.reorg(1, &rival.mine_empty(2));
        network.chain = rival;
        network.assert_same_as_by_rpc(&mut host);
    }
}

#[test]
fn a_pruned_node_gets_its_missing_blocks_from_peers() {
    let network = Network::new(busy_chain().0);
    let pruned = serve(&network.chain);
    pruned.configure(|it| it.prune_height = Some(20));
    let mut host = Host::new(&pruned);
    host.point_at_peers(&[network.peer.address()], &network.server.url());
    host.unset("NETWORK");
    host.start();
    network.assert_same_as_by_rpc(&mut host);
    assert_eq!(
        (host.status()["source"].clone(), network.peer.count("block")),
        ("rpc".into(), 20)
    );
    assert_eq!(network.peer.count("mempool"), 0);
}

#[test]
fn a_pruned_peer_is_asked_only_for_what_it_has() {
    let mut chain = busy_chain().0;
    chain.mine_empty(400);
    let network = Network::new(chain);
    let pruned = SimPeer::of(&network.node).with(PeerFault::Pruned);
    network.peer.set_down(true);
    let mut host = network.host_of(&[&pruned, &network.peer]);
    host.start();
    wait_for_reason(&mut host, "stuck", "add a PEER that is not pruned");
    network.peer.set_down(false);
    network.assert_same_as_by_rpc(&mut host);
    host.wait_for_mempool(&network.node);
    assert_eq!(pruned.count("disconnection"), 0);
}

#[test]
fn health_says_why_no_peer_is_usable_and_reads_go_on() {
    let network = Network::new(one_post().0);
    network.peer.set_fault(Some(PeerFault::IgnoresHeaders));
    let mut host = network.host();
    host.start();
    wait_for_reason(&mut host, "nodeUnreachable", "initial download");
    network.peer.set_fault(None);
    host.wait_for_health("ok");
    network.peer.set_down(true);
    wait_for_reason(
        &mut host,
        "nodeUnreachable",
        &network.peer.address().to_string(),
    );
    assert_eq!(host.json("/v1/posts")["items"][0]["text"], "hello");
    network.peer.set_down(false);
    host.wait_for_health("ok");
    host.stop();
}
