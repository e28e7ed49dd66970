use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, thread};

use memo_testkit::plugins::{example, hostile, patched};
use memo_testkit::{EventStream, Host};

use super::{fresh_digest, serving, stored};
use crate::support::{
    POST, alice, assert_mentions, bookmark, busy_chain, digest, edit_database, mine_post, one_post,
    plugin, save, serve, sha256,
};

fn bookmarks_path() -> String {
    format!("/v1/accounts/{}/bookmarks", alice().address("bchreg"))
}

#[test]
fn under_reads_blocks_and_a_reorg_no_request_fails_and_no_block_is_fetched_again() {
    let (mut chain, _) = busy_chain();
    let old_post = mine_post(&mut chain, "worth keeping");
    bookmark(&mut chain, old_post);
    chain.mine();
    chain.mine_empty(15);
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    let (first, file) = (serving(&host), save(&host, example()));
    let mut stream = EventStream::open(&host, "");
    assert_eq!(host.get(&bookmarks_path()).status, 404);
    node.reset_counts();

    let (done, mut connected) = (AtomicBool::new(false), 0);
    thread::scope(|scope| {
        let reader = || {
            while !done.load(Ordering::SeqCst) {
                assert_eq!(
                    host.json("/v1/posts")["items"].as_array().unwrap().len(),
                    50
                );
            }
        };
        let readers = [scope.spawn(reader), scope.spawn(reader)];
        let swap = scope.spawn(|| host.run(&["plugin", "swap", &file]));
        while !swap.is_finished() || connected == 0 {
            let mut rival = chain.fork();
            mine_post(&mut chain, "orphaned");
            node.connect(chain.tip());
            stream.until(|event| event.is_block(node.tip()) || event.name == "plugin");
            let blocks = [rival.mine(), rival.mine()];
            node.reorg(1, &blocks);
            (chain, connected) = (rival, connected + 3);
        }
        done.store(true, Ordering::SeqCst);
        assert!(readers.into_iter().all(|reader| reader.join().is_ok()));
        assert_mentions(
            swap.join().unwrap().text(),
            &["memo-bookmarks", "is serving"],
        );
    });
    host.wait_for_tip(&node);

    assert!(
        node.calls("getblock") <= connected,
        "{:?}",
        node.call_counts()
    );
    assert_eq!(serving(&host), sha256(example()));
    assert_eq!(
        host.json(&bookmarks_path())["items"][0]["text"],
        "worth keeping"
    );
    assert_eq!(digest(&host), fresh_digest(&node, example()));

    mine_post(&mut chain, "after the swap");
    node.connect(chain.tip());
    stream.until_block(node.tip());
    host.run(&["plugin", "rollback"]).text();
    assert_eq!(
        stream
            .until(|event| event.name == "plugin")
            .pop()
            .unwrap()
            .data["sha256"],
        first
    );
    assert_eq!(host.get(&bookmarks_path()).status, 404);
    assert_eq!(digest(&host), digest(&Host::synced(&node)));
    assert_ne!(digest(&host), fresh_digest(&node, example()));
}

#[test]
fn it_needs_no_node_and_keeps_what_is_pending() {
    let (mut chain, post) = one_post();
    let node = serve(&chain);
    let pending = bookmark(&mut chain, post);
    node.add_to_mempool(&chain.transaction(pending));
    let mut host = Host::synced(&node);
    host.wait_for_mempool(&node);

    node.stop();
    plugin(&host, "swap", example()).text();
    assert_eq!(host.json(&bookmarks_path())["items"][0]["pending"], true);
    let told = EventStream::open(&host, "action=bookmark").until_action("pending", pending);
    assert_eq!(told[0].data["post"], post.to_string());
}

#[test]
fn the_same_state_version_takes_over_the_state_without_a_replay() {
    let (mut chain, _) = one_post();
    let trigger = mine_post(&mut chain, "boom");
    chain.mine_empty(12);
    let node = serve(&chain);
    let host = Host::synced(&node);
    plugin(&host, "swap", &hostile("")).text();

    // A replay would meet the trigger.
    let successor = hostile("apply=trap");
    plugin(&host, "swap", &successor).text();
    assert_eq!(serving(&host), sha256(&successor));
    assert!(stored(&host).contains(&trigger));
    assert_mentions(plugin(&host, "swap", &successor).text(), &["already"]);

    host.run(&["plugin", "rollback"]).text();
    assert_eq!(serving(&host), sha256(&hostile("")));
}

#[test]
fn the_choice_and_the_way_back_survive_a_restart() {
    let node = serve(&one_post().0);
    let mut host = Host::synced(&node);
    let built_in = serving(&host);
    assert_mentions(
        host.run(&["plugin", "rollback"]).error(),
        &["no previous plugin"],
    );
    plugin(&host, "swap", example()).text();

    host.kill();
    host.start();
    assert_eq!(serving(&host), sha256(example()));
    host.run(&["plugin", "rollback"]).text();
    host.restart();
    assert_eq!(serving(&host), built_in);
}

#[test]
fn a_rollback_across_a_deep_reorg_replays() {
    let (mut chain, _) = one_post();
    let mut rival = chain.fork();
    mine_post(&mut chain, "orphaned");
    chain.mine_empty(14);
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    plugin(&host, "swap", example()).text();

    rival.memo(&alice(), POST, &[b"winner"]);
    rival.mine();
    rival.mine_empty(16);
    node.reorg(15, &rival.blocks()[3..]);
    host.wait_for_tip(&node);
    host.run(&["plugin", "rollback"]).text();
    assert_eq!(digest(&host), digest(&Host::synced(&node)));
}

#[test]
fn only_two_generations_are_kept() {
    let node = serve(&one_post().0);
    let mut host = Host::synced(&node);
    let built_in = serving(&host);
    for state in 1..=3 {
        plugin(&host, "swap", &hostile(&format!("state={state}"))).text();
    }
    host.run(&["plugin", "swap", "--built-in"]).text();
    assert_eq!(serving(&host), built_in);

    host.stop();
    let families = rocksdb::DB::list_cf(&Default::default(), host.data_dir().join("db")).unwrap();
    assert_eq!(
        families
            .iter()
            .filter(|name| name.starts_with("state-"))
            .count(),
        2
    );
}

/// Another binary's built-in plugin is made by editing the record that names it.
#[test]
fn a_newer_binary_replaces_a_built_in_plugin_and_keeps_an_operators() {
    let node = serve(&busy_chain().0);
    let mut host = Host::synced(&node);
    let (built_in, expected) = (serving(&host), digest(&host));
    let older = hostile("name=memo state=0");
    plugin(&host, "swap", &older).text();
    host.restart();
    assert_eq!(serving(&host), sha256(&older));
    host.stop();

    edit_database(&host, |database| {
        let [own, shipped] = ['\0', '\x01'].map(|flag| format!("{}{flag}", sha256(&older)));
        let roster = patched(&database.get("roster").unwrap().unwrap(), &own, &shipped);
        database.put("roster", roster).unwrap();
    });

    host.start();
    host.wait_for("the upgrade", |host| {
        (serving(host) == built_in).then_some(())
    });
    assert_eq!(digest(&host), expected);
    host.run(&["plugin", "rollback"]).text();
    host.restart();
    assert_eq!(serving(&host), sha256(&older));
    assert_eq!(host.status()["replay"], serde_json::Value::Null);
}

#[test]
fn only_the_folders_owner_can_reach_the_commands() {
    use std::os::unix::fs::PermissionsExt;
    let node = serve(&one_post().0);
    let host = Host::synced(&node);
    let socket = fs::metadata(host.data_dir().join("admin.sock")).unwrap();
    assert_eq!(socket.permissions().mode() & 0o777, 0o600);
    for path in [
        "/plugin/swap",
        "/v1/plugin",
        "/admin",
        "/v1/status",
        "/level/backup",
    ] {
        assert!(
            [404, 405].contains(&host.request("POST", path, &[]).status),
            "{path}"
        );
    }
}
