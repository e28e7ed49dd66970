//! A real node and a real Electrum server. `BITCOIND` and `ELECTRUMX` name them.

use memo_testkit::{Account, ChainBuilder, GraphSocket, Host, RealElectrum, RealNode};
use serde_json::json;

use super::addresses::assert_spends;
use super::chain::{assert_blocks, assert_transactions, mixed};
use super::{address, people};
use crate::support::serve;

#[test]
fn blocks_histories_and_payments_are_those_of_the_chain() {
    if RealElectrum::is_missing() {
        return;
    }
    let (mut chain, payer) = (ChainBuilder::with_mined_money(1), Account::signing(20));
    // The node checks the signatures of the last block.
    chain.tx(&payer).send();
    let mut chain = mixed(chain);
    let (real, accounts) = (RealNode::holding(&chain, &["-txindex"]), people::<2>());
    let (bare, server) = (RealNode::holding(&chain, &[]), RealElectrum::beside(&real));
    let mut hosts = [
        real.host()
            .with("ELECTRUM", server.url())
            .with("START_BLOCK_HEIGHT", chain.height() - 1),
        Host::of_peers(&[real.peer_address()], &server.url()),
        bare.host().with("ELECTRUM", server.url()),
    ];
    for host in &mut hosts {
        host.sync(&serve(&chain));
        assert_transactions(host, &chain);
        assert_blocks(host, &chain);
        assert_spends(host, &chain, &accounts);
    }
    let mut alone = bare.host();
    alone.sync(&serve(&chain));
    assert_blocks(&alone, &chain);

    let mut socket = GraphSocket::older(&hosts[0]);
    socket.subscribe(&format!(
        r#"subscription {{ address(address: "{}") {{ hash status }} }}"#,
        address(accounts[1])
    ));
    hosts[0].wait_for("the subscriber", |it| {
        (it.status()["subscribers"] == 1).then_some(())
    });
    let hash = chain.tx(&payer).pay(&accounts[1], 600).send();
    real.submit(&chain.mine());
    let mut message = socket.next_data();
    // The server may have the block before the host has.
    if message["address"]["status"] == "PENDING" {
        message = socket.next_data();
    }
    assert_eq!(
        message["address"],
        json!({ "hash": hash, "status": "CONFIRMED" })
    );
}
