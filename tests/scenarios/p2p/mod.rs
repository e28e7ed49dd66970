//! Following the network itself: peers for blocks, and Electrum servers for what they spend.

mod backfill;
mod bad_peers;
mod following;
mod pending;
mod real;
mod servers;
mod settings;

use memo_testkit::{ChainBuilder, Host, SimElectrum, SimNode, SimPeer};

use crate::support::{digest, serve};

/// A node with a P2P port and an Electrum server.
struct Network {
    chain: ChainBuilder,
    node: SimNode,
    peer: SimPeer,
    server: SimElectrum,
}

impl Network {
    fn new(chain: ChainBuilder) -> Self {
        let node = serve(&chain);
        Self {
            peer: SimPeer::of(&node),
            server: SimElectrum::of(&node),
            node,
            chain,
        }
    }

    fn host(&self) -> Host {
        self.host_of(&[&self.peer])
    }

    fn host_of(&self, peers: &[&SimPeer]) -> Host {
        Host::of_peers(
            &Vec::from_iter(peers.iter().map(|it| it.address())),
            &self.server.url(),
        )
    }

    fn synced(&self) -> Host {
        let mut host = self.host();
        host.sync(&self.node);
        host
    }

    #[track_caller]
    fn assert_same_as_by_rpc(&self, host: &mut Host) {
        host.wait_for_tip(&self.node);
        assert_eq!(digest(host), digest(&Host::synced(&self.node)));
        assert_eq!(host.status()["unverifiedTransactions"], 0);
    }
}

#[track_caller]
fn wait_until(host: &mut Host, goal: &str, holds: impl Fn(&Host) -> bool) {
    host.wait_for(goal, |host| holds(host).then_some(()));
}

/// Until `/health` has this `status` and its reason has `text`.
#[track_caller]
fn wait_for_reason(host: &mut Host, status: &str, text: &str) {
    wait_until(host, &format!("{status} because of {text:?}"), |host| {
        let report = host.get("/health").json();
        report["status"] == status && report["reason"].as_str().unwrap().contains(text)
    });
}
