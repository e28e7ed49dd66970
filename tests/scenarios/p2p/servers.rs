//! Spent outputs from Electrum servers.

use memo_testkit::{Account, ChainBuilder, ElectrumFault, Host, Signer, SimElectrum};

use super::{Network, wait_for_reason};
use crate::posting::assert_accepted;
use crate::support::POST;

/// Its last block has 450 posts, each of which spends an ordinary transaction of the block before.
fn with_many_parents() -> Network {
    let (mut chain, accounts) = (
        ChainBuilder::new(1),
        Vec::from_iter((100..550).map(Account::new)),
    );
    let coins = Vec::from_iter(accounts.iter().map(|account| {
        let txid = chain.tx(&Account::new(0)).pay(account, 50_000).send();
        chain.coin(txid, 0)
    }));
    chain.mine();
    for (account, coin) in accounts.iter().zip(coins) {
        chain.tx(account).spend(coin).memo(POST, &[b"hello"]).send();
    }
    chain.mine();
    Network::new(chain)
}

fn host_with(network: &Network, other: &SimElectrum) -> Host {
    let mut host = Host::of_peers(
        &[network.peer.address()],
        &[other.url(), network.server.url()].join(","),
    );
    host.start();
    host
}

#[test]
fn parents_are_asked_for_in_batches_spread_over_the_servers() {
    let network = with_many_parents();
    let other = SimElectrum::of(&network.node);
    network.assert_same_as_by_rpc(&mut host_with(&network, &other));
    let batches = [other.batches(), network.server.batches()];
    assert!(batches.iter().all(|it| it.contains(&100)), "{batches:?}");
    assert_eq!(
        (batches.concat().len(), batches.concat().iter().sum()),
        (5, 450)
    );
}

#[test]
fn a_server_that_lies_withholds_or_refuses_changes_nothing() {
    let network = with_many_parents();
    for fault in [
        ElectrumFault::Lies,
        ElectrumFault::Withholds,
        ElectrumFault::Overloaded,
    ] {
        let bad = SimElectrum::of(&network.node);
        bad.set_fault(Some(fault));
        network.assert_same_as_by_rpc(&mut host_with(&network, &bad));
        assert!(!bad.batches().is_empty());
    }
    network.server.set_fault(Some(ElectrumFault::BatchLimit(7)));
    network.assert_same_as_by_rpc(&mut network.synced());
}

#[test]
fn without_an_answer_the_block_waits_and_health_says_why() {
    let network = with_many_parents();
    network.server.set_down(true);
    let mut host = network.host();
    host.start();
    wait_for_reason(&mut host, "stuck", "no Electrum server answers");
    network.server.set_fault(Some(ElectrumFault::Lies));
    network.server.set_down(false);
    wait_for_reason(&mut host, "stuck", "no Electrum server has");
    assert_ne!(host.status()["height"], network.node.height());
    network.server.set_fault(None);
    network.assert_same_as_by_rpc(&mut host);
}

#[test]
fn in_a_long_catch_up_no_server_is_asked_for_a_parent_from_a_recent_block() {
    let mut chain = with_many_parents().chain;
    chain.mine_empty(1000);
    let network = Network::new(chain);
    network.assert_same_as_by_rpc(&mut network.synced());
    assert_eq!(network.server.batches(), [0; 0]);
}

#[test]
fn a_server_that_trickles_is_passed_over() {
    let network = with_many_parents();
    let other = SimElectrum::of(&network.node);
    other.set_fault(Some(ElectrumFault::Trickles));
    network.assert_same_as_by_rpc(&mut host_with(&network, &other));
}

#[test]
fn a_broadcast_goes_past_a_server_that_lags_or_has_lost_its_node() {
    for words in ["Missing inputs", "daemon error: Connection refused"] {
        let (mut chain, signer) = (ChainBuilder::new(1), Signer::new(1));
        let payment = chain
            .tx(&Account::new(0))
            .output(9000, &signer.script())
            .send();
        chain.mine();
        let (post, network) = (
            signer.post(chain.coin(payment, 0), "hello"),
            Network::new(chain),
        );
        let other = SimElectrum::of(&network.node);
        other.set_fault(Some(ElectrumFault::Answers(words)));
        // With a comma too many, as people write lists.
        let servers = format!("{}, {},", other.url(), network.server.url());
        let mut host = Host::of_peers(&[network.peer.address()], &servers).with("BROADCAST", true);
        host.sync(&network.node);
        assert_accepted(&host, &post, true);
    }
}

#[test]
fn a_wrong_server_is_named_before_a_block_needs_it() {
    let network = Network::new(ChainBuilder::new(1));
    network.server.set_down(true);
    let address = network.server.url().replace("tcp://", "");
    (network.synced()).wait_for_log(&format!("server {address} does not answer"));
}
