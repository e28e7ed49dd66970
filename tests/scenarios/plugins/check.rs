use std::fs;

use memo_testkit::Host;
use memo_testkit::plugins::{example, hostile};

use super::serving;
use crate::support::{
    BOOKMARK, alice, assert_mentions, bookmark, digest, mine_post, one_post, plugin, serve,
};

/// The counts of added, removed and altered keys in the report's row for `kind`.
fn row<'a>(report: &'a str, kind: &str) -> Vec<&'a str> {
    let line = report
        .lines()
        .find_map(|line| line.strip_prefix(&format!("{kind}  ")));
    line.unwrap_or_default().split_whitespace().collect()
}

#[test]
fn it_reports_what_would_change_and_changes_nothing_with_or_without_a_host() {
    let (mut chain, post) = one_post();
    let bookmarks = [bookmark(&mut chain, post), bookmark(&mut chain, post)];
    chain.memo(&alice(), BOOKMARK, &[b"short"]);
    chain.mine();
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    let before = (serving(&host), digest(&host));

    for _ in ["running", "stopped"] {
        let outcome = plugin(&host, "check", example());
        let report = outcome.text();
        assert_mentions(
            report,
            &[
                "memo-bookmarks",
                "6a026d",
                "replayed 4 transactions",
                "fuel",
            ],
        );
        assert_mentions(
            report,
            &[
                "new rejections: 0",
                "would replay",
                &bookmarks[0].to_string(),
            ],
        );
        assert_eq!(row(report, "bookmark"), ["2", "0", "0"]);
        assert_eq!(row(report, "rejection"), ["0", "2", "1"]);
        assert_eq!(row(report, "action"), [""; 0]);
        assert_mentions(
            host.run(&["plugin", "check", "--built-in"]).text(),
            &["no key would change"],
        );
        assert_eq!(
            fs::read_dir(host.data_dir().join("scratch"))
                .unwrap()
                .count(),
            0
        );
        host.kill();
    }
    host.start();
    assert_eq!((serving(&host), digest(&host)), before);

    plugin(&host, "swap", example()).text();
    assert_mentions(
        host.run(&["plugin", "check", "--built-in"]).text(),
        &["new rejections: 2"],
    );
}

#[test]
fn it_catches_a_failure_and_a_false_promise() {
    let (mut chain, _) = one_post();
    let trigger = mine_post(&mut chain, "boom").to_string();
    let node = serve(&chain);
    let host = Host::synced(&node);
    plugin(&host, "swap", &hostile("")).text();

    assert_mentions(
        plugin(&host, "check", &hostile("apply=trap")).error(),
        &[&trigger],
    );
    assert_mentions(
        plugin(&host, "check", &hostile("apply=skip")).error(),
        &["state version"],
    );
}
