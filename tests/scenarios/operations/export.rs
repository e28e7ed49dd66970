//! `export`.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use memo_testkit::plugins::first_release;
use memo_testkit::script::wire;
use memo_testkit::{Account, ChainBuilder, Host};
use serde_json::Value;

use crate::support::{POST, SET_NAME, alice, assert_mentions, mine_post, serve, swap, text};

#[track_caller]
fn export(host: &Host, flags: &[&str]) -> Vec<String> {
    let outcome = host.run(&[&["export"], flags].concat());
    let summary = |line| {
        let action: Value = serde_json::from_str(line).unwrap();
        format!("{} {}", action["height"], text(&action["action"]))
    };
    outcome.text().lines().map(summary).collect()
}

#[test]
fn confirmed_actions_are_selected_by_height_and_kind_with_or_without_a_host() {
    let mut chain = ChainBuilder::new(1);
    let first = mine_post(&mut chain, "two\nlines");
    chain.memo(&alice(), SET_NAME, &[b"Alice"]);
    mine_post(&mut chain, "second");
    chain.mine_empty(12);
    mine_post(&mut chain, "not final");
    let node = serve(&chain);
    let pending = chain.memo(&alice(), POST, &[b"pending"]);
    node.add_to_mempool(&chain.transaction(pending));
    let mut host = Host::synced(&node);
    host.wait_for_mempool(&node);

    let all = ["2 post", "3 setName", "3 post", "16 post"];
    let check = |host: &Host| {
        assert_eq!(export(host, &[]), all);
        assert_eq!(export(host, &["--from", "3", "--to", "3"]), all[1..3]);
        assert_eq!(export(host, &["--from", "4", "--to", "999"]), all[3..]);
        assert_eq!(export(host, &["--kind", "setName,like"]), all[1..2]);
        assert_eq!(export(host, &["--from", "17"]), all[..0]);
        assert_eq!(
            export(host, &["--from-height", "3", "--to-height", "3"]),
            all[1..3]
        );
        let action = host.run(&["export", "--to", "2"]).json();
        assert_eq!(action["txid"], first.to_string());
        assert_eq!(action["text"], "two\nlines");
        assert_eq!(action["author"]["address"], alice().address("bchreg"));
        let refusal = |flags: &[&str]| host.run(&[&["export"], flags].concat());
        assert_mentions(
            refusal(&["--kind", "psot"]).error(),
            &["--kind", "one of", "post"],
        );
        assert_mentions(refusal(&["--from", "3", "--to", "2"]).error(), &["above"]);
    };
    check(&host);
    host.stop();
    check(&host);
}

#[test]
fn a_reader_that_has_had_enough_is_no_error() {
    let mut chain = ChainBuilder::new(1);
    for number in 0..2000 {
        chain.memo(&alice(), POST, &[format!("post {number}").as_bytes()]);
    }
    chain.mine();
    let mut host = Host::synced(&serve(&chain));
    let check = |host: &Host| {
        let mut command = host.command(&["export"]);
        let command = command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap())
            .lines()
            .next();
        assert_mentions(&line.unwrap().unwrap(), &["\"post 0\""]);
        let outcome = process.wait_with_output().unwrap();
        assert!(outcome.status.success(), "{outcome:?}");
        assert_eq!(export(host, &[]).len(), 2000);
    };
    check(&host);
    host.stop();
    check(&host);
}

#[test]
fn a_mistyped_folder_is_not_created() {
    let host = Host::offline();
    for command in [&["export"][..], &["digest"], &["backup", "saved"]] {
        assert_mentions(host.run(command).error(), &["holds no index"]);
    }
    assert!(!host.data_dir().exists());
}

#[test]
fn csv_keeps_every_text_as_text() {
    let texts: [(&[u8], &str); 9] = [
        (b"=1+1", "'=1+1"),
        (b" @SUM(A1)", "' @SUM(A1)"),
        (b"+1", "'+1"),
        (b"\t-1", "'\t-1"),
        (b"'tis", "''tis"),
        (b"a = \"b\",\r\nc", "a = \"b\",\r\nc"),
        ("🌿".as_bytes(), "🌿"),
        (b"a\0b", "a\u{fffd}b"),
        (b"\xff", "\u{fffd}"),
    ];
    let mut chain = ChainBuilder::new(1);
    chain.memo(&alice(), SET_NAME, &[b"=cmd()"]);
    chain.set_clock(1_709_294_400);
    let posts = texts.map(|(bytes, _)| {
        let txid = chain.memo(&alice(), 0x0c, &[b"-topic", bytes]);
        chain.mine();
        txid
    });
    chain
        .tx(&Account::new(1))
        .memo(0x04, &[&wire(posts[0])])
        .pay(&alice(), 700)
        .send();
    chain.mine();
    let host = Host::synced(&serve(&chain));
    let read = |kind: &str| {
        let outcome = host.run(&["export", "--format", "csv", "--kind", kind]);
        let file = outcome.text().strip_prefix('\u{feff}').unwrap();
        let rows = csv::Reader::from_reader(file.as_bytes()).into_deserialize();
        rows.collect::<Result<Vec<HashMap<String, String>>, _>>()
            .unwrap()
    };

    let rows = read("topicMessage");
    assert!(rows.iter().map(|it| &it["text"]).eq(texts.map(|it| it.1)));
    assert!(
        rows.iter()
            .all(|it| it["topic"] == "'-topic" && it["author_name"] == "'=cmd()")
    );
    assert_eq!(
        [0, 7, 8].map(|it| &*rows[it]["text_hex"]),
        ["", "610062", "ff"]
    );
    assert_eq!(rows[0]["time"], "2024-03-01 12:00:00");
    let like = &read("like")[0];
    assert_eq!(
        [&like["reference"], &like["satoshis"]],
        [&posts[0].to_string(), "700"]
    );
    swap(&host, &first_release());
    assert_eq!(read("topicMessage"), rows);
}
