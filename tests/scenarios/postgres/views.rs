//! The plugin's views say what `/v1` says, and the manual's queries run.

use std::collections::BTreeMap;

use itertools::Itertools;
use memo_testkit::script::{displayed, wire};
use memo_testkit::{Account, ChainBuilder, Host, Language, NodeConfig, Postgres, Story};
use serde_json::{Value, json};

use super::{postgres, report};
use crate::story::final_chain;
use crate::support::{POST, alice, mine_state_edges, serve, text};

const MANUAL: &str = include_str!("../../../docs/postgres.md");

fn objects(database: &Postgres, query: &str) -> Vec<Value> {
    let rows = database.rows(&format!("SELECT to_jsonb(it) FROM ({query}) it"));
    rows.iter()
        .map(|it| serde_json::from_str(it).unwrap())
        .collect()
}

/// Nothing may be pending.
pub fn assert_views_agree(host: &Host, database: &Postgres) {
    let totals = "SELECT (SELECT count(*) FROM memo.actions) actions, count(*) FILTER (WHERE action <> 'reply') posts,
        count(*) FILTER (WHERE action = 'reply') replies, (SELECT count(*) FROM memo.likes) likes,
        (SELECT sum(tip) FROM memo.likes) tips, (SELECT count(DISTINCT author) FROM memo.actions) accounts FROM memo.posts";
    let mut expected = host.json("/v1/stats")["totals"].take();
    expected.as_object_mut().unwrap().remove("follows");
    assert_eq!(objects(database, totals), [expected]);

    let posts = "SELECT txid, author, text, topic,
        (SELECT count(DISTINCT author) FROM memo.likes WHERE post = p.txid) likes,
        (SELECT coalesce(sum(tip), 0) FROM memo.likes WHERE post = p.txid) tips,
        (SELECT count(*) FROM memo.posts WHERE parent = p.txid) replies,
        (SELECT count(*) FROM memo.posts WHERE repost_of = p.txid) reposts
        FROM memo.posts p ORDER BY txid LIMIT 300";
    for row in objects(database, posts) {
        let post = host.json(&format!("/v1/posts/{}", text(&row["txid"])));
        let (counts, readable) = (
            &post["counts"],
            text(&post["text"]).replace('\0', "\u{fffd}"),
        );
        let expected = json!({
            "txid": post["txid"], "author": post["author"]["address"], "text": readable, "topic": post["topic"],
            "likes": counts["likes"], "tips": post["tips"], "replies": counts["replies"], "reposts": counts["reposts"],
        });
        assert_eq!(row, expected);
    }

    let accounts = "SELECT address, name, profile, picture,
        (SELECT count(*) FROM memo.follows WHERE followee = a.address) followers,
        (SELECT count(*) FROM memo.follows WHERE follower = a.address) following
        FROM (SELECT DISTINCT author AS address FROM memo.actions LIMIT 100) a LEFT JOIN memo.profiles USING (address)";
    for row in objects(database, accounts) {
        let account = host.json(&format!("/v1/accounts/{}", text(&row["address"])));
        let fields = ["address", "name", "profile", "picture"].map(|it| (it, &account[it]));
        let counts = ["followers", "following"].map(|it| (it, &account["counts"][it]));
        assert_eq!(
            row,
            json!(BTreeMap::from_iter(fields.into_iter().chain(counts)))
        );
    }
}

#[test]
fn they_agree_on_the_story() {
    let database = postgres!();
    let node = final_chain(&Story::load(), NodeConfig::default());
    node.mempool()
        .into_iter()
        .for_each(|it| node.remove_from_mempool(it));
    let host = Host::synced(&node);
    report(&host, &database);
    assert_views_agree(&host, &database);
}

#[test]
fn they_agree_on_shared_payments_late_posts_and_reversed_references() {
    let database = postgres!();
    let (mut chain, bob) = (ChainBuilder::new(1), Account::new(1));
    mine_state_edges(&mut chain);
    let late = chain.memo(&alice(), POST, &[b"late"]);
    chain.hold(late);
    for reference in [wire(late), displayed(late), [7; 32]] {
        chain
            .tx(&bob)
            .memo(0x04, &[&reference])
            .pay(&alice(), 700)
            .pay(&Account::new(2), 900)
            .send();
        chain.memo(&bob, 0x03, &[&reference, b"early"]);
        chain.memo(&bob, 0x0b, &[&reference]);
    }
    chain
        .tx(&bob)
        .memo(0x10, &[&[1], &[2], b"no post?"])
        .memo(POST, &[b"the post"])
        .send();
    chain
        .tx(&bob)
        .memo(0x01, &[b"first"])
        .memo(0x01, &[b""])
        .memo(0x05, &[b"kept"])
        .send();
    chain.mine();
    chain.release(late);
    chain.mine();
    let host = Host::synced(&serve(&chain));
    report(&host, &database);
    assert_views_agree(&host, &database);
    let tips =
        format!("SELECT tip FROM memo.likes WHERE post = '{late}' OR post IS NULL ORDER BY 1");
    assert_eq!(database.rows(&tips), ["0", "700", "700"]);
}

#[test]
fn the_manuals_queries_find_something_in_a_history_of_mainnets_shape() {
    let database = postgres!();
    let mut chain = ChainBuilder::new(1);
    chain.mainnet_history(10_000, &Language::new(1));
    let host = Host::synced(&serve(&chain));
    report(&host, &database);
    assert_views_agree(&host, &database);

    let section = MANUAL
        .split("\n## ")
        .find(|it| it.starts_with("Queries"))
        .unwrap();
    let queries = section
        .split("```sql")
        .skip(1)
        .map(|it| it.split_once("```").unwrap().0)
        .collect_vec();
    assert_eq!(queries.len(), 5);
    for query in queries {
        assert!(!database.rows(query).is_empty(), "{query}");
    }
}
