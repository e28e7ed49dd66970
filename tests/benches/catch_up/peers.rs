//! Following peers: beside only downloading their blocks, with one that stalls, and with large blocks.

use std::io::{self, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use memo_testkit::bitcoin::consensus::serialize;
use memo_testkit::bitcoin::p2p::ServiceFlags;
use memo_testkit::bitcoin::p2p::message_blockdata::Inventory;
use memo_testkit::{
    Activity, Block, ChainBuilder, Host, NodeConfig, PeerFault, RealElectrum, RealNode,
    SimElectrum, SimNode, SimPeer, p2p,
};

use super::{BLOCK_TRANSACTIONS, Course, REAL_TARGET, RUNS};
use crate::sized;
use crate::table::{Table, Target};

pub fn real(table: &mut Table) {
    if RealElectrum::is_missing() {
        return;
    }
    let course = Course::new(sized(1_000_000), BLOCK_TRANSACTIONS, 0.02);
    let mut node = RealNode::holding(&course.chain, &["-txindex"]);
    for (flags, set_up) in [
        (&[][..], "regtest node"),
        (&["-checkblockreads=0"], "reading as on mainnet"),
    ] {
        node.stop();
        node.resume_with(flags);
        let server = RealElectrum::beside(&node);
        let rate = |took: Duration| course.transactions as f64 / took.as_secs_f64();
        let runs = (0..RUNS).map(|_| {
            let mut host = Host::of_peers(&[node.peer_address()], &server.url());
            (
                rate(course.catch_up(&mut host)),
                rate(download(node.peer_address(), course.chain.blocks()).unwrap()),
            )
        });
        let (caught_up, downloaded): (Vec<_>, Vec<_>) = runs.unzip();
        (table.add(
            format!("Catch-up by P2P, 2% Memo, {set_up}"),
            "tx/s",
            caught_up,
        ))
        .beside("Only downloading", downloaded)
        .target(REAL_TARGET);
    }
}

pub fn simulated(table: &mut Table) {
    newest_first(table);
    stalling(table);
    large_blocks(table);
}

fn newest_first(table: &mut Table) {
    let course = Course::new(100_000, 1, 0.5);
    let node = SimNode::start(NodeConfig::default(), course.chain.blocks());
    let (peer, server) = (SimPeer::of(&node), SimElectrum::of(&node));
    let runs = (0..RUNS).map(|_| {
        let (mut host, started) = (
            Host::of_peers(&[peer.address()], &server.url()).with("BACKFILL", true),
            Instant::now(),
        );
        host.sync(&node);
        assert!(host.json("/v1/posts")["items"][0]["height"].as_u64() > Some(100_000));
        started.elapsed().as_secs_f64()
    });
    table
        .add("New folder to the newest posts, 100,000 blocks", "s", runs)
        .target(Target::AtMost(60.0));
}

fn stalling(table: &mut Table) {
    let course = Course::new(1_000_000, BLOCK_TRANSACTIONS, 0.02);
    let node = SimNode::start(NodeConfig::default(), course.chain.blocks());
    let (peers, server) = ([(); 4].map(|()| SimPeer::of(&node)), SimElectrum::of(&node));
    peers[0].set_fault(Some(PeerFault::StallsBelow(u32::MAX)));
    let time = |peers: &[SimPeer]| {
        let addresses = Vec::from_iter(peers.iter().map(SimPeer::address));
        course
            .catch_up(&mut Host::of_peers(&addresses, &server.url()))
            .as_secs_f64()
    };
    let (stalled, good): (Vec<_>, Vec<_>) =
        (0..RUNS).map(|_| (time(&peers), time(&peers[1..]))).unzip();
    assert!(peers[0].count("getdata") >= RUNS);
    table
        .add("Catch-up while one of four peers stalls", "s", stalled)
        .beside("Three good peers", good)
        .target(Target::RatioAtMost(1.2));
}

/// Small blocks come first, so that a whole batch of large ones is asked for at once.
fn large_blocks(table: &mut Table) {
    let mut chain = ChainBuilder::new(1);
    chain.mine_empty(500);
    for _ in 0..12 {
        chain.random_activity(Activity {
            transactions: 120_000,
            per_block: 120_000,
            memo_share: 0.02,
            accounts: 3000,
        });
    }
    let largest = chain
        .blocks()
        .iter()
        .map(|it| it.bytes().len())
        .max()
        .unwrap();
    let node = SimNode::start(NodeConfig::default(), chain.blocks());
    let (peers, server) = ([(); 4].map(|()| SimPeer::of(&node)), SimElectrum::of(&node));
    let mut host = Host::of_peers(&peers.each_ref().map(SimPeer::address), &server.url());
    host.sync(&node);
    let name = format!(
        "Peak memory by P2P, 12 blocks of {} MB",
        largest / 1_000_000
    );
    table
        .add(
            name,
            "MB",
            [host.peak_memory().expect("Linux's /proc") as f64 / 1e6],
        )
        .target(Target::AtMost(400.0));
}

/// The baseline: asks for every block by its known hash, and throws it away unparsed.
fn download(peer: SocketAddr, blocks: &[Block]) -> io::Result<Duration> {
    let (started, mut socket) = (Instant::now(), TcpStream::connect(peer)?);
    let mut reader = BufReader::with_capacity(1 << 16, socket.try_clone()?);
    let mut skip_to = |wanted: &str| loop {
        let (command, length) = p2p::read_head(&mut reader)?;
        io::copy(&mut (&mut reader).take(length as u64), &mut io::sink())?;
        if command == wanted {
            return io::Result::Ok(());
        }
    };
    socket.write_all(&p2p::frame(
        "version",
        &serialize(&p2p::version(ServiceFlags::NONE)),
    ))?;
    skip_to("verack")?;
    let items = Vec::from_iter(blocks.iter().map(|it| Inventory::Block(it.hash())));
    socket.write_all(
        &[
            p2p::frame("verack", &[]),
            p2p::frame("getdata", &serialize(&items)),
        ]
        .concat(),
    )?;
    blocks.iter().try_for_each(|_| skip_to("block"))?;
    Ok(started.elapsed())
}
