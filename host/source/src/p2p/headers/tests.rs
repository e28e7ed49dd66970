//! Checkpoints, which regtest lacks.

use memo_testkit::{Block, ChainBuilder};

use super::*;

fn id(chain: &ChainBuilder, height: u32) -> BlockId {
    BlockId {
        height,
        hash: chain.blocks()[height as usize].hash(),
    }
}

/// A chain, a longer rival that splits off at 1,000, and headers with checkpoints on the first.
fn set_up() -> (ChainBuilder, ChainBuilder, Headers) {
    let mut chain = ChainBuilder::new(1);
    chain.mine_empty(999);
    let mut rival = chain.fork();
    chain.mine_empty(8000);
    rival.mine_empty(9000);
    let network = Network::regtest_with(&[0, 500, 5000, 6000].map(|height| id(&chain, height)));
    (chain, rival, Headers::new(network))
}

/// Answers as a node would, until nothing is due. Returns how many headers that took.
fn converse(headers: &mut Headers, peer: PeerId, blocks: &[Block]) -> Result<usize, String> {
    let mut sent = 0;
    while let Some(locator) = headers.request(peer)? {
        let fork = locator
            .iter()
            .find_map(|&hash| blocks.iter().position(|it| it.hash() == hash));
        let reply = blocks
            .iter()
            .skip(fork.unwrap_or(0) + 1)
            .take(HEADERS_PER_MESSAGE);
        let reply = Vec::from_iter(reply.map(|it| *it.header()));
        sent += reply.len();
        headers.receive(peer, &reply)?;
    }
    Ok(sent)
}

fn meet(headers: &mut Headers, peer: PeerId, blocks: &[Block]) -> Result<usize, String> {
    headers.join(peer, false);
    converse(headers, peer, blocks).inspect_err(|_| headers.leave(peer))
}

#[test]
fn old_headers_come_only_when_wanted_and_outlast_a_restart() {
    let (chain, _, mut headers) = set_up();
    assert!(meet(&mut headers, 1, chain.blocks()).unwrap() < 4010);
    assert_eq!(headers.tip(), Some(id(&chain, 9000)));
    assert_eq!(
        [headers.hash(500), headers.hash(700)],
        [Some(Some(id(&chain, 500).hash)), None]
    );
    converse(&mut headers, 1, chain.blocks()).unwrap();

    let (folder, network) = (tempfile::tempdir().unwrap(), headers.network);
    let mut file = file::HeaderFile::new(folder.path().join("headers"));
    file.save_if_due(&headers.into());
    assert!(file.load(Network::named("mainnet").unwrap()).is_none());
    let mut headers = file.load(network).unwrap();
    assert_eq!(meet(&mut headers, 2, chain.blocks()), Ok(1));
    assert!((500..=9000).all(|it| headers.hash(it) == Some(Some(id(&chain, it).hash))));
    assert_eq!(headers.hash(499), None);
}

#[test]
fn a_chain_without_the_checkpoints_is_refused_whatever_its_work() {
    let (chain, rival, mut headers) = set_up();
    let mut late = ChainBuilder::on_top_of(chain.blocks()[..5500].to_vec(), 2);
    late.mine_empty(5000);
    for has_honest_peer in [false, true] {
        assert_eq!(
            meet(&mut headers, 1, rival.blocks()),
            Err(OTHER_CHAIN.into())
        );
        assert!(
            meet(&mut headers, 2, late.blocks())
                .unwrap_err()
                .contains("another chain")
        );
        assert_eq!(
            meet(&mut headers, 3, &chain.blocks()[..5900]),
            Err("it is far behind".into())
        );
        assert_eq!(headers.tip().is_some(), has_honest_peer);
        meet(&mut headers, 4, chain.blocks()).unwrap();
    }
    headers.hash(700);
    assert!(
        converse(&mut headers, 4, rival.blocks())
            .unwrap_err()
            .contains("header 5000 is of another chain")
    );
    assert_eq!(
        (headers.hash(700), headers.tip()),
        (None, Some(id(&chain, 9000)))
    );
}

#[test]
fn a_stranger_cannot_talk_the_chain_down_and_undelivered_headers_go_with_their_peer() {
    let (mut chain, _, mut headers) = set_up();
    let mut phantom = chain.fork();
    chain.mine_empty(5);
    phantom.mine_empty(2500);
    meet(&mut headers, 1, chain.blocks()).unwrap();
    meet(&mut headers, 2, phantom.blocks()).unwrap();
    assert_eq!(
        (headers.tip(), headers.reach(1)),
        (Some(id(&phantom, 11_500)), Some((9000, 9005)))
    );
    headers.leave(2);
    assert_eq!(headers.tip(), Some(id(&chain, 9005)));

    headers.deliver(id(&chain, 9005));
    headers.expect_news(1);
    converse(&mut headers, 1, &chain.blocks()[..8000]).unwrap();
    assert_eq!(
        (headers.tip(), headers.reach(1)),
        (Some(id(&chain, 9005)), Some((7999, 7999)))
    );
}
