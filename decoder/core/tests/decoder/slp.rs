//! The SLP parser and validator, against simpleledger's cases and real transactions.

use std::collections::HashMap;
use std::fs;

use memo_decoder::Transaction;
use memo_decoder::slp::{Holding, Message, SlpError};
use memo_testkit::slp::{self, FUNGIBLE, OPENINGS};
use memo_testkit::{MainnetBlock, shared};
use serde_json::{Value, json, to_value};

use crate::fixtures::{bytes, list, rows};

fn cases(name: &str) -> Option<Vec<Value>> {
    let file = fs::read(shared(&format!("vectors/slp/{name}.json"))?).unwrap();
    serde_json::from_slice(&file).unwrap()
}

fn message<'a>(transaction: &Transaction<'a>) -> Result<Message<'a>, SlpError> {
    Message::parse(transaction.outputs().next().map_or(&[], |it| it.script))
}

#[test]
fn each_script_case_is_read_or_refused() {
    let Some(cases) = cases("script_tests") else {
        return;
    };
    assert!(cases.len() >= 73);
    for case in &cases {
        let error = Message::parse(&bytes(&case["script"])).err();
        assert_eq!(error.is_none(), case["code"].is_null(), "{case}: {error:?}");
        assert_eq!(
            matches!(error, Some(SlpError::UnknownTokenType(_))),
            case["code"] == 255,
            "{case}"
        );
    }
}

#[test]
fn each_transaction_case_gets_its_verdict() {
    let Some(cases) = cases("tx_input_tests") else {
        return;
    };
    assert!(cases.len() >= 45);
    for case in &cases {
        let mut coins = HashMap::new();
        for parent in list(&case["when"]).iter().filter(|it| it["valid"] == true) {
            let raw = bytes(&parent["tx"]);
            let parent = Transaction::parse(&raw).unwrap();
            // One case calls a plain payment valid.
            let (Ok(message), txid) = (message(&parent), parent.txid()) else {
                continue;
            };
            let (token, token_type) = (message.token(txid), message.token_type);
            coins.extend(message.outputs().map(|(vout, quantity)| {
                (
                    (txid, vout),
                    Holding {
                        token,
                        token_type,
                        quantity,
                    },
                )
            }));
        }
        for child in list(&case["should"]) {
            let raw = bytes(&child["tx"]);
            let transaction = Transaction::parse(&raw).unwrap();
            let inputs = Vec::from_iter(
                transaction
                    .inputs()
                    .map(|it| coins.get(&(it.txid(), it.vout)).copied()),
            );
            let is_valid = message(&transaction).is_ok_and(|it| it.validate(&inputs).is_ok());
            assert_eq!(is_valid, child["valid"], "{}", case["description"]);
        }
    }
}

#[test]
fn the_messages_of_go_wallets_have_their_fields() {
    let Some(rows) = rows("memo") else { return };
    let rows = Vec::from_iter(rows.iter().filter(|it| it["expect"]["slp"].is_object()));
    assert!(rows.len() >= 3);
    for row in rows {
        let raw = bytes(&row["hex"]);
        let found = to_value(message(&Transaction::parse(&raw).unwrap()).unwrap()).unwrap();
        for (name, expected) in row["expect"]["slp"].as_object().unwrap() {
            let decimal = |it: &Value| json!(it.to_string().trim_matches('"'));
            let (ours, expected) = match name.as_str() {
                "token_type" => ("tokenType", expected.clone()),
                "token_id" => ("tokenId", expected.clone()),
                "doc_url" => ("documentUrl", expected.clone()),
                "doc_hash" => (
                    "documentHash",
                    json!(expected.as_str().filter(|it| !it.is_empty())),
                ),
                "baton_vout" => ("batonVout", expected.clone()),
                "amount" => ("amount", decimal(expected)),
                "amounts" => ("amounts", list(expected).iter().map(decimal).collect()),
                same => (same, expected.clone()),
            };
            assert_eq!(found[ours], expected, "{name} of {}", row["id"]);
        }
    }
}

#[test]
fn the_slp_transactions_of_mainnet_blocks_parse() {
    let Some(blocks) = MainnetBlock::all() else {
        return;
    };
    let txs = blocks.iter().flat_map(|it| it.block.txs());
    let slp = Vec::from_iter(txs.filter(|it| {
        it.decode().output[0]
            .script_pubkey
            .as_bytes()
            .starts_with(OPENINGS[0])
    }));
    assert!(!slp.is_empty());
    println!("{} SLP transactions", slp.len());
    for tx in slp {
        assert_eq!(
            message(&Transaction::parse(tx.bytes()).unwrap()).err(),
            None,
            "{tx:?}"
        );
    }
}

#[test]
fn every_opening_gives_the_same_message_and_a_sum_is_wider_than_its_amounts() {
    let script = slp::send(FUNGIBLE, "ab".repeat(32).parse().unwrap(), &[u64::MAX; 19]);
    let expected = Message::parse(&script).unwrap();
    assert_eq!(expected.total(), 19 * u128::from(u64::MAX));
    for opening in OPENINGS {
        let other = [opening, &script[OPENINGS[0].len()..]].concat();
        assert_eq!(Message::parse(&other).as_ref(), Ok(&expected));
    }
}

#[test]
fn a_genesis_that_is_cut_short_or_runs_on_is_refused() {
    let script = slp::genesis(FUNGIBLE, "T", Some(2), 1);
    assert!(Message::parse(&script).is_ok());
    for end in 0..script.len() {
        assert!(Message::parse(&script[..end]).is_err(), "{end}");
    }
    for byte in 0..=u8::MAX {
        assert!(
            Message::parse(&[&script[..], &[byte, 0]].concat()).is_err(),
            "{byte}"
        );
    }
}
