//! The mempool and posting, with no node to ask.

use memo_testkit::{Account, ChainBuilder, Coin, ElectrumFault, Signer, SimPeer};

use super::{Network, wait_until};
use crate::posting::{assert_accepted, assert_problem, broadcast, satoshis};
use crate::support::{POST, alice, one_post, serve};

#[test]
fn a_post_shows_only_while_a_server_has_it_too() {
    let mut network = Network::new(one_post().0);
    let liar = serve(&network.chain);
    let lying_peer = SimPeer::of(&liar);
    let [early, invented, late] = [0, 1, 2].map(|it| {
        let txid = network.chain.memo(&Account::new(it), POST, &[b"pending"]);
        network.chain.transaction(txid)
    });
    network.node.add_to_mempool(&early);
    liar.add_to_mempool(&invented);
    let mut host = network.host_of(&[&network.peer, &lying_peer]);
    host.sync(&network.node);
    wait_until(&mut host, "the liar's turn", |_| {
        lying_peer.count("getdata") > 0
    });
    network.node.add_to_mempool(&late);
    host.wait_for_mempool(&network.node);
    assert_eq!(
        host.json(&format!("/v1/posts/{}", late.txid()))["verified"],
        true
    );

    network.node.remove_from_mempool(early.txid());
    host.wait_for_mempool(&network.node);
    network.server.set_down(true);
    wait_until(&mut host, "the reason", |host| {
        host.status()["mempool"]["reason"]
            .to_string()
            .contains("no Electrum server")
    });
    assert_eq!(host.get("/health").status, 200);
    network.server.set_down(false);
    network.node.add_to_mempool(&invented);
    host.wait_for_mempool(&network.node);
}

#[test]
fn a_block_displaces_a_rival_and_its_child() {
    let mut network = Network::new(one_post().0);
    let mut host = network.synced();
    let [parent, child] = [b"a", b"b"].map(|it| network.chain.memo(&alice(), POST, &[it]));
    [parent, child]
        .iter()
        .for_each(|&it| network.node.add_to_mempool(&network.chain.transaction(it)));
    host.wait_for_mempool(&network.node);
    network.chain.double_spend(&alice(), parent).send();
    network.node.connect(&network.chain.mine());
    host.wait_for_mempool(&network.node);
    assert_eq!(host.get(&format!("/v1/posts/{child}")).status, 404);
}

#[test]
fn broadcast_and_coins_work() {
    let (mut chain, signer) = (ChainBuilder::new(1), Signer::new(1));
    let payment = chain
        .tx(&alice())
        .output(1_000_000, &signer.script())
        .send();
    let coin = Coin::of(&chain.transaction(payment), 0);
    chain.mine();
    let mut network = Network::new(chain);
    let mut host = network.host().with("BROADCAST", true);
    host.sync(&network.node);
    assert_eq!(satoshis(&host, &signer), [1_000_000]);
    assert_eq!(
        host.json(&format!("/v1/coins/{}", signer.address()))["feeRate"],
        1.0
    );

    let (post, rival) = (signer.post(coin, "by peers"), signer.post(coin, "rival"));
    network.server.set_fault(Some(ElectrumFault::Overloaded));
    assert_problem(&broadcast(&host, &post), 503, "unavailable", "excessive");
    network.server.set_fault(None);
    assert_accepted(&host, &post, true);
    assert_accepted(&host, &post, true);
    assert_eq!(satoshis(&host, &signer), [999_500]);
    assert_problem(
        &broadcast(&host, &rival),
        422,
        "rejected",
        "txn-mempool-conflict",
    );
    network.node.mine(&mut network.chain);
    assert_accepted(&host, &post, true);
    assert_problem(&broadcast(&host, &rival), 422, "rejected", "Missing inputs");
}
