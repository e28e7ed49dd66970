//! The simulated node gives the replies that the real one gave.

use std::collections::{BTreeMap, BTreeSet};

use memo_testkit::{Fault, NodeConfig, SimNode, Story, Topic, TxIndex};
use serde::Deserialize;
use serde_json::Value;
use ureq::http::Request;

use crate::client;

/// Recorded fields that are not served.
const FIELDS_LEFT_OUT: [&str; 7] = [
    "ablastate",
    "asm",
    "chainwork",
    "difficulty",
    "size_on_disk",
    "usage",
    "warnings",
];

/// Recorded rows that are not compared, by the start of their label, with the number of them.
const ROWS_LEFT_OUT: [(&str, usize); 9] = [
    // Calls that an indexer has no use for.
    ("getchaintips", 1),
    ("getfinalizedblockhash", 1),
    ("getnetworkinfo", 1),
    ("error: not in mempool", 1),
    ("waitfornewblock", 1),
    ("sendrawtransaction", 10),
    ("REST headers", 1),
    // These describe a chain that was not recorded; `node.rs` tests what they show.
    ("getblockchaininfo, pruned", 1),
    ("getblockheader of a pruned block", 1),
];

const RECORDED_CLOCK: u64 = 1_750_335_400;
const RECORDED_ZMQ_PORT: &str = "28332";
const RECORDED_PRUNED_BLOCK: &str =
    "083d666a526a4cd9281de7c5e335623d253c7340dfe862fd24d6127e51eacbca";

#[derive(Deserialize)]
struct Row {
    label: String,
    node: String,
    http: String,
    auth: String,
    request: Option<String>,
    status: u16,
    headers: BTreeMap<String, String>,
    body: Option<String>,
    body_hex: Option<String>,
}

fn node_for(story: &Story, row: &Row) -> SimNode {
    let mut config = NodeConfig {
        rest: true,
        mock_time: Some(RECORDED_CLOCK),
        ..NodeConfig::default()
    };
    let mut fault = None;
    match row.node.as_str() {
        "txindex" => {
            config.zmq_topics = vec![Topic::HashBlock, Topic::RawBlock, Topic::RawTx];
            fault = row.label.contains("work queue").then_some(Fault::FullQueue);
        }
        "starting" => {
            if !row.label.contains("batch") {
                config.warmup_message = "Loading banlist...".into();
            }
            fault = Some(Fault::WarmingUp);
        }
        "no txindex, no zmq" => config.txindex = TxIndex::Off,
        "expired, cookie auth, no rest" => {
            config.user = "__cookie__".into();
            config.rest = false;
            fault = Some(Fault::Expired);
        }
        "cookie auth" => config.user = "__cookie__".into(),
        "pruned (another chain)" if row.label.contains("initial block download") => {
            config.prune_height = Some(0);
            config.initial_block_download = true;
            return story.genesis_node(config);
        }
        "pruned (another chain)" => config.prune_height = Some(100),
        other => panic!("no configuration for {other}"),
    }
    let node = story.final_node(config);
    if let Some(fault) = fault {
        node.inject(fault);
    }
    node
}

/// Puts this node's ZMQ port, and a block that it has pruned, in place of the recorded ones.
fn localize(recorded: &str, node: &SimNode) -> String {
    let mut text = recorded.to_owned();
    if let Some(port) = node.zmq_port() {
        // Double-spend proofs are not simulated.
        let proofs = r#"{"type":"pubhashds","address":"tcp://127.0.0.1:28332"},"#;
        text = text.replace(proofs, "");
        text = text.replace(&format!(":{RECORDED_ZMQ_PORT}\""), &format!(":{port}\""));
    }
    if let Some(block) = node.block_at(5) {
        text = text.replace(RECORDED_PRUNED_BLOCK, &block.hash().to_string());
    }
    text
}

fn replay(row: &Row, node: &SimNode) -> client::Reply {
    let (method, path) = row.http.split_once(" /").unwrap();
    let mut request = Request::builder()
        .method(method)
        .uri(node.url() + &localize(path, node));
    let NodeConfig { user, password, .. } = node.config();
    if row.auth != "none" {
        let password = if row.auth == "wrong" {
            "wrong"
        } else {
            &password
        };
        request = request.header("Authorization", client::authorization(&user, password));
    }
    let body = localize(row.request.as_deref().unwrap_or_default(), node);
    client::send(&client::agent(), request.body(body).unwrap()).unwrap()
}

fn remove_fields_left_out(value: &mut Value, removed: &mut BTreeSet<&str>) {
    match value {
        Value::Object(members) => {
            removed.extend(
                FIELDS_LEFT_OUT
                    .iter()
                    .filter(|name| members.remove(**name).is_some()),
            );
            members
                .values_mut()
                .for_each(|member| remove_fields_left_out(member, removed));
        }
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| remove_fields_left_out(item, removed)),
        _ => {}
    }
}

/// Amounts as they are written, which parsing would hide.
fn decimals(json: &str) -> Vec<&str> {
    let is_amount = |token: &&str| token.parse::<f64>().is_ok() && token.contains('.');
    let mut amounts: Vec<_> = json.split([':', ',', '}']).filter(is_amount).collect();
    amounts.retain(|amount| !amount.contains('e'));
    amounts.sort_unstable();
    amounts
}

#[test]
fn every_recorded_exchange_is_reproduced() {
    let story = Story::load();
    let mut removed = BTreeSet::new();
    let mut skipped = BTreeMap::new();
    for line in include_str!("../../data/story/rpc.jsonl").lines() {
        let row: Row = serde_json::from_str(line).unwrap();
        let label = &row.label;
        if let Some((start, _)) = ROWS_LEFT_OUT
            .iter()
            .find(|(start, _)| label.starts_with(start))
        {
            *skipped.entry(*start).or_default() += 1;
            continue;
        }
        let node = node_for(&story, &row);
        let reply = replay(&row, &node);
        assert_eq!(reply.status(), row.status, "{label}");
        for (name, value) in row
            .headers
            .iter()
            .filter(|(name, _)| *name != "Content-Length")
        {
            assert_eq!(reply.headers()[name], value, "{label}");
        }
        let Some(recorded) = row.body.map(|body| localize(&body, &node)) else {
            assert_eq!(
                Some(const_hex::encode(reply.body())),
                row.body_hex,
                "{label}"
            );
            continue;
        };
        let served = str::from_utf8(reply.body()).unwrap();
        if FIELDS_LEFT_OUT
            .iter()
            .any(|name| recorded.contains(&format!("\"{name}\":")))
        {
            let mut expected = serde_json::from_str(&recorded).unwrap();
            remove_fields_left_out(&mut expected, &mut removed);
            assert_eq!(client::json_of(&reply), expected, "{label}");
            assert_eq!(decimals(served), decimals(&recorded), "{label}");
        } else {
            assert_eq!(served, recorded, "{label}");
        }
    }
    assert_eq!(skipped, BTreeMap::from(ROWS_LEFT_OUT));
    assert_eq!(removed, BTreeSet::from(FIELDS_LEFT_OUT));
}
