//! The edges of decoding and encoding that no public sample reaches.

use memo_decoder::{
    Action, Code, EncodeError, FieldValue, KeyHash, MEMO_PREFIX, Network, Reason, SaleItem,
    SaleSignature, Text, Transaction, Txid, decode_script,
};

use crate::fixtures::{ALL, key, memo, p2pkh, p2sh, signature, transaction, with_token};

const ID: [u8; 32] = [5; 32];
const TXID: Txid = Txid::from_wire(ID);

fn decoded(script: &[u8]) -> Action<'_> {
    decode_script(script).unwrap().unwrap()
}

fn post_with(fields: &[u8]) -> Vec<u8> {
    [&memo(0x02, &[]), fields].concat()
}

#[test]
fn only_the_start_of_a_script_makes_it_memo() {
    for script in [
        &b""[..],
        b"\x6a",
        b"\x00\x6a\x02\x6d\x02\x01a",
        b"\x6a\x03\x6d\x02a",
        b"\x6a\x4c\x02\x6d\x02\x01a",
        b"\x6a\x02\x8d\x02\x01a",
    ] {
        assert_eq!(decode_script(script), None);
    }
}

#[test]
fn every_kind_of_push_is_data() {
    for (fields, text) in [
        (&b"\x01a"[..], &b"a"[..]),
        (b"\x4c\x01a", b"a"),
        (b"\x4d\x01\x00a", b"a"),
        (b"\x4e\x01\x00\x00\x00a", b"a"),
        (b"\x4f", b"\x81"),
        (b"\x51", b"\x01"),
        (b"\x60", b"\x10"),
    ] {
        assert_eq!(
            decoded(&post_with(fields)),
            Action::Post { text: Text(text) }
        );
    }
}

#[test]
fn numbers_may_be_opcodes_bytes_or_empty() {
    let poll = Action::PollCreate {
        poll_type: 2,
        option_count: 0,
        question: "?".into(),
    };
    assert_eq!(decoded(&memo(0x10, &[&[2], &[0], b"?"])), poll);
    assert_eq!(decoded(b"\x6a\x02\x6d\x10\x52\x00\x01?"), poll);
}

#[test]
fn some_texts_may_be_empty_or_absent() {
    let vote = Action::PollVote {
        target: TXID,
        text: Text::default(),
    };
    assert_eq!(decoded(&memo(0x14, &[&ID])), vote);
    assert_eq!(decoded(&memo(0x14, &[&ID, b""])), vote);
    assert_eq!(
        decoded(&memo(0x01, &[b""])),
        Action::SetName {
            name: Text::default()
        }
    );
}

#[test]
fn rejections_have_a_name_and_a_reason() {
    for (script, name, message) in [
        (
            MEMO_PREFIX.to_vec(),
            "malformedScript",
            "the script ends before its action code",
        ),
        (
            post_with(b"\x05abc"),
            "malformedScript",
            "action 6d02: a push runs past the end of the script",
        ),
        (
            post_with(b"\x4d\x01"),
            "malformedScript",
            "action 6d02: a push runs past the end of the script",
        ),
        (
            post_with(b"\x01a\x50"),
            "malformedScript",
            "action 6d02: opcode 50 is not a push",
        ),
        (
            memo(0x08, &[b"url"]),
            "unknownAction",
            "unknown action code 6d08",
        ),
        (
            memo(0x03, &[&[5; 40]]),
            "pushCount",
            "action 6d03: too few pushes after the code: found 1, needs 2",
        ),
        (
            memo(0x02, &[b"a", b"b"]),
            "pushCount",
            "action 6d02: too many pushes after the code: found 2, takes 1",
        ),
        (
            memo(0x30, &[&[1], &ID]),
            "pushCount",
            "action 6d30: the pushes end before `vout`",
        ),
        (
            memo(0x04, &[&[5; 31]]),
            "fieldLength",
            "action 6d04: `post` has 31 byte(s) and must have 32",
        ),
        (
            memo(0x10, &[b"12", b"2", b"?"]),
            "fieldLength",
            "action 6d10: `pollType` has 2 byte(s) and must have 1",
        ),
        (
            memo(0x30, &[&[8]]),
            "fieldLength",
            "action 6d30: item type 8 is not one of 1 to 7",
        ),
        (
            memo(0x0c, &[b"", b"a"]),
            "emptyText",
            "action 6d0c: `topic` must not be empty",
        ),
    ] {
        let rejection = decode_script(&script).unwrap().unwrap_err();
        assert_eq!((rejection.name(), &*rejection.to_string()), (name, message));
        assert_eq!(rejection.code(), script.get(3).copied().map(Code));
    }
}

#[test]
fn a_bad_output_hides_no_other() {
    let scripts = [
        p2pkh(KeyHash([1; 20])),
        post_with(b"\x4e\xff\xff\xff\xff"),
        with_token(&memo(0x02, &[b"a"])),
        memo(0x04, &[&ID]),
    ];
    let raw = transaction(&[vec![]], &scripts.map(|script| (0, script)));
    let found: Vec<_> = Transaction::parse(&raw)
        .unwrap()
        .memo_outputs()
        .map(|(vout, decoded)| (vout, decoded.map_or_else(|e| e.name(), |a| a.name())))
        .collect();
    assert_eq!(found, [(1, "malformedScript"), (2, "post"), (3, "like")]);
}

#[test]
fn limits_count_bytes_and_bind_only_writers() {
    let text = "é".repeat(110);
    let post = Action::Post {
        text: text.as_str().into(),
    };
    assert_eq!(post.text_left(), Some(-3));
    assert_eq!(
        post.encode(),
        Err(EncodeError::TextTooLong {
            over: 3,
            limit: 217
        })
    );
    assert_eq!(decoded(&memo(0x02, &[text.as_bytes()])), post);

    let full = Action::Post {
        text: Text(&[b'a'; 217]),
    };
    assert_eq!(full.encode().unwrap().len(), 223);
    let message = Action::TopicMessage {
        topic: Text(&[b'a'; 200]),
        text: Text(&[b'b'; 15]),
    };
    assert_eq!(
        message.encode(),
        Err(EncodeError::TextTooLong {
            over: 1,
            limit: 214
        })
    );
    assert_eq!(Action::Like { post: TXID }.text_left(), None);
}

#[test]
fn the_encoder_refuses_what_would_not_be_read_back() {
    let empty = Action::Reply {
        parent: TXID,
        text: Text::default(),
    };
    assert_eq!(
        empty.encode(),
        Err(EncodeError::Invalid(Reason::EmptyText { field: "text" }))
    );

    let sale = |count| Action::TokenSell {
        items: vec![
            SaleItem::Input {
                txid: TXID,
                vout: 0
            };
            count
        ],
    };
    assert!(matches!(
        sale(0).encode(),
        Err(EncodeError::Invalid(Reason::TooFewPushes { .. }))
    ));
    assert_eq!(
        sale(6).encode(),
        Err(EncodeError::ScriptTooLong { over: 3 })
    );

    let like_a_key = SaleSignature {
        signature: &[4; 65],
        pubkey: None,
    };
    let signatures = Action::TokenSignature {
        target: TXID,
        signatures: vec![like_a_key; 2],
    };
    assert_eq!(signatures.encode(), Err(EncodeError::Ambiguous));
}

#[test]
fn any_sale_signature_may_lack_its_key() {
    let (signature, key) = (&signature(ALL)[..], &key(1)[..]);
    let signatures = [None, Some(key)]
        .map(|pubkey| SaleSignature { signature, pubkey })
        .into();
    let script = memo(0x32, &[&ID, signature, signature, key]);
    assert_eq!(
        decoded(&script),
        Action::TokenSignature {
            target: TXID,
            signatures
        }
    );
    let script = memo(0x32, &[&ID, key]);
    assert_eq!(
        decode_script(&script).unwrap().unwrap_err().name(),
        "fieldLength"
    );
}

#[test]
fn the_outputs_tell_whom_a_send_pays() {
    let [both, script, unpaid] = [1, 2, 3].map(|byte| KeyHash([byte; 20]));
    let outputs = [
        (1, p2sh(both.0)),
        (20, p2pkh(both)),
        (u64::MAX, p2sh(script.0)),
        (300, with_token(&p2pkh(both))),
        (1, p2sh(script.0)),
    ];
    let raw = transaction(&[vec![]], &outputs);
    let recipient = |hash| {
        let (address, satoshis) = Transaction::parse(&raw)
            .unwrap()
            .recipient(hash, Network::Mainnet);
        assert_eq!(address.hash(), hash.0);
        (address.key_hash(), satoshis)
    };
    assert_eq!(recipient(both), (Some(both), 320));
    assert_eq!(recipient(script), (None, u64::MAX));
    assert_eq!(recipient(unpaid), (Some(unpaid), 0));
}

#[test]
fn an_action_is_made_only_of_its_own_fields() {
    let (txid, text) = (FieldValue::Txid(TXID), Text::from("Hi"));
    assert_eq!(
        Action::from_fields(Code(0x03), &[txid, FieldValue::Text(text)]),
        Some(Action::Reply { parent: TXID, text })
    );
    let (number, text) = (FieldValue::Number, FieldValue::Text(text));
    for (code, values) in [
        (0x03, &[text, txid][..]),
        (0x03, &[txid]),
        (0x10, &[number(1), number(256), text]),
        (0x99, &[text]),
    ] {
        assert_eq!(Action::from_fields(Code(code), values), None);
    }
}
