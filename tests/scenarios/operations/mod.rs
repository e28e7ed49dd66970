//! Running a host for years: crashes, backups, damage, monitoring, replicas and a real node.

mod backup;
mod crowds;
mod damage;
mod export;
mod failures;
mod fixtures;
mod format_1;
mod full_disk;
mod kills;
mod monitoring;
mod port;
mod process;
pub mod real_node;
mod replicas;
mod setup;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use memo_testkit::Host;

/// A stopped host without a node, whose data folder is filled from `backup`.
#[track_caller]
fn restored(backup: &Path) -> Host {
    let host = Host::offline();
    host.share_compiled_plugins();
    host.run(&["restore", backup.to_str().unwrap()]).text();
    host
}

/// Every plain file under `folder`, with its bytes.
fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let kind = entry.file_type().unwrap();
        if kind.is_dir() {
            found.extend(files(&entry.path()));
        } else if kind.is_file() {
            found.insert(entry.path(), fs::read(entry.path()).unwrap());
        }
    }
    found
}

fn contains(bytes: &[u8], part: &str) -> bool {
    bytes.windows(part.len()).any(|it| it == part.as_bytes())
}
