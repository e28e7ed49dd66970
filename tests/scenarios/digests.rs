//! The built-in plugin's writes, pinned. A host takes an equal state version as a promise of equal
//! writes and skips the replay, so other digests need a new state version, and a new row here.

use memo_testkit::{
    Account, ChainBuilder, Host, Language, Market, NodeConfig, OutPoint, Story, Txid, slp,
};

use crate::story::final_chain;
use crate::support::{POST, digest, mine_state_edges, serve};
use crate::tokens::with_tokens;

/// The state version, and the digests of the recorded story and of the seeded chains.
const PINNED: [(u64, &[&str]); 5] = [
    (
        1,
        &[
            "bf1036338d1678c3a42807b23cebf1ecf923e8060b53bbd8b79d0a1b1b906a74",
            "20d9a1e9537eeb62dc73d1642ba5a0d3a4e4218c8af989ccf97fe27fc7372a02",
        ],
    ),
    (
        2,
        &[
            "bf1036338d1678c3a42807b23cebf1ecf923e8060b53bbd8b79d0a1b1b906a74",
            "f9d2baa9ff9dc324bb8fd495f4432eb9b4e42f71d950726a6555d2d51626b021",
        ],
    ),
    (
        3,
        &[
            "a1889b56241dec609dbda3ab862c4711a3dd9dd573573b4b69bebcf94ad60402",
            "de640ca524840599583bde6b801035c2fbd407ef85110f26e3f0a11a4c3bc907",
            "588abc49c6f7c49c48bbfbf2e6bb84f401495ca9b60f47cc6fb5c2f864b23cbd",
        ],
    ),
    (
        4,
        &[
            "eb57864b5e6482bcdf66d39cf0ee3b9d547de1001d0b7102686692cb176a46bc",
            "ca43de633c7c9fc941231e704f52db564c88e24d1aaffbc1c80e98ebe5c334d9",
            "588abc49c6f7c49c48bbfbf2e6bb84f401495ca9b60f47cc6fb5c2f864b23cbd",
        ],
    ),
    (
        5,
        &[
            "98fa48048bbb8269117bdbaa2a069122c792de47ee5a9e369498d2551e3c588f",
            "dca4eb280133337cf18f5c7f3a26db914fcf4b2a7856a926e0e4b4cf6da92f0c",
            "d43ffeaf9ac104d691eed95c04196752a824494daf37d64081ef07bd0da8831e",
        ],
    ),
];

const PINNED_WITH_TOKENS: [(u64, &str); 3] = [
    (
        3,
        "4edf22e1dcdbc70c00b9b68b15e19200150443a087357ad2355820b9755fe710",
    ),
    (
        4,
        "4edf22e1dcdbc70c00b9b68b15e19200150443a087357ad2355820b9755fe710",
    ),
    (
        5,
        "9b78cc8bb877780e632dff0d374aa06a0a98c4ebb59c5d0bf9d154a701e24e36",
    ),
];

fn tags_and_links() -> ChainBuilder {
    let mut chain = ChainBuilder::new(7);
    let [child, parent] = [0, 1].map(Account::new);
    let text = format!(
        "#Straße 東京#夜 a#b example.com/#c {}",
        parent.address("bchreg")
    );
    chain.memo(&child, POST, &[text.as_bytes()]);
    let request = chain.memo(&child, 0x20, &[&parent.key_hash()]);
    let shown = |txid: Txid| const_hex::decode(txid.to_string()).unwrap();
    let accept = chain.memo(&parent, 0x21, &[&shown(request)]);
    chain.memo(&child, 0x22, &[&shown(accept)]);
    chain.mine();
    chain
}

#[test]
fn the_writes_with_tokens_are_those_of_the_state_version() {
    let (mut chain, mut market) = (ChainBuilder::new(7), Market::new(8));
    for _ in 0..500 {
        let txid = market.act(&mut chain);
        chain
            .tx(&Account::new(0))
            .output(0, &slp::listing(OutPoint::new(txid, 1), 1000))
            .send();
    }
    chain.mine();
    let node = serve(&chain);
    let mut host = with_tokens(&node);
    host.sync(&node);
    let version = host.status()["plugin"]["stateVersion"].as_u64().unwrap();
    assert!(
        PINNED_WITH_TOKENS.contains(&(version, &digest(&host))),
        "{version}: {}",
        digest(&host)
    );
}

#[test]
fn the_writes_are_those_of_the_state_version() {
    let mut chain = ChainBuilder::new(7);
    // Enough to close a shard of the search index.
    chain.mainnet_history(30_000, &Language::new(7));
    mine_state_edges(&mut chain);
    let nodes = [
        final_chain(&Story::load(), NodeConfig::default()),
        serve(&chain),
        serve(&tags_and_links()),
    ];
    let hosts = nodes.each_ref().map(Host::synced);

    let version = hosts[0].status()["plugin"]["stateVersion"].clone();
    let found = hosts.each_ref().map(digest);
    let pinned = PINNED.iter().find(|(pinned, _)| version == *pinned);
    assert_eq!(
        pinned.map_or(&[][..], |(_, digests)| digests),
        found,
        "state version {version}: raise STATE_VERSION, and add its row"
    );
}
