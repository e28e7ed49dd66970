//! What only the operator can mend ends the host with one line of cause and remedy.

use std::fs;
use std::net::TcpListener;

use memo_testkit::{Fault, Host, NodeConfig, SimNode};

use crate::support::{assert_mentions, one_post, post_text, serve};

#[track_caller]
fn assert_refuses(host: &Host, node: &SimNode, parts: &[&str]) -> String {
    let outcome = host.run(&["run"]);
    assert_mentions(outcome.error(), parts);
    let output = outcome.stdout + &outcome.stderr;
    assert!(!output.contains(&node.config().password), "{output}");
    output
}

#[test]
fn a_wrong_password() {
    let node = serve(&one_post().0);
    let host = Host::new(&node).with("RPC_PASS", "hunter2");
    let output = assert_refuses(&host, &node, &["password", "RPC_USER", "RPC_PASS"]);
    // The second is "memo:hunter2" as HTTP sends it.
    assert!(!output.contains("hunter2") && !output.contains("bWVtbzpodW50ZXIy"));
}

#[test]
fn a_node_on_another_network() {
    let (chain, post) = one_post();
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    host.stop();

    node.configure(|config| config.chain = "chip".into());
    assert_refuses(&host, &node, &["\"chip\"", "\"regtest\"", "--data-dir"]);

    node.configure(|config| config.chain = "regtest".into());
    host.sync(&node);
    assert_eq!(post_text(&host, post).unwrap(), "hello");
}

#[test]
fn a_pruned_start_height() {
    let (chain, post) = one_post();
    let config = NodeConfig {
        prune_height: Some(2),
        ..NodeConfig::default()
    };
    let node = SimNode::start(config, chain.blocks());
    let mut host = Host::new(&node).with("START_BLOCK_HEIGHT", 1);
    assert_refuses(&host, &node, &["pruned", "block 1", "START_BLOCK_HEIGHT=2"]);

    host.set("START_BLOCK_HEIGHT", 2);
    host.sync(&node);
    assert_eq!(post_text(&host, post).unwrap(), "hello");
}

#[test]
fn blocks_that_were_pruned_while_the_host_was_stopped() {
    let (mut chain, _) = one_post();
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    host.stop();

    node.reorg(0, &chain.mine_empty(5));
    node.configure(|config| config.prune_height = Some(5));
    assert_refuses(&host, &node, &["pruned", "block 3", "unpruned node"]);
}

#[test]
fn an_expired_node() {
    let node = serve(&one_post().0);
    node.inject(Fault::Expired);
    assert_refuses(
        &Host::new(&node),
        &node,
        &["expired", "upgrade", "-expire=0"],
    );
}

#[test]
fn a_node_that_expires_under_a_running_host() {
    let node = serve(&one_post().0);
    let mut host = Host::synced(&node);
    node.inject(Fault::Expired);
    assert_mentions(host.wait_for_exit().error(), &["expired", "-expire=0"]);
}

#[test]
fn a_port_in_use() {
    let node = serve(&one_post().0);
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let host = Host::new(&node).with("PORT", port);
    assert_refuses(
        &host,
        &node,
        &[&format!("port {port} is already in use"), "PORT"],
    );
}

#[test]
fn a_second_host_on_the_same_folder() {
    let node = serve(&one_post().0);
    let host = Host::synced(&node);
    assert_refuses(&host, &node, &["another memo-host", "--data-dir"]);
    assert_eq!(host.run(&["status", "--json"]).json()["height"], 2);
}

#[test]
fn a_folder_of_a_newer_format() {
    let node = serve(&one_post().0);
    let mut host = Host::synced(&node);
    host.stop();

    let format = host.data_dir().join("FORMAT");
    assert_eq!(fs::read_to_string(&format).unwrap(), "1\n");
    fs::write(format, "99\n").unwrap();
    assert_refuses(&host, &node, &["format 99", "upgrade"]);
}

#[test]
fn a_file_in_place_of_the_folder() {
    let node = serve(&one_post().0);
    let host = Host::new(&node);
    fs::write(host.data_dir(), "").unwrap();
    assert_refuses(&host, &node, &["memo-data", "--data-dir"]);
}

#[test]
fn status_without_a_running_host() {
    let node = serve(&one_post().0);
    let mut host = Host::new(&node);
    assert_mentions(
        host.run(&["status"]).error(),
        &["memo-host run", "--data-dir"],
    );

    // A kill leaves the socket's file behind.
    host.sync(&node);
    host.kill();
    assert_mentions(
        host.run(&["status"]).error(),
        &["memo-host run", "--data-dir"],
    );
}
