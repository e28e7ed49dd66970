//! Newest first.

use memo_testkit::{Activity, ChainBuilder, Fault, Host, PeerFault, SimPeer, Txid};
use serde_json::json;

use super::{Network, wait_until};
use crate::support::{digest, mine_post, post_text, serve};

const WEEK: u32 = 1008;

/// With its first post, which is far older than a week.
pub fn long_chain(mut chain: ChainBuilder) -> (ChainBuilder, Txid) {
    let old = mine_post(&mut chain, "old");
    chain.random_activity(Activity {
        transactions: 8000,
        per_block: 2,
        memo_share: 0.3,
        accounts: 16,
    });
    (chain, old)
}

pub fn wait_for_history(host: &mut Host, start: u32) {
    wait_until(host, "all history", |host| {
        let status = host.status();
        status["backfill"].is_null() && status["startHeight"] == start && status["status"] == "ok"
    });
}

/// Kills it each time that the backfill passes another 500 blocks, and returns how often that was.
pub fn kill_on_the_way(host: &mut Host) -> u64 {
    let mut kills = 0;
    loop {
        let backfill = host.wait_for("progress", |host| {
            let status = host.status();
            let has_moved = status["backfill"].is_null()
                || status["backfill"]["height"].as_u64() > Some(500 * kills);
            (!status["height"].is_null() && has_moved).then(|| status["backfill"].clone())
        });
        if backfill.is_null() {
            return kills;
        }
        host.kill();
        host.start();
        kills += 1;
    }
}

#[test]
fn the_last_week_is_served_and_followed_while_history_is_out_of_reach() {
    let (chain, old) = long_chain(ChainBuilder::new(1));
    let (first, mut network) = (chain.height() - WEEK, Network::new(chain));
    network.peer.set_fault(Some(PeerFault::StallsBelow(first)));
    let mut host = network
        .host()
        .with("PUBLIC", true)
        .with("START_BLOCK_HEIGHT", 1);
    host.sync(&network.node);
    let status = host.wait_for_health("ok").json();
    assert_eq!(
        (&status["startHeight"], &status["backfill"]),
        (
            &json!(first),
            &json!({ "from": 1, "to": first - 1, "height": 1 })
        )
    );
    let new = mine_post(&mut network.chain, "new");
    network.node.connect(network.chain.tip());
    host.wait_for_tip(&network.node);
    assert_eq!(
        [post_text(&host, old), post_text(&host, new)],
        [None, Some("new".into())]
    );
    assert!(
        host.run(&["status"])
            .text()
            .contains(&format!("at 1 of 1 to {}", first - 1))
    );

    network.peer.set_fault(None);
    host.restart();
    wait_for_history(&mut host, 1);
    assert!(!host.log().contains("START_BLOCK_HEIGHT"));
    let mut by_rpc = Host::new(&network.node).with("START_BLOCK_HEIGHT", 1);
    by_rpc.sync(&network.node);
    assert_eq!(digest(&host), digest(&by_rpc));
}

#[test]
fn kills_on_the_way_change_nothing() {
    let network = Network::new(long_chain(ChainBuilder::new(1)).0);
    let mut host = network.host().with("BACKFILL", true);
    host.start();
    assert!(kill_on_the_way(&mut host) > 0);
    wait_for_history(&mut host, 0);
    network.assert_same_as_by_rpc(&mut host);
}

#[test]
fn it_works_with_a_node_through_a_reorg_below_the_served_blocks() {
    let mut chain = ChainBuilder::new(1);
    chain.mine_empty(500);
    let (mut rival, chain) = (chain.fork(), long_chain(chain).0);
    rival.mine_empty(chain.height() as usize);
    mine_post(&mut rival, "on the rival");
    let (depth, network) = (chain.height() - 501, Network::new(chain));
    let mut host = Host::new(&network.node).with("BACKFILL", true);
    host.start();
    wait_until(&mut host, "the backfill", |host| {
        host.status()["backfill"]["height"].as_u64() > Some(0)
    });
    network.node.inject(Fault::Hang.only("getblock"));
    network.node.reorg(depth, &rival.blocks()[502..]);
    network.node.clear_faults();
    host.wait_for_tip(&network.node);
    wait_for_history(&mut host, 0);
    network.assert_same_as_by_rpc(&mut host);
}

#[test]
fn it_is_off_unless_asked_for_and_a_short_chain_needs_none() {
    let network = Network::new(long_chain(ChainBuilder::new(1)).0);
    let mut recent = network
        .host()
        .with("BACKFILL", true)
        .with("START_BLOCK_HEIGHT", network.node.height() - 5);
    recent.sync(&network.node);
    let mut declined = network.host().with("PUBLIC", true).with("BACKFILL", false);
    declined.sync(&network.node);
    for host in [network.synced(), declined, recent] {
        assert!(host.status()["backfill"].is_null() && !host.log().contains("rescan"));
    }
}

#[test]
fn a_stale_peer_that_answers_first_does_not_choose_the_start() {
    let mut chain = ChainBuilder::new(1);
    chain.mine_empty(1100);
    let stale = serve(&chain);
    chain.mine_empty(1500);
    let (network, stale) = (Network::new(chain), SimPeer::of(&stale));
    network.peer.set_down(true);
    network.peer.set_fault(Some(PeerFault::StallsBelow(2000)));
    stale.set_fault(Some(PeerFault::StallsBelow(u32::MAX)));
    let mut host = network
        .host_of(&[&stale, &network.peer])
        .with("BACKFILL", true);
    host.start();
    wait_until(&mut host, "the stale peer", |host| {
        host.status()["peers"] == 1
    });
    network.peer.set_down(false);
    let start = host.wait_for("a start", |host| host.status()["startHeight"].as_u64());
    assert_eq!(start, u64::from(network.chain.height() - WEEK));
}
