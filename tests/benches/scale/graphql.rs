//! GraphQL's pages beside those of `/v1`, and queries without end.

use std::time::Instant;

use memo_testkit::{Host, Language};
use serde_json::{Value, json};

use super::reads::{page_in, quantile, time};
use super::{MAINNET_ACTIONS, load, settled_disk_use};
use crate::sized;
use crate::table::{Table, Target};

const PAGE: &str = "query ($start: Date) { posts_newest(limit: 50, start: $start) {
    tx_hash text seen lock { address profile { name { name } } } likes { tx_hash tip } replies { tx_hash text } } }";
const ROUNDS: u64 = 300;
/// Each is a start, and a cycle to repeat after it.
const ENDLESS: [(&str, &str); 4] = [
    ("posts_newest(limit: 1000) {", "lock { profile { posts {"),
    (
        "posts_newest(limit: 1000) {",
        "lock { profile { followers {",
    ),
    (
        "posts_newest(limit: 1000) {",
        "lock { profile { posts { likes { post {",
    ),
    (
        "posts_newest(limit: 1000) { tx {",
        "outputs { lock { profile { posts { tx {",
    ),
];

pub fn measure(table: &mut Table) {
    let loaded = load(sized(MAINNET_ACTIONS), &Language::new(1));
    let host = &loaded.host;
    settled_disk_use(host);
    page_in(host);

    let newest = (0..ROUNDS).map(|round| {
        // Each differs, so that no cache of replies has it.
        (
            ask(host, PAGE, json!({ "round": round })).0,
            time(host, &format!("/v1/posts?since={round}")),
        )
    });
    compare(table, "The 50 newest posts by GraphQL", newest);
    page_in(host);
    let end = host.json("/v1/posts")["items"][0]["time"].as_u64().unwrap();
    let older = (1..=ROUNDS).map(|round| {
        let [own, other] = [0, 1].map(|it| end - (2 * round + it) * sized(4 * 86_400_000) as u64);
        let start = chrono::DateTime::from_timestamp_millis(own as i64)
            .unwrap()
            .to_rfc3339();
        let (took, reply) = ask(host, PAGE, json!({ "start": start }));
        assert_eq!(
            reply["data"]["posts_newest"].as_array().map(Vec::len),
            Some(50),
            "{reply}"
        );
        (took, time(host, &format!("/v1/posts?until={other}")))
    });
    compare(table, "A new page of older ones", older);

    let refusals = ENDLESS.map(|(start, cycle)| {
        let opened = format!("{{ {start} {}", cycle.repeat(6));
        let query = format!(
            "{opened} __typename {}",
            "}".repeat(opened.matches('{').count())
        );
        page_in(host);
        let (took, reply) = ask(host, &query, json!({}));
        assert_eq!(
            reply["errors"][0]["extensions"]["code"], "tooCostly",
            "{reply}"
        );
        println!("  {took:.0} ms: {}", reply["errors"][0]["message"]);
        took
    });
    (table.add(
        "The slowest refusal of a cyclic query",
        "ms",
        [quantile(&refusals, 1.0)],
    ))
    .target(Target::AtMost(1000.0));
}

fn compare(table: &mut Table, name: &str, pairs: impl Iterator<Item = (f64, f64)>) {
    let (times, baseline): (Vec<_>, Vec<_>) = pairs.unzip();
    (table.add(name, "ms", [quantile(&times, 0.5)]))
        .beside("Under /v1", [quantile(&baseline, 0.5)])
        .target(Target::RatioAtMost(2.0));
}

/// With the milliseconds that it took.
fn ask(host: &Host, query: &str, variables: Value) -> (f64, Value) {
    let (body, started) = (
        json!({ "query": query, "variables": variables }).to_string(),
        Instant::now(),
    );
    let reply = host.post("/graphql", body);
    (started.elapsed().as_secs_f64() * 1000.0, reply.json())
}
