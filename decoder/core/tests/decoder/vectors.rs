//! Other people's bytes against independently computed expectations.

use std::collections::BTreeMap;
use std::io::Read;

use memo_decoder::{
    Action, Address, Block, Capability, DecodedScript, DecodedTransaction, Network, Token,
    Transaction, cashaddr, decode_script,
};
use serde_json::{Value, json, to_value};

use crate::fixtures::{bytes, list, rows, text};

const NETWORK: Network = Network::Mainnet;

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap().to_owned();
    words.fold(first, |all, word| {
        all + &word[..1].to_uppercase() + &word[1..]
    })
}

/// Expected actions or errors, with their names as we spell them.
fn respelled(entries: &Value) -> Value {
    let respell = |(key, value): (&String, &Value)| match key.as_str() {
        "action" | "error" => (key.clone(), camel_case(text(value)).into()),
        _ => (camel_case(key), value.clone()),
    };
    let entry =
        |entry: &Value| Value::Object(entry.as_object().unwrap().iter().map(respell).collect());
    list(entries).iter().map(entry).collect()
}

fn paid(transaction: &Transaction) -> Value {
    let mut totals = BTreeMap::<String, u64>::new();
    for output in transaction.outputs() {
        if let Some(address) = Address::from_script(output.script, NETWORK) {
            *totals.entry(address.to_string()).or_default() += output.satoshis;
        }
    }
    json!(totals)
}

#[test]
fn memo_rows() {
    let Some(rows) = rows("memo") else { return };
    assert!(rows.len() >= 146);
    for row in &rows {
        let (id, raw, expect) = (&row["id"], bytes(&row["hex"]), &row["expect"]);
        let decoded = if row["kind"] == "tx" {
            let transaction = Transaction::parse(&raw).unwrap();
            let decoded = to_value(DecodedTransaction::new(&transaction, &[], NETWORK)).unwrap();
            assert_eq!(decoded["txid"], row["txid"], "{id}");
            assert_eq!(decoded["verified"], false, "{id}");
            if let Some(expected) = expect.get("paid") {
                assert_eq!(&paid(&transaction), expected, "{id}");
            }
            for (_, action) in transaction.memo_outputs() {
                if let Ok(Action::Send { address, .. }) = action {
                    let (address, satoshis) = transaction.recipient(address, NETWORK);
                    assert_eq!(expect["paid"][address.to_string()], satoshis, "{id}");
                }
            }
            decoded
        } else {
            to_value(DecodedScript::new(&raw, NETWORK)).unwrap()
        };
        let errors: Value = list(&decoded["errors"])
            .iter()
            .map(|e| json!({ "vout": e["vout"], "code": e["code"], "error": e["error"] }))
            .collect();
        assert_eq!(decoded["signer"], expect["signer"], "{id}");
        assert_eq!(decoded["actions"], respelled(&expect["actions"]), "{id}");
        assert_eq!(errors, respelled(&expect["errors"]), "{id}");
    }
}

#[test]
fn tips_are_what_a_like_pays_the_author_of_its_post() {
    let Some(rows) = rows("memo") else { return };
    let likes: Vec<_> = rows
        .iter()
        .filter(|row| row["expect"].get("tip").is_some())
        .collect();
    assert!(likes.len() >= 3);
    for row in likes {
        let post = &row["expect"]["actions"][0]["post"];
        let post = bytes(&rows.iter().find(|row| row["txid"] == *post).unwrap()["hex"]);
        let author = Transaction::parse(&post)
            .unwrap()
            .signer(&[])
            .unwrap()
            .key_hash;
        let like = bytes(&row["hex"]);
        let like = Transaction::parse(&like).unwrap();
        let (address, paid) = like.recipient(author, NETWORK);
        let tip = if like.signer(&[]).unwrap().key_hash == author {
            0
        } else {
            paid
        };
        assert_eq!(
            json!({ "author": address, "sats": tip }),
            row["expect"]["tip"]
        );
    }
}

#[test]
fn encoding_gives_the_bytes_that_real_clients_wrote() {
    let Some(rows) = rows("memo") else { return };
    let mut compared = 0;
    for row in &rows {
        let raw = bytes(&row["hex"]);
        let scripts = match text(&row["kind"]) {
            "tx" => Transaction::parse(&raw)
                .unwrap()
                .outputs()
                .map(|o| o.script)
                .collect(),
            _ => vec![&raw[..]],
        };
        for script in scripts.into_iter().filter(|script| script.len() <= 223) {
            if let Some(Ok(action)) = decode_script(script) {
                assert_eq!(action.encode().as_deref(), Ok(script), "{}", row["id"]);
                compared += 1;
            }
        }
    }
    assert!(compared > 100, "{compared}");
}

fn token_json(token: Token) -> Value {
    let mut value = json!({ "category": token.category, "amount": token.amount.to_string() });
    if let Some(nft) = token.nft {
        let capability = match nft.capability {
            Capability::None => "none",
            Capability::Mutable => "mutable",
            Capability::Minting => "minting",
        };
        value["nft"] =
            json!({ "capability": capability, "commitment": const_hex::encode(nft.commitment) });
    }
    value
}

#[test]
fn cashtokens_rows() {
    let Some(rows) = rows("cashtokens") else {
        return;
    };
    assert!(rows.len() >= 414);
    for row in &rows {
        let raw = bytes(&row["hex"]);
        let found = if row["kind"] == "tx" {
            let outputs = Transaction::parse(&raw).unwrap().outputs().enumerate();
            let outputs = outputs.map(|(vout, output)| {
                json!({
                    "vout": vout,
                    "value": output.satoshis,
                    "locking_bytecode": const_hex::encode(output.script),
                    "token": output.token.map(token_json),
                })
            });
            json!({ "outputs": outputs.collect::<Value>() })
        } else if let Some((token, script)) = Token::split(&raw) {
            assert!(script.is_empty(), "{}", row["id"]);
            json!({ "token": token_json(token) })
        } else {
            json!({ "invalid": true })
        };
        assert_eq!(found, row["expect"], "{}", row["id"]);
    }
}

#[test]
fn cashaddr_rows() {
    let Some(rows) = rows("cashaddr") else { return };
    assert!(rows.len() >= 78);
    for row in &rows {
        let (address, prefix) = (text(&row["cashaddr"]), text(&row["prefix"]));
        assert!(cashaddr::verify(address, "").is_ok(), "{address}");
        assert!(
            cashaddr::verify(&format!("x{address}"), "").is_err(),
            "{address}"
        );
        if row["kind"] == "checksum" {
            continue;
        }
        let kind = u8::try_from(row["type"].as_u64().unwrap()).unwrap();
        let hash = bytes(&row["payload"]);
        assert_eq!(cashaddr::encode(prefix, kind, &hash).unwrap(), address);
        let payload = Ok(cashaddr::Payload { kind, hash });
        assert_eq!(cashaddr::decode(address, ""), payload);
        assert_eq!(
            cashaddr::decode(&address[prefix.len() + 1..], prefix),
            payload
        );
        if row["kind"] == "legacy" {
            let parsed = Address::parse(text(&row["legacy"]), NETWORK).unwrap();
            assert_eq!(parsed.to_string(), address);
        }
    }
}

#[test]
fn mainnet_blocks() {
    let Some(folder) = memo_testkit::shared("vectors/blocks") else {
        return;
    };
    let Some(rows) = rows("memo") else { return };
    let (mut blocks, mut actions) = (0, 0);
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let mut raw = Vec::new();
        let file = std::fs::File::open(&path).unwrap();
        flate2::read::GzDecoder::new(file)
            .read_to_end(&mut raw)
            .unwrap();

        let block = Block::parse(&raw).unwrap();
        let oracle: bitcoin::Block = bitcoin::consensus::deserialize(&raw).unwrap();
        assert!(
            path.to_str()
                .unwrap()
                .ends_with(&format!("-{}.bin.gz", block.hash()))
        );
        assert_eq!(
            block.previous().to_string(),
            oracle.header.prev_blockhash.to_string()
        );
        assert_eq!(block.time(), oracle.header.time);
        let txids = block.transactions().map(|tx| tx.txid().to_string());
        assert!(txids.eq(oracle.txdata.iter().map(|tx| tx.compute_txid().to_string())));

        for (index, transaction) in block.transactions().enumerate() {
            for (_, action) in transaction.memo_outputs() {
                let txid = transaction.txid().to_string();
                let row = rows.iter().find(|row| row["txid"] == txid).unwrap();
                assert_eq!(row["block"]["index"], index);
                let expected = camel_case(text(&row["expect"]["actions"][0]["action"]));
                assert_eq!(action.unwrap().name(), expected);
                actions += 1;
            }
        }
        blocks += 1;
    }
    assert_eq!((blocks, actions), (11, 17));
}
