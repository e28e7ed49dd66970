//! What several subjects need.

use std::collections::BTreeMap;
use std::fs;

use memo_testkit::{
    Account, Activity, ChainBuilder, Host, NodeConfig, Outcome, SimNode, Txid, script,
};
use serde_json::Value;
use sha2::{Digest, Sha256};

pub const SET_NAME: u8 = 0x01;
pub const POST: u8 = 0x02;
/// The example plugin's action.
pub const BOOKMARK: u8 = 0x70;

pub fn alice() -> Account {
    Account::new(0)
}

pub fn serve(chain: &ChainBuilder) -> SimNode {
    SimNode::start(NodeConfig::default(), chain.blocks())
}

/// Mines a block with one post by Alice.
pub fn mine_post(chain: &mut ChainBuilder, text: &str) -> Txid {
    let txid = chain.memo(&alice(), POST, &[text.as_bytes()]);
    chain.mine();
    txid
}

pub fn bookmark(chain: &mut ChainBuilder, post: Txid) -> Txid {
    chain.memo(&alice(), BOOKMARK, &[&script::wire(post)])
}

/// A chain of height 2, and the post at its tip.
pub fn one_post() -> (ChainBuilder, Txid) {
    let mut chain = ChainBuilder::new(1);
    let post = mine_post(&mut chain, "hello");
    (chain, post)
}

/// Some dozens of blocks with every kind of action, and their Memo transactions.
pub fn busy_chain() -> (ChainBuilder, Vec<Txid>) {
    let mut chain = ChainBuilder::new(2);
    let memos = chain.random_activity(Activity {
        transactions: 1500,
        per_block: 50,
        memo_share: 0.2,
        accounts: 16,
    });
    (chain, memos)
}

/// Mines what random activity lacks: payments that several actions share, before and after their
/// posts, and texts that search has to fold. Alice is tipped 7,000 satoshis.
pub fn mine_state_edges(chain: &mut ChainBuilder) {
    const LIKE: u8 = 0x04;
    const SEND: u8 = 0x24;
    let (bob, carol) = (Account::new(1), Account::new(2));
    for (is_liked_first, satoshis) in [(false, 3000), (true, 4000)] {
        let texts = [
            "İstanbul",
            "cafe\u{301}",
            "don’t",
            "❤\u{fe0f}",
            "ﬁ Ｗ",
            "ΟΔΟΣ",
        ];
        let posts = texts.map(|text| chain.memo(&alice(), POST, &[text.as_bytes()]));
        if is_liked_first {
            chain.hold(posts[0]);
        }
        chain.mine();
        let likes = (posts.map(script::wire).iter())
            .fold(chain.tx(&bob), |tx, post| tx.memo(LIKE, &[post]));
        likes.pay(&alice(), satoshis).send();
        chain.mine();
        if is_liked_first {
            chain.release(posts[0]);
        }
    }
    let sends = chain.tx(&bob).memo(SEND, &[&carol.key_hash(), b"one"]);
    let sends = sends.memo(SEND, &[&carol.key_hash(), b"two"]);
    sends.pay(&carol, 900).send();
    chain.mine();
}

/// Opens a stopped host's database, to make what no host of today would.
pub fn edit_database(host: &Host, edit: impl FnOnce(&rocksdb::DB)) {
    let path = host.data_dir().join("db");
    let families = rocksdb::DB::list_cf(&Default::default(), &path).unwrap();
    edit(&rocksdb::DB::open_cf(&Default::default(), &path, families).unwrap());
}

#[track_caller]
pub fn digest(host: &Host) -> String {
    let digest = host.run(&["digest"]).text().trim_end().to_owned();
    assert_eq!(const_hex::decode(&digest).map(|hash| hash.len()), Ok(32));
    digest
}

/// Runs `memo-host plugin VERB` on a file with these bytes.
pub fn plugin(host: &Host, verb: &str, wasm: &[u8]) -> Outcome {
    host.run(&["plugin", verb, &save(host, wasm)])
}

#[track_caller]
pub fn swap(host: &Host, wasm: &[u8]) {
    plugin(host, "swap", wasm).text();
}

/// A name in the working folder.
pub fn save(host: &Host, wasm: &[u8]) -> String {
    let name = format!("{}.wasm", &sha256(wasm)[..8]);
    fs::write(host.folder().join(&name), wasm).unwrap();
    name
}

pub fn sha256(wasm: &[u8]) -> String {
    const_hex::encode(Sha256::digest(wasm))
}

#[track_caller]
pub fn wait_for_replay_to_end(host: &mut Host) {
    host.wait_for("the replay to end", |host| {
        host.status()["replay"].is_null().then_some(())
    });
}

/// The record under a `/level` route, or `None` for a 404.
#[track_caller]
pub fn record(host: &Host, entity: &str, key: impl std::fmt::Display) -> Option<Value> {
    let reply = host.get(&format!("/level/{entity}/{key}"));
    match reply.status {
        200 => Some(reply.json()),
        404 => None,
        _ => panic!("{entity} {key}: {reply:?}"),
    }
}

#[track_caller]
pub fn post_text(host: &Host, txid: Txid) -> Option<String> {
    Some(text(&record(host, "post", txid)?["text"]).into())
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().expect("a string")
}

/// The `txid` of each object in a list.
#[track_caller]
pub fn txids(list: &Value) -> Vec<Txid> {
    let objects = list.as_array().expect("a list").iter();
    objects
        .map(|object| text(&object["txid"]).parse().unwrap())
        .collect()
}

/// Holds `host` against a new one that has only ever seen the node's present chain.
#[track_caller]
pub fn assert_equals_fresh_index(host: &Host, node: &SimNode, memos: &[Txid]) {
    let fresh = Host::synced(node);
    let feed = fresh.json("/posts/recent");
    assert!(
        !txids(&feed["posts"]).is_empty(),
        "there is nothing to compare"
    );
    assert_eq!(host.json("/posts/recent"), feed);

    let threads = memos.iter().map(|txid| format!("/posts/{txid}/thread"));
    let accounts = (0..16).flat_map(|index| {
        let address = Account::new(index).address("bchreg");
        ["name", "profile", "profilepic"].map(|entity| format!("/level/{entity}/{address}"))
    });
    for path in threads.chain(accounts) {
        let (found, expected) = (host.get(&path), fresh.get(&path));
        assert_eq!(found.status, expected.status, "{path}");
        assert_eq!(found.body, expected.body, "{path}");
    }
}

#[track_caller]
pub fn assert_mentions(line: &str, parts: &[&str]) {
    for part in parts {
        assert!(line.contains(part), "{part:?} is not in {line:?}");
    }
}

/// Each sample by its name and labels, without the `memo_` that all must have.
pub fn metrics(host: &Host) -> BTreeMap<String, f64> {
    let reply = host.get("/metrics");
    assert_eq!(reply.status, 200);
    assert_mentions(reply.header("content-type").unwrap(), &["text/plain"]);
    let samples = reply.body.lines().filter(|line| !line.starts_with('#'));
    let sample = |line: &str| {
        let (name, value) = line.strip_prefix("memo_")?.rsplit_once(' ')?;
        Some((name.into(), value.parse().ok()?))
    };
    samples.map(|line| sample(line).expect(line)).collect()
}
