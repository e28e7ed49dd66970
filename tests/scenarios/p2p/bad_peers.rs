//! Each kind of peer that fails is dropped, and an honest one does its work.

use std::time::Duration;
use std::{fs, thread};

use memo_testkit::bitcoin::CompactTarget;
use memo_testkit::bitcoin::block::Header;
use memo_testkit::bitcoin::hashes::Hash;
use memo_testkit::{Block, BlockHash, ChainBuilder, Host, NodeConfig, PeerFault, SimNode, SimPeer};

use super::{Network, wait_until};
use crate::support::{busy_chain, mine_post, one_post, serve};

/// The honest peer comes only once the bad one has had its turn, which `has_acted` tells.
fn outlast(network: &Network, bad: &SimPeer, has_acted: impl Fn(&Host) -> bool) -> Host {
    network.peer.set_down(true);
    let mut host = network.host_of(&[bad, &network.peer]);
    host.start();
    wait_until(&mut host, "the bad peer's turn", has_acted);
    network.peer.set_down(false);
    network.assert_same_as_by_rpc(&mut host);
    wait_until(&mut host, "its end", |_| bad.count("disconnection") > 0);
    host
}

#[test]
fn one_that_breaks_the_protocol_or_a_block_is_named_with_its_fault() {
    let network = Network::new(busy_chain().0);
    for (fault, reason) in [
        (PeerFault::Mute, "does not answer as a regtest peer"),
        (PeerFault::OtherNetwork, "not a regtest peer: check NETWORK"),
        (PeerFault::BadChecksum, "fails its checksum"),
        (PeerFault::OversizedMessage, "is oversized"),
        (PeerFault::OversizedBlocks, "raise MAX_BLOCK_MB"),
        (PeerFault::DamagedBlocks, "does not match its merkle root"),
    ] {
        let bad = SimPeer::of(&network.node).with(fault);
        outlast(&network, &bad, |host| {
            host.status()["reason"].to_string().contains(reason) || host.log().contains(reason)
        });
    }
}

#[test]
fn one_that_stalls_or_drips_loses_its_blocks_to_another() {
    let network = Network::new(busy_chain().0);
    for fault in [PeerFault::StallsBelow(u32::MAX), PeerFault::Drips] {
        let bad = SimPeer::of(&network.node).with(fault);
        outlast(&network, &bad, |_| bad.count("getdata") > 0).wait_for_log("too slow");
    }
}

/// A longer chain, whose first new header is changed and then mined again, or made to miss its target.
fn forged(chain: &ChainBuilder, has_work: bool, change: impl Fn(&mut Header)) -> SimNode {
    let mut blocks = chain.blocks().to_vec();
    for (index, block) in chain.clone().mine_empty(3).iter().enumerate() {
        let mut header = Header {
            prev_blockhash: blocks.last().unwrap().hash(),
            ..*block.header()
        };
        if index == 0 {
            change(&mut header);
        }
        while header.target().is_met_by(header.block_hash()) != (has_work || index > 0) {
            header.nonce += 1;
        }
        blocks.push(Block::new(header, block.txs()));
    }
    SimNode::start(NodeConfig::default(), &blocks)
}

#[test]
fn a_bad_header_is_refused_however_long_its_chain() {
    let network = Network::new(busy_chain().0);
    let (chain, blocks) = (&network.chain, network.chain.blocks());
    let median = blocks[blocks.len() - 6].header().time;
    let elsewhere = Header {
        prev_blockhash: BlockHash::all_zeros(),
        nonce: 99,
        ..*blocks[0].header()
    };
    let other_genesis = ChainBuilder::on_top_of(vec![Block::new(elsewhere, blocks[0].txs())], 1);
    for (node, reason) in [
        (forged(chain, false, |_| ()), "lacks its proof of work"),
        (
            forged(chain, true, |it| {
                it.bits = CompactTarget::from_consensus(0x2000_ffff)
            }),
            "wrong difficulty",
        ),
        (
            forged(chain, true, |it| it.time = median),
            "no later than the median",
        ),
        (
            forged(chain, true, |it| it.time = u32::MAX),
            "two hours ahead",
        ),
        (serve(&other_genesis), "on another chain"),
    ] {
        let bad = SimPeer::of(&node);
        outlast(&network, &bad, |host| host.log().contains(reason));
        assert_eq!(bad.count("getdata"), 0, "{reason}");
    }
}

#[test]
fn headers_whose_blocks_never_come_whole_do_not_hold_the_chain() {
    let mut network = Network::new(one_post().0);
    let mut phantom = network.chain.fork();
    phantom.mine_empty(50);
    let node = serve(&phantom);
    let bad = SimPeer::of(&node).with(PeerFault::DamagedBlocks);
    let mut host = outlast(&network, &bad, |host| host.log().contains("damaged block"));
    mine_post(&mut network.chain, "goes on");
    network.node.connect(network.chain.tip());
    network.assert_same_as_by_rpc(&mut host);
}

#[test]
fn a_flood_of_transactions_shows_nothing_and_takes_bounded_memory() {
    let mut network = Network::new(one_post().0);
    let bad = SimPeer::of(&network.node).with(PeerFault::Floods);
    let mut host = network.host_of(&[&bad, &network.peer]);
    host.sync(&network.node);
    host.wait_for_mempool(&network.node);
    let (before, floods) = (host.peak_memory(), bad.count("flood"));
    wait_until(&mut host, "400 MB of them", |_| {
        bad.count("flood") > floods + 200
    });
    let real = network
        .chain
        .memo(&crate::support::alice(), crate::support::POST, &[b"real"]);
    network
        .node
        .add_to_mempool(&network.chain.transaction(real));
    host.wait_for_mempool(&network.node);
    match host.peak_memory().zip(before) {
        Some((peak, before)) => assert!(peak < before + 100_000_000, "{before} to {peak}"),
        None => memo_testkit::skip("only Linux tells a process's peak memory"),
    }
}

#[test]
fn a_stranger_is_forgotten_for_bad_data_and_not_for_being_late() {
    let network = Network::new(busy_chain().0);
    let [late, lying] = [PeerFault::StallsBelow(u32::MAX), PeerFault::DamagedBlocks]
        .map(|it| SimPeer::of(&network.node).with(it));
    network.peer.set_down(true);
    let mut host = network.host().with("PUBLIC", true);
    let book = host.data_dir().join("peers");
    let line = |peer: &SimPeer| format!("{}\n", peer.address());
    fs::create_dir(host.data_dir()).unwrap();
    fs::write(&book, line(&late) + &line(&lying)).unwrap();
    host.start();
    wait_until(&mut host, "their turns", |_| {
        late.count("getdata") > 0 && lying.count("disconnection") > 0
    });
    network.peer.set_down(false);
    wait_until(&mut host, "the late one's end", |_| {
        late.count("disconnection") > 0
    });
    // The book is saved each second.
    thread::sleep(Duration::from_millis(1500));
    assert_eq!(fs::read_to_string(book).unwrap(), line(&late));
}
