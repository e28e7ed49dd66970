//! What pending data may never do. `filters` has the point about mutes.

use std::collections::{BTreeMap, HashSet};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, thread};

use memo_testkit::{Crowd, Event, Fault, Host, Txid, script};
use serde_json::Value;
use ureq::Agent;

use super::stage::{FOLLOW, LIKE, Stage, TOPIC_MESSAGE, actions, address, people};
use crate::support::{POST, alice, assert_mentions, txids};

/// All but RocksDB's own diary.
fn files_under(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (kind, path) = (entry.file_type().unwrap(), entry.path());
        if kind.is_dir() {
            files.extend(files_under(&path));
        } else if kind.is_file() && entry.file_name() != "LOG" {
            files.insert(path.clone(), fs::read(path).unwrap());
        }
    }
    files
}

#[test]
fn the_pending_path_writes_nothing_to_disk() {
    let mut stage = Stage::new();
    let before = files_under(&stage.host.data_dir());
    let mut stream = stage.listen("");
    let mut crowd = Crowd::new(1, 16);
    let memos = [(); 200].map(|()| crowd.act(&mut stage.chain));
    let last = stage.post(&alice(), "last");
    stream.until_action("pending", last);
    stage.evict(last);
    stream.until_action("retracted", last);
    assert!(files_under(&stage.host.data_dir()) == before);

    stage.node.stop();
    stage.host.restart();
    assert_eq!(stage.status_of(memos[0]), None);
    stage.node.resume();
    stage.settle();
    let before = files_under(&stage.host.data_dir());
    stage.mine();
    assert!(files_under(&stage.host.data_dir()) != before);
}

#[test]
fn pending_actions_move_no_tip_amount_tally_or_count() {
    let [alice, bob] = people();
    let mut stage = Stage::new();
    let post = stage.act(&alice, TOPIC_MESSAGE, &[b"news", b"hello"]);
    let poll = stage.act(&alice, 0x10, &[&[1], &[2], b"Tea?"]);
    let option = stage.act(&alice, 0x13, &[&script::wire(poll), b"Yes"]);
    stage.mine();
    let account = |account| format!("/v1/accounts/{}", address(account));
    let figures = [
        (format!("/v1/posts/{post}"), "/counts/likes"),
        (format!("/v1/posts/{post}"), "/counts/replies"),
        (format!("/v1/posts/{post}"), "/counts/reposts"),
        (format!("/v1/posts/{post}"), "/tips"),
        (format!("/v1/posts/{post}/tips"), "/items/0/satoshis"),
        (format!("/v1/posts/{post}/likes"), "/items/0/satoshis"),
        (format!("/v1/polls/{poll}"), "/poll/options/0/votes"),
        ("/v1/topics/news".into(), "/counts/posts"),
        ("/v1/topics/news".into(), "/counts/followers"),
        (account(&alice), "/tips"),
        (account(&alice), "/counts/followers"),
        (account(&alice) + "/sends", "/items/0/satoshis"),
        (account(&bob), "/counts/following"),
        (account(&bob), "/counts/posts"),
        (account(&bob), "/counts/replies"),
    ];
    let read = |host: &Host| {
        let figure = |(path, at): &(String, &str)| host.json(path).pointer(at)?.as_u64();
        figures.each_ref().map(figure)
    };
    let before = read(&stage.host);
    let mut stream = stage.listen("");

    let like = stage.chain.tx(&bob).memo(LIKE, &[&script::wire(post)]);
    like.pay(&alice, 5000).send();
    let send = stage.chain.tx(&bob).memo(0x24, &[&alice.key_hash(), b"hi"]);
    send.pay(&alice, 7000).send();
    stage.reply(&bob, post);
    stage.act(&bob, 0x0b, &[&script::wire(post)]);
    stage.act(&bob, 0x14, &[&script::wire(option)]);
    stage.act(&bob, TOPIC_MESSAGE, &[b"news", b"more"]);
    stage.act(&bob, 0x0d, &[b"news"]);
    let last = stage.act(&bob, FOLLOW, &[&alice.key_hash()]);
    let amounts = |events: Vec<Event>| -> Vec<_> {
        let amounts = events.iter().filter_map(|it| it.data["satoshis"].as_u64());
        amounts.collect()
    };
    assert_eq!(amounts(stream.until_action("pending", last)), [0; 0]);
    assert_eq!(read(&stage.host), before);

    assert_eq!(amounts(stream.until_block(stage.mine())), [5000, 7000]);
    for ((figure, before), after) in figures.iter().zip(before).zip(read(&stage.host)) {
        assert!(after > before, "{figure:?} should move once they are mined");
    }
}

/// Each round's posts are pending, mined, and mined again on a rival branch. Every block
/// has a post that only its own branch has, which tells what chain a reply was read from.
#[test]
fn readers_never_see_a_post_missing_or_doubled_or_two_tips() {
    let [alice, bob, miner] = people();
    let Stage {
        mut chain,
        node,
        mut host,
    } = Stage::new();
    let shown = Mutex::new(Vec::<Txid>::new());
    let chains = Mutex::new(HashSet::from([Vec::<Txid>::new()]));
    let done = AtomicBool::new(false);
    let url = format!("{}/v1/posts?limit=100", host.url());

    let read = || {
        let client = Agent::from(Agent::config_builder().proxy(None).build());
        let mut seen = HashSet::new();
        while !done.load(Ordering::SeqCst) {
            let expected = shown.lock().unwrap().clone();
            let body = client.get(&url).call().unwrap().into_body().into_reader();
            let feed: Value = serde_json::from_reader(BufReader::new(body)).unwrap();
            let items = feed["items"].as_array().unwrap();
            let listed: HashSet<_> = txids(&feed["items"]).into_iter().collect();
            assert_eq!(listed.len(), items.len(), "a post is doubled: {feed}");
            assert!(expected.iter().all(|it| listed.contains(it)), "{feed}");
            let is_marker = |item: &&Value| item["text"] == "marker" && item["status"] != "pending";
            let mut markers = txids(&items.iter().filter(is_marker).cloned().collect());
            markers.reverse();
            assert!(chains.lock().unwrap().contains(&markers), "{feed}");
            seen.insert(markers);
        }
        seen.len()
    };
    thread::scope(|scope| {
        let readers = [(); 2].map(|()| scope.spawn(read));
        let play = scope.spawn(|| {
            let mut markers = Vec::new();
            for round in 0..12 {
                let posts = [&alice, &bob].map(|author| chain.memo(author, POST, &[b"stays"]));
                chain
                    .pending()
                    .iter()
                    .for_each(|tx| node.add_to_mempool(tx));
                host.wait_for_mempool(&node);
                shown.lock().unwrap().extend(posts);

                let mut rival = chain.fork();
                for (branch, depth, length) in [(&mut chain, 0, 2), (&mut rival, 2, 2 + round % 2)]
                {
                    markers.truncate(markers.len() - depth);
                    let blocks: Vec<_> = (0..length)
                        .map(|_| {
                            markers.push(branch.memo(&miner, POST, &[b"marker"]));
                            branch.mine()
                        })
                        .collect();
                    chains.lock().unwrap().insert(markers.clone());
                    node.reorg(depth as u32, &blocks);
                    host.wait_for_mempool(&node);
                }
                chain = rival;
            }
        });
        let played = play.join();
        done.store(true, Ordering::SeqCst);
        let seen = readers.map(|reader| reader.join().unwrap());
        played.unwrap();
        assert!(seen.iter().all(|&chains| chains > 1), "{seen:?}");
    });
}

#[test]
fn a_mined_action_is_confirmed_once_and_not_retracted() {
    let mut stage = Stage::new();
    let mut stream = stage.listen("");
    let post = stage.post(&alice(), "hello");
    stage.settle();
    let mut events = stream.until_action("pending", post);
    stage.mine();
    events.extend(stream.until_block(stage.fence()));
    assert_eq!(actions(&events), [("pending", post), ("confirmed", post)]);
    assert_eq!(txids(&stage.host.json("/v1/posts")["items"]), [post]);
}

#[test]
fn a_failing_or_hanging_mempool_stops_no_block() {
    let broken = Fault::RpcError {
        code: -1,
        message: "the mempool is broken".into(),
    };
    for fault in [broken.clone(), Fault::CutReply, Fault::Hang] {
        let mut stage = Stage::new();
        let pending = stage.post(&alice(), "pending before");
        stage.settle();
        for method in ["getrawmempool", "getmempoolentry"] {
            stage.node.inject(fault.clone().only(method));
        }
        let mined = stage.post(&alice(), "mined meanwhile");
        stage.node.connect(&stage.chain.mine());
        stage.host.wait_for_tip(&stage.node);
        let feed = stage.host.json("/v1/posts");
        assert_eq!(txids(&feed["items"]), [mined, pending]);

        if fault == broken {
            stage.wait_for_status("/mempool/state", "failing");
            let health = stage.host.json("/health");
            let reason = health["mempool"]["reason"].as_str().unwrap();
            assert_mentions(reason, &["the mempool is broken"]);
        }
        let later = stage.post(&alice(), "pending afterwards");
        stage.node.clear_faults();
        stage.settle();
        assert_eq!(stage.status_of(later).unwrap(), "pending");
    }
}

#[test]
fn a_transaction_whose_author_cannot_be_verified_is_set_aside_alone() {
    let [alice, bob] = people();
    let mut stage = Stage::new();
    stage.post(&bob, "its change is in the archive");
    stage.mine();
    (stage.node).configure(|config| config.knows_spent_outputs = false);

    let unverified = stage.post(&alice, "spends what the node does not tell");
    let verified = stage.post(&bob, "spends the change");
    let mut stream = stage.listen("");
    let events = stream.until_action("pending", verified);
    assert_eq!(actions(&events), [("pending", verified)]);
    stage
        .host
        .wait_for_log(&format!("{unverified} is set aside"));
    stage.wait_for_status("/mempool/setAside", 1);
    assert_eq!(stage.status_of(unverified), None);

    (stage.node).configure(|config| config.knows_spent_outputs = true);
    let event = stream.next().unwrap();
    assert_eq!(event.txid(), Some(unverified));
    assert_eq!(event.data["verified"], true);
}
