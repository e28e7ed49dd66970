//! `memo-host decode`, which needs neither a node nor a data folder.

use memo_testkit::{ChainBuilder, Host, Tx};
use serde_json::json;

use crate::support::{POST, alice, assert_mentions, one_post};

fn post() -> Tx {
    let (chain, txid) = one_post();
    chain.transaction(txid)
}

#[test]
fn it_prints_the_signer_and_actions_and_leaves_no_files() {
    let (host, post) = (Host::offline(), post());
    let decoded = host.run(&["decode", &post.hex()]).json();

    assert_eq!(decoded["txid"], post.txid().to_string());
    assert_eq!(decoded["signer"], alice().address("bitcoincash"));
    assert_eq!(decoded["verified"], false);
    assert_eq!(decoded["actions"][0]["action"], "post");
    assert_eq!(decoded["actions"][0]["text"], "hello");
    assert_eq!(decoded["errors"], json!([]));
    assert_eq!(host.folder().read_dir().unwrap().count(), 0);
}

#[test]
fn the_network_decides_the_address() {
    for (network, prefix) in [("regtest", "bchreg"), ("chipnet", "bchtest")] {
        let outcome = Host::offline().run(&["decode", &post().hex(), "--network", network]);
        assert_eq!(outcome.json()["signer"], alice().address(prefix));
    }
}

#[test]
fn hex_is_taken_as_people_paste_it() {
    let (host, hex) = (Host::offline(), post().hex());
    let split = |width| -> Vec<_> {
        let starts = (0..hex.len()).step_by(width);
        (starts.map(|start| &hex[start..hex.len().min(start + width)])).collect()
    };
    let expected = host.run(&["decode", &hex]).json();
    let forms = [
        hex.to_uppercase(),
        format!("0x{hex}"),
        format!("  \"{hex}\"\n"),
        format!("\u{feff}{hex}\r\n"),
        split(2).join(" "),
        split(61).join("\r\n"),
    ];
    for form in forms {
        assert_eq!(host.run(&["decode", &form]).json(), expected, "{form:?}");
        let piped = host.run_with_input(&["decode"], form.as_bytes());
        assert_eq!(piped.json(), expected, "{form:?}");
    }
    let unquoted = [vec!["decode"], split(32)].concat();
    assert_eq!(host.run(&unquoted).json(), expected);
    assert_eq!(
        host.run_with_input(&["decode", "-"], hex.as_bytes()).json(),
        expected
    );
}

#[test]
fn a_malformed_output_is_reported_with_its_reason() {
    let mut chain = ChainBuilder::new(1);
    let txid = (chain.tx(&alice()).memo(0x04, &[&[7; 31]]))
        .memo(POST, &[b"fine"])
        .send();
    let decoded = (Host::offline().run(&["decode", &chain.transaction(txid).hex()])).json();

    assert_eq!(decoded["errors"][0]["vout"], 0);
    assert_eq!(decoded["errors"][0]["error"], "fieldLength");
    assert_eq!(decoded["actions"][0]["text"], "fine");
}

#[test]
fn what_is_no_transaction_is_refused_with_the_reason() {
    let (host, post) = (Host::offline(), post());
    let hex = post.hex();
    let cases = [
        ("", "no hex"),
        ("02000g", "'g'"),
        (&hex[1..], "odd number"),
        (&post.txid().to_string(), "txid"),
        (&hex[..hex.len() - 10], "transaction"),
    ];
    for (input, reason) in cases {
        let outcome = host.run_with_input(&["decode"], input.as_bytes());
        assert_mentions(outcome.error(), &[reason]);
        assert_eq!(outcome.stdout, "");
    }
}
