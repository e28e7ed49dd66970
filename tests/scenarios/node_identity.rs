//! A node of another chain is refused by name, and the index stays as it is.

use memo_testkit::bitcoin::{Network, constants::genesis_block};
use memo_testkit::{Block, BlockHash, ChainBuilder, Host, NodeConfig, SimNode};

use crate::support::{
    alice, assert_mentions, digest, edit_database, mine_post, one_post, post_text, record, serve,
};

type Known = (u32, &'static str);

const BCH: [Known; 3] = [
    (
        478_559,
        "000000000000000000651ef99cb9fcbe0dadde1d424bd9f15ff20136191a5eec",
    ),
    (
        556_767,
        "0000000000000000004626ff6e3b936941d341c5932ece4357eeccac44e6d56c",
    ),
    (
        661_648,
        "0000000000000000029e471c41818d24b8b74c911071c4ef0b4a0509f9b5a8ce",
    ),
];
const BTC: Known = (
    478_559,
    "00000000000000000019f112ec0a9982926f1258cdcc558dd7c3b7e5dc7fa148",
);
const BSV: Known = (
    556_767,
    "000000000000000001d956714215d96ffc00e0afda4cd0a96c96f8d802b1662b",
);
const ECASH: Known = (
    661_648,
    "000000000000000004284c9d8b2c8ff731efeaec6be50729bdc9bd07f910757d",
);
const TESTNET4: Known = (
    115_252,
    "00000000ae25e85d9e22cd6c8d72c2f5d4b0222289d801b7f633aeae3f8c6367",
);
const CHIPNET: Known = (
    115_252,
    "00000000040ba9641ba98a37b2e5ceead38e4e2930ac8f145c8094f94c708727",
);
const TESTNET3: Known = (
    1_155_876,
    "00000000000e38fef93ed9582a7df43815d5c2ba9fd37ef70c9a0ea4a285b8f5",
);
const START: u32 = 2_000_000;

fn hashes(known: &[Known]) -> Vec<(u32, BlockHash)> {
    let known = known.iter();
    known
        .map(|&(height, hash)| (height, hash.parse().unwrap()))
        .collect()
}

fn node(name: &str, known: &[Known], chain: &ChainBuilder) -> SimNode {
    let config = NodeConfig {
        chain: name.into(),
        first_height: START,
        earlier_hashes: hashes(known),
        ..NodeConfig::default()
    };
    SimNode::start(config, chain.blocks())
}

#[test]
fn a_chain_that_split_off_is_refused_and_drops_nothing() {
    let cases: [(&str, &[Known], &[Known], &str); 6] = [
        ("main", &BCH, &[BTC], "is on Bitcoin (BTC)"),
        ("main", &BCH, &[BCH[0], BSV], "is on Bitcoin SV (BSV)"),
        ("main", &BCH, &[BCH[0], BCH[1], ECASH], "is on eCash (XEC)"),
        ("test4", &[TESTNET4], &[CHIPNET], "is on chipnet"),
        ("chip", &[CHIPNET], &[TESTNET4], "is on testnet4"),
        ("test", &[TESTNET3], &[(TESTNET3.0, BTC.1)], "BTC's testnet"),
    ];
    for (name, ours, theirs, named) in cases {
        let mut chain = ChainBuilder::new(1);
        let mut rival = chain.fork();
        let post = mine_post(&mut chain, "ours");
        rival.mine_empty(3);
        let (right, wrong) = (node(name, ours, &chain), node(name, theirs, &rival));
        let mut host = Host::new(&wrong).with("START_BLOCK_HEIGHT", START);
        host.share_compiled_plugins();
        assert_mentions(host.run(&["run"]).error(), &[named, "RPC_IP"]);

        host.point_at(&right);
        host.sync(&right);
        host.stop();
        let before = digest(&host);
        host.point_at(&wrong);
        assert_mentions(host.run(&["run"]).error(), &[named]);
        assert_eq!((digest(&host), wrong.calls("getblock")), (before, 0));

        right.stop();
        host.point_at(&right);
        host.start();
        assert_eq!(post_text(&host, post).unwrap(), "ours");
    }
}

#[test]
fn a_node_that_syncs_past_a_split_is_refused_there() {
    let (mut chain, _) = one_post();
    let config = NodeConfig {
        chain: "main".into(),
        first_height: BSV.0 - 3,
        ..NodeConfig::default()
    };
    let node = SimNode::start(config, chain.blocks());
    let mut host = Host::new(&node).with("START_BLOCK_HEIGHT", BSV.0 - 3);
    host.sync(&node);
    let before = digest(&host);

    mine_post(&mut chain, "past the split");
    node.connect(chain.tip());
    assert_mentions(host.wait_for_exit().error(), &["556767", "BSV"]);
    assert_eq!(digest(&host), before);
}

#[test]
fn a_chain_with_another_genesis_is_no_reorg() {
    let mut header = genesis_block(Network::Regtest).header;
    header.nonce += 1;
    let genesis = Block::new(header, ChainBuilder::new(1).blocks()[0].txs());
    let mut other = ChainBuilder::on_top_of(vec![genesis], 1);
    other.mine_empty(5);
    let other = serve(&other);
    let node = serve(&one_post().0);
    for start in [0, 1] {
        let mut host = Host::new(&node).with("START_BLOCK_HEIGHT", start);
        host.sync(&node);
        host.stop();
        let before = digest(&host);
        host.point_at(&other);
        assert_mentions(host.run(&["run"]).error(), &["another genesis block"]);
        assert_eq!(digest(&host), before);
    }
}

#[test]
fn bchd_and_other_software_are_refused_by_name() {
    let node = serve(&one_post().0);
    for (name, software) in [("mainnet", "bchd"), ("chipnet", "bchd"), ("signet", "BTC")] {
        node.configure(|config| config.chain = name.into());
        let host = Host::new(&node);
        host.share_compiled_plugins();
        assert_mentions(
            host.run(&["run"]).error(),
            &[name, software, "Bitcoin Cash Node"],
        );
    }
}

#[test]
fn a_folder_that_was_filled_from_bchd_goes_on_as_mainnet() {
    let (chain, post) = one_post();
    let node = node("main", &BCH, &chain);
    let mut host = Host::new(&node).with("START_BLOCK_HEIGHT", START);
    host.sync(&node);
    host.stop();
    edit_database(&host, |database| {
        let origin = database.get("origin").unwrap().unwrap();
        let rest = origin.strip_prefix(b"\x04\0\0\0main").unwrap();
        let origin = [b"\x07\0\0\0mainnet", rest].concat();
        database.put("origin", origin).unwrap();
    });

    host.sync(&node);
    let shown = record(&host, "post", post).unwrap();
    assert_eq!(shown["addr"], alice().address("bitcoincash"));
}
