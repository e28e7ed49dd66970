//! Checks a proof as the host serves it.

use memo_decoder::proof::{Inclusion, prove_author};
use memo_decoder::{Network, Transaction};
use serde_json::Value;

/// The author on regtest, and the hash of the block.
#[track_caller]
pub fn check_proof(proof: &Value) -> (Option<String>, Option<String>) {
    let bytes = |hex: &Value| const_hex::decode(hex.as_str().expect("hex")).expect("hex");
    let list = |list: &Value| list.as_array().expect("a list").clone();
    let (raw, parents) = (
        bytes(&proof["transaction"]),
        Vec::from_iter(list(&proof["parents"]).iter().map(bytes)),
    );
    let transaction = Transaction::parse(&raw).expect("a transaction");
    let parents = Vec::from_iter(
        parents
            .iter()
            .map(|it| Transaction::parse(it).expect("a parent")),
    );
    let author = prove_author(&transaction, &parents).expect("the author should be proven");
    let mined = proof["block"].as_object().map(|block| {
        let branch = list(&block["branch"])
            .into_iter()
            .map(|it| it.as_str().expect("a hash").parse().expect("a hash"));
        let inclusion = Inclusion {
            header: &bytes(&block["header"]).try_into().expect("80 bytes"),
            index: block["index"].as_u64().expect("an index") as u32,
            branch: &Vec::from_iter(branch),
        };
        inclusion
            .verify(&transaction, 0.0)
            .expect("it should be in the block")
            .hash
            .to_string()
    });
    (
        author.map(|it| it.address(Network::Regtest).to_string()),
        mined,
    )
}
