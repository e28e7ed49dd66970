//! Transactions that a real node accepted, forgeries included.

use memo_decoder::{DecodedTransaction, KeyHash, Network, Signer, Transaction};
use serde_json::{Value, to_value};

use crate::fixtures::{bytes, list, text};

fn story() -> Option<Value> {
    let path = memo_testkit::shared("node/story.json")?;
    Some(serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap())
}

fn transactions(story: &Value) -> impl Iterator<Item = &Value> {
    story["txs"].as_object().unwrap().values()
}

fn account(story: &Value, user: &Value) -> KeyHash {
    KeyHash(
        bytes(&story["users"][text(user)]["hash160"])
            .try_into()
            .unwrap(),
    )
}

fn verified_signer(entry: &Value) -> Option<Signer> {
    let scripts: Vec<_> = list(&entry["spends"])
        .iter()
        .map(|coin| bytes(&coin["script"]))
        .collect();
    let spent: Vec<_> = scripts.iter().map(|script| Some(&script[..])).collect();
    Transaction::parse(&bytes(&entry["hex"]))
        .unwrap()
        .signer(&spent)
}

#[test]
fn spent_outputs_give_every_author() {
    let Some(story) = story() else { return };
    for entry in transactions(&story).filter(|entry| entry["signer"] != "miner") {
        let expected = entry["signer"].is_string().then(|| Signer {
            key_hash: account(&story, &entry["signer"]),
            verified: true,
        });
        assert_eq!(verified_signer(entry), expected, "{}", entry["label"]);
    }
}

#[test]
fn honest_authors_are_inferred_without_spent_outputs() {
    let Some(story) = story() else { return };
    for entry in transactions(&story).filter(|entry| entry.get("impersonates").is_none()) {
        let inferred = Transaction::parse(&bytes(&entry["hex"]))
            .unwrap()
            .signer(&[]);
        let expected = verified_signer(entry).map(|signer| Signer {
            verified: false,
            ..signer
        });
        assert_eq!(inferred, expected, "{}", entry["label"]);
    }
}

#[test]
fn no_forgery_is_verified_as_its_victim() {
    let Some(story) = story() else { return };
    let forgeries: Vec<_> = transactions(&story)
        .filter(|e| e.get("impersonates").is_some())
        .collect();
    assert_eq!(forgeries.len(), 4);
    for entry in forgeries {
        let victim = account(&story, &entry["impersonates"]);
        assert!(verified_signer(entry).is_none_or(|signer| signer.key_hash != victim));
        let inferred = Transaction::parse(&bytes(&entry["hex"]))
            .unwrap()
            .signer(&[]);
        assert!(inferred.is_none_or(|signer| !signer.verified));
    }
}

#[test]
fn actions_are_found_where_the_story_put_them_and_nowhere_else() {
    let Some(story) = story() else { return };
    for entry in transactions(&story) {
        let raw = bytes(&entry["hex"]);
        let transaction = Transaction::parse(&raw).unwrap();
        let decoded =
            to_value(DecodedTransaction::new(&transaction, &[], Network::Regtest)).unwrap();
        let (found, told) = (list(&decoded["actions"]), list(&entry["actions"]));
        assert_eq!(found.len(), told.len(), "{}", entry["label"]);
        for (found, told) in found.iter().zip(told) {
            assert_eq!(found["vout"], told["vout"]);
            // The story has its own field names, so only the values are compared.
            let user = told["user"]
                .as_str()
                .map(|user| &story["users"][user]["address"]);
            let values = ["text", "text_hex", "target", "topic"].map(|key| &told[key]);
            for value in values
                .into_iter()
                .chain(user)
                .filter(|value| !value.is_null())
            {
                let mut fields = found.as_object().unwrap().values();
                assert!(
                    fields.any(|field| field == value),
                    "{value} is not in {found}"
                );
            }
        }
    }
}
