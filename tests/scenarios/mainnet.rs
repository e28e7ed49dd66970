//! Real mainnet blocks, each from a node that has no other.

use std::fs;

use memo_testkit::{Host, MainnetBlock, shared};
use serde_json::Value;

use crate::support::{record, text, txids};

const POST_ACTIONS: [&str; 3] = ["post", "reply", "topic_message"];

#[test]
fn each_block_alone_gives_its_posts_and_authors() {
    let (Some(blocks), Some(rows)) = (MainnetBlock::all(), shared("vectors/memo.jsonl")) else {
        return;
    };
    let rows = fs::read_to_string(rows).unwrap();
    let rows: Vec<Value> = (rows.lines().map(|line| serde_json::from_str(line).unwrap())).collect();

    let mut posts = 0;
    for mainnet in &blocks {
        let node = mainnet.serve_alone();
        let mut host = Host::new(&node).with("START_BLOCK_HEIGHT", mainnet.height);
        host.sync(&node);

        let mut top_level = Vec::new();
        for txid in mainnet.block.txs().iter().map(|tx| tx.txid()) {
            let row = rows.iter().find(|row| row["txid"] == txid.to_string());
            let expected = (row.map(|row| &row["expect"])).filter(|expected| {
                (POST_ACTIONS.iter()).any(|&action| expected["actions"][0]["action"] == action)
            });
            let found = record(&host, "post", txid);
            assert_eq!(found.is_some(), expected.is_some(), "{txid}");
            let (Some(found), Some(expected)) = (found, expected) else {
                continue;
            };
            let action = &expected["actions"][0];
            assert_eq!(text(&found["addr"]), expected["signer"], "{txid}");
            assert_eq!(text(&found["text"]), action["text"], "{txid}");
            assert_eq!(found["blockHeight"], mainnet.height, "{txid}");
            assert_eq!(found["seen"], u64::from(mainnet.block.header().time) * 1000);
            top_level.extend((action["action"] != "reply").then_some(txid));
            posts += 1;
        }
        top_level.sort_by_key(|txid| std::cmp::Reverse(txid.to_string()));
        assert_eq!(txids(&host.json("/posts/recent")["posts"]), top_level);
    }
    assert_eq!((blocks.len(), posts), (11, 12));
}
