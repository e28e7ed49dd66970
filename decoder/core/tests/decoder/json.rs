//! The parts of the JSON shapes that the vectors leave open.

use memo_decoder::{
    Address, DecodedAction, DecodedScript, DecodedTransaction, KeyHash, Network, Transaction,
};
use serde_json::{json, to_value};

use crate::fixtures::{ALL, key, memo, p2pkh, p2sh, pushes, signature, transaction, with_token};

const NETWORK: Network = Network::Regtest;

#[test]
fn a_transaction_has_its_author_actions_and_errors() {
    let author = KeyHash::of(&key(1));
    let outputs = [
        (0, memo(0x0c, &[b"a\xff", b"b"])),
        (0, memo(0xa1, &[b"\x01\x02", b""])),
    ];
    let raw = transaction(&[pushes(&[&signature(ALL), &key(1)])], &outputs);
    let transaction = Transaction::parse(&raw).unwrap();
    let decoded = DecodedTransaction::new(&transaction, &[Some(&p2pkh(author))], NETWORK);
    let expected = json!({
        "txid": transaction.txid().to_string(),
        "signer": author.address(NETWORK).to_string(),
        "verified": true,
        "actions": [{
            "vout": 0, "code": "6d0c", "action": "topicMessage",
            "topic": "a\u{fffd}", "topicHex": "61ff", "text": "b",
        }],
        "errors": [{
            "vout": 1, "code": "6da1", "error": "unknownAction",
            "message": "unknown action code 6da1", "pushes": ["0102", ""],
        }],
    });
    assert_eq!(to_value(decoded).unwrap(), expected);
}

#[test]
fn an_action_flattens_into_another_object() {
    #[derive(serde::Serialize)]
    struct Event<'a> {
        height: u32,
        #[serde(flatten)]
        action: DecodedAction<'a>,
    }

    let raw = transaction(
        &[vec![]],
        &[(9, p2sh([3; 20])), (0, memo(0x24, &[&[3; 20], b"hi"]))],
    );
    let transaction = Transaction::parse(&raw).unwrap();
    let (vout, action) = transaction.memo_outputs().next().unwrap();
    let action = DecodedAction::new(&transaction, vout, &action.unwrap(), NETWORK);
    let expected = json!({
        "height": 7, "vout": 1, "code": "6d24", "action": "send",
        "address": Address::from_script_hash([3; 20], NETWORK), "text": "hi",
    });
    assert_eq!(to_value(Event { height: 7, action }).unwrap(), expected);
}

#[test]
fn sale_items_show_addresses_and_exact_amounts() {
    let script = memo(0x30, &[&[4], &[1; 20], &[0xff; 8], &[7], &[2; 20], &[0; 8]]);
    let decoded = to_value(DecodedScript::new(&with_token(&script), NETWORK)).unwrap();
    let expected = json!([
        { "type": 4, "address": KeyHash([1; 20]).address(NETWORK), "amount": u64::MAX.to_string() },
        { "type": 7, "address": Address::from_script_hash([2; 20], NETWORK), "amount": "0" },
    ]);
    assert_eq!(decoded["actions"][0]["items"], expected);
}

#[test]
fn a_script_that_is_not_memo_has_nothing() {
    let decoded = to_value(DecodedScript::new(&p2sh([0; 20]), NETWORK)).unwrap();
    assert_eq!(decoded, json!({ "actions": [], "errors": [] }));
}
