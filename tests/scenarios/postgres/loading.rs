//! What is in the table, and how it gets there.

use std::time::Duration;

use ::postgres::fallible_iterator::FallibleIterator;
use itertools::Itertools;
use memo_testkit::{ChainBuilder, Host, NodeConfig, Story};
use serde_json::{Value, json};

use super::{actions, assert_equals_fresh_export, export, follow, grow, postgres, report};
use crate::story::final_chain;
use crate::support::{POST, alice, assert_mentions, mine_post, one_post, serve, text};

#[test]
fn the_story_has_a_row_for_each_line_of_json() {
    let database = postgres!();
    let node = final_chain(&Story::load(), NodeConfig::default());
    let mut host = Host::synced(&node);
    host.wait_for_mempool(&node);
    let outcome = export(&host, &database, &[]);
    assert_eq!(outcome.text(), "");
    assert_mentions(&outcome.stderr, &["exporting: height", "is at height 121"]);

    let lines = host.run(&["export"]);
    let rows = database.rows(
        "SELECT to_jsonb(a) || jsonb_build_object('time', extract(epoch FROM time)::bigint * 1000)
        FROM memo.actions a ORDER BY height, position, vout",
    );
    assert!(rows.len() > 50);
    for (row, line) in rows.iter().zip_eq(lines.text().lines()) {
        let [row, line] = [row, line].map(|it| serde_json::from_str::<Value>(it).unwrap());
        for column in ["txid", "vout", "height", "time", "action"] {
            assert_eq!(row[column], line[column], "{column} of {row}");
        }
        assert_eq!(row["author"], line["author"]["address"]);
        let block = node
            .block_at(row["height"].as_u64().unwrap() as u32)
            .unwrap();
        assert_eq!(row["block_hash"], block.hash().to_string());
        let later = [
            "txid",
            "height",
            "time",
            "author",
            "status",
            "item",
            "reference",
            "satoshis",
        ];
        for (name, value) in line
            .as_object()
            .unwrap()
            .iter()
            .filter(|it| !later.contains(&&**it.0))
        {
            let readable = value.as_str().map(|it| it.replace('\0', "\u{fffd}").into());
            assert_eq!(
                row["data"][name],
                readable.unwrap_or(value.clone()),
                "{name} of {row}"
            );
        }
    }
}

#[test]
fn another_run_adds_only_what_is_new_with_or_without_a_host() {
    let database = postgres!();
    let mut chain = ChainBuilder::new(1);
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    assert_mentions(&report(&host, &database), &["height 1: 0 actions added"]);
    node.reorg(0, &grow(&mut chain, 15, 20));
    host.wait_for_tip(&node);
    report(&host, &database);
    let versions = format!(
        "SELECT xmin, ctid FROM memo.actions WHERE height <= {} ORDER BY txid, vout",
        chain.height()
    );
    let before = database.rows(&versions);
    assert_mentions(&report(&host, &database), &[": 0 actions added"]);

    let post = mine_post(&mut chain, "one more");
    node.connect(chain.tip());
    host.wait_for_tip(&node);
    host.run(&["hide", "add", &post.to_string()]).text();
    host.stop();
    assert_mentions(&report(&host, &database), &[": 1 actions added"]);
    assert_eq!(database.rows(&versions), before);
    assert_equals_fresh_export(&host, &database);
}

#[test]
fn a_large_load_is_committed_in_parts_of_whole_blocks() {
    let database = postgres!();
    let mut chain = ChainBuilder::new(1);
    for _ in 0..5 {
        (0..100).for_each(|_| _ = chain.memo(&alice(), POST, &[&[b'x'; 90_000]]));
        chain.mine();
    }
    report(&Host::synced(&serve(&chain)), &database);
    let parts = "SELECT min(height), max(height), count(*) FROM memo.actions GROUP BY xmin::text ORDER BY 1";
    assert_eq!(database.rows(parts), ["2|5|400", "6|6|100"]);
}

#[test]
fn any_text_arrives_whole() {
    let database = postgres!();
    let mut rng = fastrand::Rng::with_seed(1);
    let long = String::from_iter((0..100_000).map(|_| rng.alphanumeric()));
    let texts: [&[u8]; 8] = [
        b"a\0b",
        b"\0\xff",
        b"bad \xc3( \xed\xa0\x80",
        br#"'); DROP TABLE actions; -- " \ \N \u0000 \."#,
        b"tab\tline\n\\.\r\n",
        "🌿 \u{feff}\u{2028}\u{fffd}".as_bytes(),
        long.as_bytes(),
        &[0; 100_000],
    ];
    let mut chain = ChainBuilder::new(1);
    let posts = texts.map(|it| chain.memo(&alice(), 0x0c, &[it, it]));
    chain.mine();
    let (node, mut client) = (serve(&chain), database.connect());
    let mut host = Host::synced(&node);
    report(&host, &database);
    // These meet indexes that exist.
    let more = texts.map(|it| chain.memo(&alice(), 0x0c, &[it, it]));
    node.connect(&chain.mine());
    host.wait_for_tip(&node);
    report(&host, &database);

    client.batch_execute("SET enable_seqscan = off").unwrap();
    for (bytes, txid) in texts.iter().cycle().zip(posts.iter().chain(&more)) {
        let readable = String::from_utf8_lossy(bytes).replace('\0', "\u{fffd}");
        let sql = "SELECT text, coalesce(text_bytes, convert_to(text, 'UTF8')), encode(topic_bytes, 'hex')
            FROM memo.posts WHERE txid = $1";
        let row = client.query_one(sql, &[&txid.to_string()]).unwrap();
        let hex = (readable.as_bytes() != *bytes).then(|| const_hex::encode(bytes));
        assert!(
            (row.get(0), row.get(1), row.get(2)) == (&*readable, *bytes, hex),
            "{readable:.40}"
        );
        let in_topic = client.query("SELECT FROM memo.posts WHERE topic = $1", &[&readable]);
        assert_eq!(in_topic.unwrap().len(), 2);
    }
}

#[test]
fn a_schema_may_have_any_name() {
    let database = postgres!();
    let host = Host::synced(&serve(&one_post().0));
    for name in [
        r#"x"; DROP SCHEMA public; --"#,
        "Mixed Case, 'n' \\ é",
        "select",
        "public",
    ] {
        for _ in 0..2 {
            export(&host, &database, &["--schema", name]).text();
        }
        let quoted = format!("\"{}\"", name.replace('"', "\"\""));
        assert_eq!(actions(&database, &quoted).len(), 1);
        assert_eq!(
            database.rows(&format!("SELECT text FROM {quoted}.posts")),
            ["hello"]
        );
    }
    for (name, why) in [
        (&*"x".repeat(64), "63 bytes"),
        ("", "63 bytes"),
        ("pg_x", "reserves"),
    ] {
        assert_mentions(
            export(&host, &database, &["--schema", name]).error(),
            &[why],
        );
    }
}

#[test]
fn each_block_and_each_reorg_is_notified() {
    let database = postgres!();
    let mut chain = one_post().0;
    let node = serve(&chain);
    let host = Host::synced(&node);
    let _exporter = follow(&host, &database);
    database.wait_for_tip(&node);
    let mut client = database.connect();
    client.batch_execute("LISTEN memo").unwrap();
    let mut hear = |count| {
        let mut notifications = client.notifications();
        let heard = notifications
            .timeout_iter(Duration::from_secs(120))
            .take(count);
        heard
            .map(|it| Ok(serde_json::from_str(it.payload()).unwrap()))
            .collect::<Vec<Value>>()
            .unwrap()
    };
    let notices = |chain: &ChainBuilder| {
        let blocks = chain.blocks().iter().enumerate().skip(3);
        blocks
            .map(|(height, it)| json!({ "event": "block", "height": height, "hash": it.hash() }))
            .collect_vec()
    };

    let mut rival = chain.fork();
    mine_post(&mut chain, "orphaned");
    chain.mine_empty(2);
    node.reorg(0, &chain.blocks()[3..]);
    assert_eq!(hear(3), notices(&chain));
    node.reorg(3, &rival.mine_empty(4));
    let heard = hear(5);
    assert_eq!(
        (text(&heard[0]["event"]), &heard[0]["from"]),
        ("reorg", &json!(3))
    );
    assert_eq!(heard[1..], notices(&rival));
    assert_eq!(database.rows("SELECT text FROM memo.posts"), ["hello"]);
}
