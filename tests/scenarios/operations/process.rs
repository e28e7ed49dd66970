//! The host as a process: its first start, its threads and its working directory.

use std::fs;

use memo_testkit::Host;

use super::files;
use crate::support::{digest, one_post, record, serve};

#[test]
fn a_first_start_compiles_nothing() {
    #[cfg(target_arch = "x86_64")]
    if !is_x86_feature_detected!("avx2") {
        return memo_testkit::skip("the built-in machine code needs AVX2");
    }
    let (chain, post) = one_post();
    let node = serve(&chain);
    let mut host = Host::new(&node);
    // A real folder, in place of the link to the tests' common cache.
    let cache = host.data_dir().join("compiled");
    fs::create_dir_all(&cache).unwrap();
    host.sync(&node);
    assert!(record(&host, "post", post).is_some());
    assert!(files(&cache).is_empty() && !host.log().contains("compiling"));
}

#[test]
#[cfg(target_os = "linux")]
fn every_thread_has_a_name_and_the_directory_stays() {
    let node = serve(&one_post().0);
    let host = Host::synced(&node);
    let process = std::path::PathBuf::from(format!("/proc/{}", host.pid()));
    let tasks = fs::read_dir(process.join("task")).unwrap();
    let names: String = tasks
        .filter_map(|task| fs::read_to_string(task.ok()?.path().join("comm")).ok())
        .collect();
    let manual = include_str!("../../../docs/architecture.md");
    for name in "follower mempool indexer events maintenance admin progress http".split(' ') {
        assert!(names.lines().any(|it| it == name), "{name} in {names}");
        assert!(manual.contains(&format!("| `{name}` |")), "{name}");
    }
    let directory = fs::read_link(process.join("cwd")).unwrap();
    assert_eq!(directory, host.folder().canonicalize().unwrap());
}

#[test]
fn commands_reach_a_host_whose_folder_is_too_deep_for_a_socket() {
    let node = serve(&one_post().0);
    let mut host = Host::new(&node).with("DATA_DIR", "deep/".repeat(40));
    if cfg!(target_os = "linux") {
        host.set("TMPDIR", "/missing");
    }
    host.sync(&node);
    host.run(&["status"]).text();
    assert_eq!(digest(&host), digest(&Host::synced(&node)));
}
