//! `backup`, `restore`, and the backups that the host makes by itself.

use std::fs;

use memo_testkit::plugins::hostile;
use memo_testkit::{ChainBuilder, Host, SimNode};

use super::{files, restored};
use crate::support::{
    assert_mentions, busy_chain, digest, mine_post, one_post, post_text, serve, swap,
};

#[test]
fn a_backup_made_while_serving_or_stopped_goes_on_from_its_tip() {
    let (mut chain, _) = busy_chain();
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    let then = digest(&host);
    host.run(&["backup", "serving"]).text();
    host.stop();
    host.run(&["backup", "nested/stopped"]).text();

    let post = mine_post(&mut chain, "after the backups");
    node.connect(chain.tip());
    host.sync(&node);
    for name in ["serving", "nested/stopped"] {
        let mut copy = restored(&host.folder().join(name)).with("PORT", 0);
        assert_eq!(digest(&copy), then, "{name}");
        copy.point_at(&node);
        node.reset_counts();
        copy.sync(&node);
        assert_eq!(node.calls("getblock"), 1);
        assert_eq!(post_text(&copy, post).unwrap(), "after the backups");
        assert_eq!(digest(&copy), digest(&host));
    }
}

#[test]
fn a_backup_holds_the_swapped_plugin_and_the_one_before_it() {
    let node = serve(&busy_chain().0);
    let host = Host::synced(&node);
    let built_in = digest(&host);
    swap(&host, &hostile(""));
    host.run(&["backup", "saved"]).text();

    let mut copy = restored(&host.folder().join("saved")).with("PORT", 0);
    copy.point_at(&node);
    copy.sync(&node);
    assert_eq!(copy.status()["plugin"]["name"], "hostile");
    assert_eq!(digest(&copy), digest(&host));
    copy.run(&["plugin", "rollback"]).text();
    assert_eq!(digest(&copy), built_in);
}

#[test]
fn of_several_backups_to_one_name_at_once_one_is_made_whole() {
    let host = Host::synced(&serve(&busy_chain().0));
    let commands = [(); 6].map(|()| host.spawn(&["backup", "saved"]));
    let outcomes = commands.map(|mut command| command.wait().unwrap());
    assert_eq!(outcomes.iter().filter(|it| it.success()).count(), 1);
    assert_eq!(
        digest(&restored(&host.folder().join("saved"))),
        digest(&host)
    );
}

#[test]
fn nothing_is_overwritten() {
    let mut host = Host::synced(&serve(&one_post().0));
    host.run(&["backup", "saved"]).text();
    let saved = files(&host.folder().join("saved"));
    assert_mentions(host.run(&["backup", "saved"]).error(), &["already exists"]);
    assert_mentions(host.run(&["restore", "saved"]).error(), &["already holds"]);
    assert_mentions(
        host.run(&["run", "--data-dir", "saved"]).error(),
        &["is a backup", "restore"],
    );
    assert!(files(&host.folder().join("saved")) == saved);

    host.stop();
    let data = files(&host.data_dir());
    assert_mentions(host.run(&["restore", "saved"]).error(), &["already holds"]);
    assert!(files(&host.data_dir()) == data);
}

#[test]
fn a_backup_with_any_file_changed_or_missing_is_refused_before_anything_is_written() {
    let host = Host::synced(&serve(&busy_chain().0));
    host.run(&["backup", "saved"]).text();
    let restore = || host.run(&["restore", "saved", "--data-dir", "new"]);
    for (path, bytes) in files(&host.folder().join("saved")) {
        let mut changed = bytes.clone();
        match changed.get_mut(bytes.len() / 2) {
            Some(byte) => *byte ^= 1,
            None => changed.push(0),
        }
        // Removed first, since a table is a hard link to the host's own.
        fs::remove_file(&path).unwrap();
        assert_mentions(restore().error(), &["cannot restore"]);
        fs::write(&path, changed).unwrap();
        assert_mentions(restore().error(), &["cannot restore"]);
        assert!(!host.folder().join("new").exists(), "{path:?}");
        fs::write(&path, bytes).unwrap();
    }
    restore().text();
}

#[test]
fn a_newer_format_is_refused_untouched_by_every_command() {
    let mut host = Host::synced(&serve(&one_post().0));
    let format = host.status()["format"].as_u64().unwrap();
    host.run(&["backup", "saved"]).text();
    host.stop();
    for folder in [host.data_dir(), host.folder().join("saved")] {
        fs::write(folder.join("FORMAT"), format!("{}\n", format + 1)).unwrap();
    }
    let before = files(host.folder());
    let commands: [&[&str]; 6] = [
        &["run"],
        &["digest"],
        &["export"],
        &["backup", "other"],
        &["plugin", "check", "--built-in"],
        &["restore", "saved", "--data-dir", "new"],
    ];
    let numbers = [format + 1, format].map(|number| format!("format {number}"));
    for command in commands {
        assert_mentions(host.run(command).error(), &[&numbers[0], &numbers[1]]);
    }
    assert!(files(host.folder()) == before);
}

fn automatic_backups(host: &Host) -> Vec<String> {
    let entries = fs::read_dir(host.data_dir().join("backups")).into_iter();
    let mut names: Vec<_> = (entries.flatten().flatten())
        .map(|entry| entry.file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[track_caller]
fn wait_for_backups(host: &mut Host, names: &[&str]) {
    host.wait_for(&format!("the backups {names:?}"), |host| {
        (automatic_backups(host) == names).then_some(())
    });
}

fn grow_to(height: u32, chain: &mut ChainBuilder, node: &SimNode) {
    node.reorg(0, &chain.mine_empty((height - chain.height()) as usize));
}

#[test]
fn backups_are_made_each_epoch_at_the_tip_and_the_newest_are_kept() {
    let (mut chain, _) = one_post();
    let node = serve(&chain);
    grow_to(235, &mut chain, &node);
    let mut host = (Host::new(&node).with("DB_BACKUP_EPOCH", 10)).with("BACKUP_QTY", 2);
    host.sync(&node);
    wait_for_backups(&mut host, &["235"]);

    grow_to(239, &mut chain, &node);
    host.wait_for_tip(&node);
    host.restart();
    grow_to(240, &mut chain, &node);
    wait_for_backups(&mut host, &["235", "240"]);
    grow_to(250, &mut chain, &node);
    wait_for_backups(&mut host, &["240", "250"]);
    let copy = restored(&host.data_dir().join("backups/250"));
    assert_eq!(digest(&copy), digest(&host));

    host.set("BACKUP_QTY", 0);
    host.restart();
    grow_to(260, &mut chain, &node);
    wait_for_backups(&mut host, &["240", "250", "260"]);
}

#[test]
fn a_failing_backup_is_reported_and_stops_nothing() {
    let (mut chain, _) = one_post();
    let node = serve(&chain);
    let mut host = Host::new(&node).with("DB_BACKUP_EPOCH", 10);
    host.sync(&node);
    fs::write(host.data_dir().join("backups"), "in the way").unwrap();
    grow_to(10, &mut chain, &node);
    let reason = host.wait_for("the failure", |host| {
        host.status()["backupError"].as_str().map(String::from)
    });
    assert_mentions(&reason, &["cannot back up", "backups"]);
    assert_mentions(&host.get("/metrics").body, &["memo_backup_failing 1"]);
    grow_to(11, &mut chain, &node);
    host.wait_for_tip(&node);
    assert_eq!(host.get("/health").status, 200);
}

#[test]
fn exit_on_missing_backup_refuses_an_empty_folder_and_takes_a_restored_one() {
    let node = serve(&one_post().0);
    let source = Host::synced(&node);
    source.run(&["backup", "saved"]).text();

    let mut host = Host::new(&node).with("EXIT_ON_MISSING_BACKUP", true);
    assert_mentions(
        host.run(&["run"]).error(),
        &["EXIT_ON_MISSING_BACKUP", "restore"],
    );
    assert!(!host.data_dir().exists());
    host.share_compiled_plugins();
    let saved = source.folder().join("saved");
    host.run(&["restore", saved.to_str().unwrap()]).text();
    host.sync(&node);
    assert_eq!(digest(&host), digest(&source));
}
