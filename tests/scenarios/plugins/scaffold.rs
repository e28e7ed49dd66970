//! `plugin new`, outside the checkout.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use memo_testkit::Host;

use crate::support::{alice, assert_mentions, bookmark, one_post, serve};

/// The URL of one commit with the sources as they are now, committed or not.
fn repository_of(workspace: &Path) -> String {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sources.git");
    let _ = fs::remove_dir_all(&folder);
    let commit =
        "-c user.name=test -c user.email= -c commit.gpgsign=false commit --message sources";
    for arguments in [
        "init",
        "add Cargo.toml decoder host pkg/embed tests",
        commit,
    ] {
        let mut git = Command::new("git");
        git.args(arguments.split(' ')).current_dir(workspace);
        // The same sources give the same commit, which cargo has built already.
        git.envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|it| (it, "2020-01-01T00:00:00Z")));
        let output = git
            .env("GIT_DIR", &folder)
            .env("GIT_WORK_TREE", workspace)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    format!("file://{}", folder.display())
}

#[test]
fn a_new_crate_passes_its_tests_with_plain_cargo_and_swaps_in() {
    let (mut chain, post) = one_post();
    bookmark(&mut chain, post);
    chain.mine();
    let node = serve(&chain);
    let host = Host::synced(&node);
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let repository = repository_of(&workspace);
    let made = host.run(&["plugin", "new", "My Plugin", "--git", &repository]);
    let advice = made.text();
    let folder = host.folder().join("My Plugin");

    // The workspace's versions, which are downloaded already, and a build folder that lasts.
    fs::copy(workspace.join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("new-plugin");
    let commands = advice
        .lines()
        .filter_map(|it| it.trim().strip_prefix("cargo "));
    for arguments in commands {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(arguments.split(' '))
            .current_dir(&folder)
            .env("CARGO_TARGET_DIR", &target);
        let output = cargo.output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            output.status.success() && !printed.contains("warning"),
            "{printed}"
        );
        assert!(
            arguments != "test" || printed.contains("2 passed"),
            "{printed}"
        );
    }
    let file = advice
        .split(' ')
        .find_map(|it| it.strip_prefix("target/"))
        .unwrap();
    host.run(&["plugin", "swap", target.join(file).to_str().unwrap()])
        .text();

    assert_eq!(host.status()["plugin"]["name"], "my-plugin");
    let listed = host.json(&format!(
        "/v1/accounts/{}/bookmarks",
        alice().address("bchreg")
    ));
    assert_eq!(listed["items"][0]["text"], "hello");
}

#[test]
fn nothing_is_overwritten_and_a_name_must_suit_a_crate() {
    let host = Host::offline();
    host.run(&["plugin", "new", "mine", "--git", "https://example.com/\"x"])
        .text();
    let manifest = fs::read_to_string(host.folder().join("mine/Cargo.toml")).unwrap();
    assert_mentions(&manifest, &[r#"git = "https://example.com/\"x""#]);
    for (folder, cause) in [
        ("mine", "not empty"),
        ("7", "cannot name a crate"),
        ("memo_plugin", "a part of"),
    ] {
        assert_mentions(host.run(&["plugin", "new", folder]).error(), &[cause]);
    }
}
