//! `memo-host verify`

use std::fs;
use std::path::{Path, PathBuf};

use memo_testkit::{Host, SimElectrum, SimNode, SimPeer};
use rocksdb::{DB, IteratorMode};

use crate::support::{
    assert_mentions, busy_chain, edit_database, mine_post, one_post, serve, sha256,
};

const TEXT: &[u8] = b"a text to tamper with";
const EVERY_BLOCK: [&str; 3] = ["verify", "--sample", "1000"];
const OFFLINE: [&str; 3] = ["verify", "--sample", "0"];
/// A header's key: its height and hash.
const HEADER_KEY_BYTES: usize = 36;

/// Its last post is in one of the newest blocks, whose state is not stored.
fn stopped_host() -> (SimNode, Host) {
    let mut chain = busy_chain().0;
    mine_post(&mut chain, str::from_utf8(TEXT).unwrap());
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    host.stop();
    (node, host)
}

/// Changes the last row of a family that `change` accepts. It gives the new value, or `None` to delete it.
fn tamper(host: &Host, family: &str, change: impl Fn(&[u8], &[u8]) -> Option<Option<Vec<u8>>>) {
    edit_database(host, |db| {
        let names = DB::list_cf(&Default::default(), db.path()).unwrap();
        let family = db
            .cf_handle(names.iter().find(|it| it.starts_with(family)).unwrap())
            .unwrap();
        let mut rows = db
            .iterator_cf(&family, IteratorMode::End)
            .map(Result::unwrap);
        match rows
            .find_map(|(key, value)| Some((change(&key, &value)?, key)))
            .unwrap()
        {
            (Some(value), key) => db.put_cf(&family, key, value).unwrap(),
            (None, key) => db.delete_cf(&family, key).unwrap(),
        }
    });
}

fn flipped(value: &[u8], at: usize) -> Option<Option<Vec<u8>>> {
    let mut value = value.to_vec();
    value[at] ^= 1;
    Some(Some(value))
}

fn place_of_text(value: &[u8]) -> Option<usize> {
    value.windows(TEXT.len()).position(|it| it == TEXT)
}

fn contents(folder: &Path) -> Vec<(PathBuf, String)> {
    let mut paths = Vec::from_iter(fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()));
    paths.sort();
    let of = |path: PathBuf| match path.is_dir() {
        true => contents(&path),
        false => vec![(path.clone(), sha256(&fs::read(path).unwrap_or_default()))],
    };
    paths.into_iter().flat_map(of).collect()
}

#[test]
fn a_running_folder_a_stopped_one_and_a_backup_pass_and_stay_as_they_are() {
    let (node, mut host) = stopped_host();
    host.sync(&node);
    let all = format!("{0} of {0} equal the source's", node.height() + 1);
    assert_mentions(
        host.run(&EVERY_BLOCK).text(),
        &[
            "no SHA256SUMS",
            "link and have their work",
            "this binary's plugin",
            &all,
            "no fault",
        ],
    );
    host.run(&["backup", "saved"]).text();
    host.stop();

    let before = contents(host.folder());
    assert_mentions(host.run(&["verify", "--sample", "8"]).text(), &["8 of "]);
    let offline = Host::offline();
    let saved = host.folder().join("saved");
    assert_mentions(
        offline.run(&["verify", saved.to_str().unwrap()]).text(),
        &[
            "match their checksums",
            "not compared",
            "no fault was found, but no block",
        ],
    );
    assert_eq!(contents(host.folder()), before);

    let by_peers = Host::of_peers(
        &[SimPeer::of(&node).address()],
        &SimElectrum::of(&node).url(),
    );
    assert_mentions(
        by_peers.run(&["verify", saved.to_str().unwrap()]).text(),
        &[&all],
    );
}

#[test]
fn a_changed_header_text_or_state_is_found_offline() {
    let (_node, host) = stopped_host();
    tamper(&host, "blocks", |key, value| {
        (key.len() == HEADER_KEY_BYTES).then(|| flipped(value, 70))?
    });
    assert_mentions(
        host.run(&OFFLINE).error(),
        &["not verified", "header", "hash"],
    );

    let (_node, host) = stopped_host();
    tamper(&host, "blocks", |_, value| {
        flipped(value, place_of_text(value)?)
    });
    assert_mentions(host.run(&OFFLINE).error(), &["was altered"]);

    let (_node, host) = stopped_host();
    tamper(&host, "state", |_, _| Some(None));
    assert_mentions(host.run(&OFFLINE).error(), &["differs from a replay"]);
}

#[test]
fn a_post_that_is_left_out_or_given_another_author_needs_a_source() {
    let (_node, host) = stopped_host();
    tamper(&host, "blocks", |_, value| {
        place_of_text(value).map(|_| None)
    });
    host.run(&OFFLINE).text();
    assert_mentions(host.run(&EVERY_BLOCK).error(), &["lacks transaction"]);

    let node = serve(&one_post().0);
    let mut host = Host::synced(&node);
    host.stop();
    // A record ends with the script that its last input spends.
    tamper(&host, "blocks", |key, value| {
        (key.len() > HEADER_KEY_BYTES).then(|| flipped(value, value.len() - 5))?
    });
    host.run(&OFFLINE).text();
    assert_mentions(host.run(&EVERY_BLOCK).error(), &["wrong spent output"]);
}

#[test]
fn another_chain_a_silent_node_and_a_wrong_path_are_named() {
    let (node, mut host) = stopped_host();
    let mut other = one_post().0;
    other.mine_empty(100);
    let other = serve(&other);
    host.point_at(&other);
    assert_mentions(
        host.run(&["verify"]).error(),
        &["is not in the source's chain"],
    );
    host.point_at(&node);
    node.stop();
    assert_mentions(host.run(&["verify"]).error(), &["--sample 0"]);
    assert_mentions(
        host.run(&["verify", "nowhere"]).error(),
        &["neither a data folder nor a backup"],
    );
}

#[test]
fn damage_is_told_of_the_folder_and_not_of_its_copy() {
    let (_node, host) = stopped_host();
    std::fs::remove_file(host.data_dir().join("db/CURRENT")).unwrap();
    let error = host.run(&["verify", "--sample", "0"]).stderr;
    assert!(
        error.ends_with("is not verified: its archive is damaged (its CURRENT file is missing)\n"),
        "{error}"
    );
}
