//! Coins from Electrum servers.

use memo_testkit::{ChainBuilder, Fault, Host, NodeConfig, SimElectrum};
use serde_json::json;

use super::{Funded, assert_accepted, assert_problem, coins, token};
use crate::support::assert_mentions;

/// With a token, and long enough to have a final block.
fn funded() -> Funded {
    let mut it = Funded::new(NodeConfig::default());
    it.pay(1000, Some(&token()));
    (0..12).for_each(|_| _ = it.node.mine(&mut it.chain));
    it
}

fn start(it: &mut Funded, servers: &[String]) {
    it.host.set("ELECTRUM", servers.join(", "));
    it.host.sync(&it.node);
}

fn assert_unavailable(it: &Funded, detail: &str) {
    let reply = it.host.get(&format!("/v1/coins/{}", it.signer.address()));
    assert_problem(&reply, 503, "unavailable", detail);
}

#[test]
fn a_server_that_lags_still_gives_the_change_of_a_broadcast() {
    let mut it = funded();
    let server = SimElectrum::tcp(it.chain.blocks());
    start(&mut it, &[server.url()]);
    assert_eq!(it.satoshis(), [1000, 1_000_000]);
    assert_accepted(
        &it.host,
        &it.signer.post(it.coin, "unknown to the server"),
        true,
    );
    assert_eq!(it.satoshis(), [1000, 999_500]);
    assert_eq!(it.node.calls("scantxoutset"), 0);
}

#[test]
fn it_alone_serves_coins_with_their_tokens_where_the_node_may_not_be_asked() {
    let mut it = funded();
    let server = SimElectrum::tls(it.chain.blocks());
    it.node.inject(Fault::Forbidden.only("gettxout"));
    it.host.unset("BROADCAST");
    start(&mut it, &[server.url()]);
    assert_eq!(
        it.host.status()["capabilities"],
        json!(["coins", "proofs", "graphql"])
    );
    let found = coins(&it.host, &it.signer);
    assert_eq!(
        (&found[0]["token"]["amount"], &found[1]["height"]),
        (&json!("9223372036854775807"), &json!(2))
    );
    let parent = it.chain.transaction(it.coin.outpoint.txid);
    assert_eq!(
        it.host.json(&format!("/v1/raw/{}", parent.txid()))["hex"],
        parent.hex()
    );
    assert_eq!(
        it.host.get(&format!("/v1/raw/{}", token().category)).status,
        404
    );
}

#[test]
fn a_server_that_knows_no_tokens_gives_the_plain_coins() {
    let mut it = funded();
    let server = SimElectrum::tcp(it.chain.blocks()).without_tokens();
    start(&mut it, &[server.url()]);
    assert_eq!([it.satoshis(), it.satoshis()], [[1_000_000]; 2]);
}

#[test]
fn it_fails_over_and_reconnects() {
    let mut it = funded();
    let servers = [
        SimElectrum::tcp(it.chain.blocks()),
        SimElectrum::tls(it.chain.blocks()),
    ];
    start(&mut it, &servers.each_ref().map(SimElectrum::url));
    for down in [[false, true], [true, false], [false, false], [false, true]] {
        servers
            .iter()
            .zip(down)
            .for_each(|(server, is_down)| server.set_down(is_down));
        assert_eq!(it.satoshis(), [1000, 1_000_000]);
    }
    servers[0].set_down(true);
    assert_unavailable(&it, "no Electrum server answers");
    servers[1].set_down(false);
    assert_eq!(it.satoshis(), [1000, 1_000_000]);
}

#[test]
fn a_server_of_another_chain_or_with_another_certificate_is_not_believed() {
    let mut other = ChainBuilder::new(9);
    other.mine_empty(20);
    let blocks = funded().chain.blocks().to_vec();
    let pinned = SimElectrum::tls(&blocks).url();
    let (unpinned, pin) = pinned.split_once("?sha256=").unwrap();
    for (server, detail) in [
        (SimElectrum::tcp(other.blocks()).url(), "another chain"),
        (SimElectrum::tcp(&blocks[..2]).url(), "does not give block"),
        (unpinned.into(), "?sha256=FINGERPRINT"),
        (format!("{unpinned}?sha256={}", "00".repeat(32)), pin),
    ] {
        let mut it = funded();
        start(&mut it, &[server]);
        assert_unavailable(&it, detail);
    }
}

#[test]
fn a_misspelt_server_is_refused_at_start() {
    for server in [
        "127.0.0.1:50001",
        "http://127.0.0.1:50001",
        "tcp://127.0.0.1",
    ] {
        let outcome = Host::offline().with("ELECTRUM", server).run(&["status"]);
        assert!(!outcome.status.success());
        assert_mentions(&outcome.stderr, &["ELECTRUM", "tcp://HOST:PORT"]);
    }
}
