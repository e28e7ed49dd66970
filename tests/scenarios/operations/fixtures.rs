//! A backup of format 1 that was swapped to an operator's plugin, and that plugin.

use std::fs;
use std::path::{Path, PathBuf};

use memo_testkit::{Host, NodeConfig, Story};

use super::restored;
use crate::story::{assert_state, final_chain};
use crate::support::{digest, swap};

fn fixture(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/data/fixtures");
    folder.join(name)
}

fn recorded_digest() -> String {
    fs::read_to_string(fixture("digest"))
        .unwrap()
        .trim_end()
        .into()
}

#[test]
fn the_committed_folder_is_served_and_its_archive_replayed() {
    let story = Story::load();
    let node = final_chain(&story, NodeConfig::default());
    let mut host = restored(&fixture("backup")).with("PORT", 0);
    assert_eq!(digest(&host), recorded_digest());

    host.point_at(&node);
    host.sync(&node);
    assert!(!host.log().contains("rebuil"));
    host.run(&["plugin", "swap", "--built-in"]).text();
    assert_state(&host, &story, &story.expected.confirmed);
    assert_eq!(node.calls("getblock"), 0);
    assert_eq!(digest(&host), digest(&Host::synced(&node)));
}

#[test]
fn the_committed_plugin_indexes_answers_and_announces() {
    let host = Host::synced(&final_chain(&Story::load(), NodeConfig::default()));
    swap(&host, &fs::read(fixture("plugin.wasm")).unwrap());
    assert_eq!(digest(&host), recorded_digest());
    let stored = host.json("/stored").as_array().unwrap().len();
    assert!(stored > 0);
    assert_eq!(host.run(&["export"]).text().lines().count(), stored);

    let values = host.json("/values");
    let (singly, together) = (&values[0], &values[1]);
    assert!(singly[0].is_null() && singly[1].is_array(), "{values}");
    assert_eq!(singly, together);
}
