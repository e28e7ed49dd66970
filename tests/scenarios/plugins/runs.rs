//! Plugins that take many blocks in one call, and blocks whose writes are too many for memory.

use std::fs;

use memo_testkit::plugins::hostile;
use memo_testkit::{Account, ChainBuilder, Host, Txid};

use super::{fresh_digest, stored};
use crate::support::{
    POST, assert_mentions, digest, metrics, mine_post, plugin, post_text, serve, swap, txids,
};

/// Each in a block of its own, and all of them final.
fn final_posts(chain: &mut ChainBuilder, texts: &[&str]) -> Vec<Txid> {
    let posts = texts.iter().map(|text| mine_post(chain, text)).collect();
    chain.mine_empty(12);
    posts
}

#[test]
fn a_failure_in_a_run_names_its_transaction_and_keeps_the_blocks_before_it() {
    let mut chain = ChainBuilder::new(1);
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    swap(&host, &hostile("runs=yes apply=trap"));

    let known = chain.blocks().len();
    let posts = final_posts(&mut chain, &["before", "boom", "after"]);
    host.stop();
    node.reorg(0, &chain.blocks()[known..]);
    host.start();
    let health = host.wait_for_health("stuck");
    assert_mentions(&health.body, &[&posts[1].to_string()]);
    assert_eq!(stored(&host), posts[..1]);

    for (how, reason) in [
        ("key", "wrote a key"),
        ("value", "wrote a key"),
        ("loop", "fuel"),
    ] {
        let outcome = plugin(
            &host,
            "swap",
            &hostile(&format!("runs=yes state=2 apply={how}")),
        );
        assert_mentions(outcome.error(), &[&posts[1].to_string(), reason]);
    }
}

#[test]
fn a_run_that_scans_or_outlasts_its_fuel_writes_what_its_transactions_do_singly() {
    let mut chain = ChainBuilder::new(1);
    final_posts(&mut chain, &["post"; 30]);
    let node = serve(&chain);
    let host = Host::synced(&node);
    for (state, how) in (1..).zip(["slow", "scan"]) {
        swap(
            &host,
            &hostile(&format!("runs=yes state={state} apply={how}")),
        );
        assert_eq!(stored(&host).len(), 30);
        assert_eq!(
            digest(&host),
            fresh_digest(&node, &hostile(&format!("apply={how}")))
        );
    }
}

#[test]
fn a_plugin_that_remembers_gets_an_instance_for_each_block_and_may_not_ask_for_runs() {
    let mut chain = ChainBuilder::new(1);
    for number in 0..5 {
        chain.memo(&Account::new(number), POST, &[b"post"]);
    }
    final_posts(&mut chain, &["post"; 3]);
    let node = serve(&chain);
    let host = Host::synced(&node);
    swap(&host, &hostile("apply=count"));
    let counts: Vec<u32> = serde_json::from_value(host.json("/numbers")).unwrap();
    let firsts = counts.iter().filter(|&&it| it == 0).count();
    assert_eq!((counts.iter().max(), firsts), (Some(&5), 3));

    let check = |script| plugin(&host, "check", &hostile(script));
    assert_mentions(
        check("runs=yes state=2 apply=count").error(),
        &["remember nothing"],
    );
    assert_mentions(
        check("runs=yes state=2").text(),
        &["replayed 8 transactions"],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_block_of_posts_is_served_from_disk_then_undone_or_made_final() {
    let mut chain = ChainBuilder::new(1);
    let kept = mine_post(&mut chain, "kept");
    let (node, mut other) = (serve(&chain), chain.fork());
    let mut host = Host::synced(&node);
    let nameless_files = |host: &Host| {
        let open = fs::read_dir(format!("/proc/{}/fd", host.pid())).unwrap();
        let names = open.filter_map(|it| fs::read_link(it.ok()?.path()).ok());
        let in_database = names.filter(|it| it.starts_with(host.data_dir().join("db")));
        in_database
            .filter(|it| it.to_string_lossy().ends_with("(deleted)"))
            .count()
    };
    let fill = |chain: &mut ChainBuilder, word: &str| {
        let posts = (0..12_000).map(|number| {
            let text = format!("{word} number {number:05}{}", " and so on".repeat(15));
            chain.memo(&Account::new(number % 50), POST, &[text.as_bytes()])
        });
        (posts.collect::<Vec<_>>(), chain.mine())
    };
    let found =
        |host: &Host, term| txids(&host.json(&format!("/v1/search/posts?q={term}"))["items"]);

    let (undone, block) = fill(&mut other, "undone");
    node.connect(&block);
    host.wait_for_tip(&node);
    assert_eq!(nameless_files(&host), 1);
    assert_eq!(found(&host, "undone+number+07777"), [undone[7777]]);
    assert_eq!(txids(&host.json("/v1/posts")["items"]).len(), 50);

    let (posts, block) = fill(&mut chain, "final");
    node.reorg(1, &[vec![block], chain.mine_empty(1)].concat());
    host.wait_for_tip(&node);
    node.reorg(0, &chain.mine_empty(11));
    host.wait_for_tip(&node);
    host.wait_for("the files to go", |host| {
        (nameless_files(host) == 0).then_some(())
    });
    assert!(metrics(&host)[r#"stage_seconds_total{stage="commit"}"#] > 0.0);
    host.kill();
    host.sync(&node);
    assert_eq!(found(&host, "final+number+07777"), [posts[7777]]);
    assert_eq!(post_text(&host, kept).as_deref(), Some("kept"));
    assert_eq!(digest(&host), digest(&Host::synced(&node)));
    assert_mentions(host.run(&["verify"]).text(), &["equals a replay"]);
}
