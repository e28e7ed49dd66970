//! Settings, and how peers are found.

use std::net::TcpListener;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::{io, thread};

use memo_health::Shutdown;
use memo_source::{Electrum, PeerSettings, Peers, Source};
use memo_testkit::{Host, SimPeer};

use super::{Network, wait_for_reason, wait_until};
use crate::support::{assert_mentions, one_post};

#[test]
fn a_wrong_setting_names_its_remedy() {
    let (peer, server) = (("PEER", "127.0.0.1:1"), ("ELECTRUM", "tcp://127.0.0.1:1"));
    let (public, regtest) = (("PUBLIC", "true"), ("NETWORK", "regtest"));
    for (settings, remedy) in [
        (&[peer][..], "set ELECTRUM"),
        (
            &[peer, server, ("NETWORK", "bitcoin")],
            "write mainnet, chipnet",
        ),
        (&[("PEER", "tcp://127.0.0.1:1"), server], "HOST:PORT"),
        (&[("PEER", "127.0.0.1:99999"), server], "HOST:PORT"),
        (&[public, regtest, server], "set PEER"),
        (&[public, regtest, peer], "set ELECTRUM"),
    ] {
        let host = settings
            .iter()
            .fold(Host::offline().with("PORT", 0), |host, (name, value)| {
                host.with(name, value)
            });
        let outcome = host.run(&["run"]);
        assert!(!outcome.status.success());
        assert_mentions(&outcome.stderr, &[remedy]);
    }
}

#[test]
fn the_network_is_mainnet_unless_set_and_is_not_read_without_peers() {
    let network = Network::new(one_post().0);
    let mut host = network.host();
    host.unset("NETWORK");
    host.start();
    wait_for_reason(
        &mut host,
        "nodeUnreachable",
        "as a mainnet peer: check NETWORK",
    );
    host.stop();
    host.set("NETWORK", " RegTest ");
    host.set(
        "PEER",
        format!(
            " {0}, localhost:{1} ",
            network.peer.address(),
            network.peer.address().port()
        ),
    );
    host.sync(&network.node);
    host.stop();
    host.unset("NETWORK");
    assert_mentions(&host.run(&["run"]).stderr, &["set NETWORK=regtest"]);
    Host::new(&network.node)
        .with("NETWORK", "another program's")
        .sync(&network.node);
}

#[test]
fn an_address_from_a_peer_is_not_dialled_unless_it_is_routable() {
    let (network, trap) = (
        Network::new(one_post().0),
        TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    network.peer.tell_of(trap.local_addr().unwrap());
    let mut host = network.host();
    host.start_with(&["--public"]);
    wait_until(&mut host, "some polls", |_| {
        network.peer.count("getaddr") > 0 && network.peer.count("getheaders") > 2
    });
    trap.set_nonblocking(true).unwrap();
    assert_eq!(trap.accept().unwrap_err().kind(), io::ErrorKind::WouldBlock);
}

/// Runs the source alone, with a resolver that knows only `answers`. Returns the names that it was asked for.
fn find_peers(
    network: &Network,
    folder: &Path,
    answers: &[&SimPeer],
    is_done: impl Fn(&Peers) -> bool,
) -> Vec<String> {
    let (asked, shutdown) = (Arc::<Mutex<Vec<String>>>::default(), Shutdown::default());
    let (names, addresses) = (
        asked.clone(),
        Vec::from_iter(answers.iter().map(|it| it.address())),
    );
    let resolver = move |name: &str| {
        names.lock().unwrap().push(name.into());
        match name.starts_with("good.") {
            true => Ok(addresses.clone()),
            false => Err(io::Error::other("no such name")),
        }
    };
    let settings = PeerSettings {
        network: memo_source::Network::named("regtest").unwrap(),
        named: Vec::new(),
        is_public: true,
        seeds: vec!["dead.seed.test".into(), "good.seed.test".into()],
        resolver: Box::new(resolver),
        block_limit: 1 << 20,
        folder: folder.into(),
    };
    let electrum = Electrum::new(vec![network.server.url().parse().unwrap()]);
    let peers = Peers::new(settings, Arc::new(electrum), shutdown.clone());
    let is_done = thread::scope(|scope| {
        scope.spawn(|| peers.listen(&mut drop));
        let is_done = (0..6000)
            .any(|_| !shutdown.sleep(std::time::Duration::from_millis(10)) || is_done(&peers));
        shutdown.request();
        is_done
    });
    assert!(is_done, "{:?}", peers.failing_for(Default::default()));
    let mut asked = asked.lock().unwrap().clone();
    asked.sort();
    asked
}

#[test]
fn peers_are_found_by_dns_seeds_and_remembered() {
    let (network, folder) = (Network::new(one_post().0), tempfile::tempdir().unwrap());
    let (second, down) = (SimPeer::of(&network.node), SimPeer::of(&network.node));
    down.set_down(true);
    let remembered = || {
        std::fs::read_to_string(folder.path().join("peers"))
            .unwrap_or_default()
            .lines()
            .count()
    };
    let asked = find_peers(
        &network,
        folder.path(),
        &[&down, &network.peer, &second],
        |_| remembered() == 2,
    );
    assert_eq!(asked, ["dead.seed.test:18444", "good.seed.test:18444"]);
    find_peers(&network, folder.path(), &[], |it| {
        it.peers() == Some(2) && it.tip().unwrap().hash == network.node.tip()
    });
    find_peers(&network, tempfile::tempdir().unwrap().path(), &[], |it| {
        it.failing_for(Default::default())
            .is_some_and(|it| it.contains("the DNS seed dead.seed.test: no such name"))
    });
}
