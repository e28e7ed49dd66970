//! A data folder, a backup and the built-in plugin of the first release, with what it replied.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use memo_testkit::{ChainBuilder, Forgery, Host, NodeConfig, SimNode, Story, Txid};

use super::{contains, files, restored};
use crate::story::final_chain;
use crate::support::{
    POST, alice, digest, edit_database, mine_state_edges, record, sha256, swap, text,
};

/// The status and body of each URL.
type Replies = BTreeMap<String, (u16, String)>;

fn fixture(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/data/format-1");
    folder.join(name)
}

fn unzipped(name: &str) -> Vec<u8> {
    let (mut file, mut bytes) = (
        GzDecoder::new(File::open(fixture(name)).unwrap()),
        Vec::new(),
    );
    file.read_to_end(&mut bytes).unwrap();
    bytes
}

/// The recorded story, then what later versions index differently, and a forged post.
struct Past {
    chain: ChainBuilder,
    story_height: usize,
    forged: Txid,
}

impl Past {
    fn new() -> Self {
        let story = final_chain(&Story::load(), NodeConfig::default());
        let blocks = story.blocks();
        let (story_height, mut chain) = (blocks.len() - 1, ChainBuilder::on_top_of(blocks, 1));
        mine_state_edges(&mut chain);
        let forged = chain.forge(Forgery::AnyoneCanSpend, &alice(), POST, &[b"forged"]);
        chain.hold(forged);
        chain.mine();
        chain.release(forged);
        chain.mine();
        chain.mine_empty(12);
        Self {
            chain,
            story_height,
            forged,
        }
    }

    /// It has not changed since the folder was made: it cannot tell that the post is forged.
    fn node(&self) -> SimNode {
        SimNode::start(NodeConfig::without_spent_outputs(), self.chain.blocks())
    }

    /// Does to a new folder what was done to the fixture, up to the last blocks.
    fn index(&self, midway: impl FnOnce(&Host)) -> (Host, SimNode) {
        let blocks = self.chain.blocks();
        let (told, untold) = blocks.split_at(blocks.len() - 13);
        let node = SimNode::start(NodeConfig::default(), told);
        let mut host = Host::synced(&node);
        midway(&host);
        let port = node.port();
        node.configure(|it| {
            *it = NodeConfig {
                port,
                ..NodeConfig::without_spent_outputs()
            }
        });
        node.reorg(0, untold);
        host.wait_for_mempool(&node);
        (host, node)
    }
}

fn recorded_digest() -> String {
    fs::read_to_string(fixture("digest")).unwrap().trim().into()
}

fn recorded_replies() -> Replies {
    serde_json::from_slice(&unzipped("replies.json.gz")).unwrap()
}

/// The URLs whose replies are no longer the recorded ones.
fn changed(host: &Host) -> Vec<String> {
    let recorded = recorded_replies();
    assert!(
        recorded
            .values()
            .filter(|(status, _)| *status == 200)
            .count()
            > 300
    );
    let differs = |(url, reply): (String, _)| {
        let found = host.get(&url);
        ((found.status, found.body) != reply).then_some(url)
    };
    recorded.into_iter().filter_map(differs).collect()
}

fn copied(folder: &Path) -> Host {
    let host = Host::offline();
    host.share_compiled_plugins();
    for (path, bytes) in files(folder) {
        let copy = host.data_dir().join(path.strip_prefix(folder).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::write(copy, bytes).unwrap();
    }
    host
}

fn assert_upgrades(host: Host) {
    assert_eq!(digest(&host), recorded_digest());
    let past = Past::new();
    let (mut host, node) = (
        host.with("PORT", 0).with("POLL_INTERVAL_MS", 20),
        past.node(),
    );
    host.point_at(&node);
    host.sync(&node);
    host.wait_for("the new plugin", |host| {
        (host.status()["plugin"]["stateVersion"] != 1).then_some(())
    });
    host.wait_for("the gap to be found", |host| {
        (host.status()["unverifiedTransactions"] == 1).then_some(())
    });
    assert_eq!(digest(&host), digest(&past.index(|_| {}).0));

    // The story's replies are all as they were, and the payment beside six likes counts once.
    let account = format!("/v1/accounts/{}", alice().address("bchreg"));
    let (_, before) = &recorded_replies()[&account];
    assert!(before.contains(r#""tips":42000"#), "{before}");
    assert_eq!(host.json(&account)["tips"], 7000);
    assert_ne!(
        host.json(&format!("{account}/actions"))["items"][0],
        serde_json::Value::Null
    );
    assert!(host.json("/v1/stats")["totals"]["tips"].as_u64() > Some(7000));
    let story = Story::load();
    let of_story = |url: &String| {
        (story.txs.keys()).any(|txid| url.contains(&txid.to_string()))
            || (story.users.keys()).any(|user| url.contains(story.address(user)))
    };
    assert_eq!(changed(&host).into_iter().find(of_story), None);

    host.run(&["plugin", "rollback"]).text();
    assert_eq!(changed(&host), [""; 0]);
    assert_eq!(node.calls("getblock 0"), 0);

    host.run(&["plugin", "swap", "--built-in"]).text();
    node.configure(|config| config.knows_spent_outputs = true);
    host.wait_for("the forgery to go", |host| {
        record(host, "post", past.forged).is_none().then_some(())
    });
    assert_eq!(digest(&host), digest(&Host::synced(&node)));
}

#[test]
fn the_folder_of_a_killed_host_opens_whole_and_is_upgraded() {
    assert_upgrades(copied(&fixture("folder")));
}

#[test]
fn the_backup_is_restored_whole_and_upgraded() {
    assert_upgrades(restored(&fixture("backup")));
}

#[test]
fn the_plugin_swaps_in_and_writes_and_replies_as_it_did() {
    let (host, _node) = Past::new().index(|_| {});
    swap(&host, &unzipped("plugin.wasm.gz"));
    assert_eq!(digest(&host), recorded_digest());
    assert_eq!(changed(&host), [""; 0]);
}

fn urls(past: &Past) -> Vec<String> {
    let story = Story::load();
    let mut urls: Vec<String> = "/posts/recent /profile/recent /topics /search?q=e /v1/posts \
        /v1/posts/top?by=tips&period=month /v1/topics /v1/polls /v1/search?q=e /v1/search?q=istanbul"
        .split(' ')
        .map(String::from)
        .collect();
    let users = story
        .users
        .keys()
        .map(|user| story.address(user).to_owned());
    for address in users.chain([alice().address("bchreg")]) {
        let lists = "/posts /feed /notifications /followers /following /mutes /topics /sends ";
        urls.extend((lists.split(' ')).map(|list| format!("/v1/accounts/{address}{list}")));
        let lists = ["by", "following", "notifications"];
        urls.extend(lists.map(|list| format!("/posts/{list}/{address}")));
    }
    let later = past.chain.blocks()[past.story_height + 1..].iter();
    let later = later
        .flat_map(|block| &block.txs()[1..])
        .map(|tx| tx.txid());
    for txid in story.txs.keys().copied().chain(later) {
        let routes = "/v1/posts/? /v1/posts/?/likes /v1/transactions/? /posts/?/thread /polls/?";
        urls.extend((routes.split(' ')).map(|route| route.replace('?', &txid.to_string())));
    }
    urls
}

#[test]
#[ignore = "it overwrites the fixtures, and needs the first release as MEMO_HOST"]
fn record_them() {
    let zip = |name, bytes: &[u8]| {
        let mut file = GzEncoder::new(File::create(fixture(name)).unwrap(), Compression::best());
        file.write_all(bytes).and_then(|()| file.finish()).unwrap();
    };
    let past = Past::new();
    // A backup writes tables, so that the folder has both those and a log to recover.
    let (mut host, _node) = past.index(|host| _ = host.run(&["backup", "flushed"]).text());
    let plugin = host.status()["plugin"].clone();
    assert_eq!(plugin["stateVersion"], 1);
    let _ = fs::remove_dir_all(fixture(""));
    fs::create_dir_all(fixture("folder/db")).unwrap();

    let reply = |url: String| {
        let reply = host.get(&url);
        (url, (reply.status, reply.body))
    };
    let replies: Replies = urls(&past).into_iter().map(reply).collect();
    zip("replies.json.gz", &serde_json::to_vec(&replies).unwrap());
    fs::write(fixture("digest"), digest(&host) + "\n").unwrap();

    host.kill();
    for (path, bytes) in files(&host.data_dir()) {
        let name = path.strip_prefix(host.data_dir()).unwrap();
        // RocksDB's own log names the machine.
        if !name.ends_with("LOG") {
            fs::write(fixture("folder").join(name), bytes).unwrap();
        }
    }
    host.run(&["backup", fixture("backup").to_str().unwrap()])
        .text();
    edit_database(&host, |database| {
        let wasm = database.get(format!("plugin-{}", text(&plugin["sha256"])));
        let wasm = wasm.unwrap().unwrap();
        assert_eq!(plugin["sha256"], sha256(&wasm));
        zip("plugin.wasm.gz", &wasm);
    });
    for (path, bytes) in files(&fixture("")) {
        for local in [host.folder(), &std::env::home_dir().unwrap()] {
            assert!(!contains(&bytes, local.to_str().unwrap()), "{path:?}");
        }
    }
}
