//! Nothing is credited to an account that did not sign it.

use memo_testkit::{Account, ChainBuilder, Forgery, Host, NodeConfig, SimNode, TxIndex};
use serde_json::{Value, json};

use crate::support::{POST, SET_NAME, alice, record, txids};

const FOLLOW: u8 = 0x06;

fn forgeries_fail(txindex: TxIndex) {
    let mut chain = ChainBuilder::new(1);
    chain.memo(&alice(), SET_NAME, &[b"Alice"]);
    let genuine = chain.memo(&alice(), POST, &[b"genuine"]);
    chain.mine();
    let mut forged = Vec::new();
    for how in Forgery::ALL {
        for (code, field) in [
            (POST, &b"forged"[..]),
            (SET_NAME, b"forged"),
            (FOLLOW, &Account::new(1).key_hash()),
        ] {
            forged.push((how, chain.forge(how, &alice(), code, &[field])));
            // The host finds a spent output in the same block, and asks the node for an older one.
            let late = chain.forge(how, &alice(), code, &[field]);
            chain.hold(late);
            chain.mine();
            chain.release(late);
            chain.mine();
            forged.push((how, late));
        }
    }
    let node = SimNode::start(
        NodeConfig {
            txindex,
            ..NodeConfig::default()
        },
        chain.blocks(),
    );
    let host = Host::synced(&node);

    let account = host.json(&format!("/v1/accounts/{}", alice().address("bchreg")));
    assert_eq!(
        (&account["name"], &account["counts"]["following"]),
        (&json!("Alice"), &json!(0))
    );
    assert_eq!(txids(&host.json("/posts/recent")["posts"]), [genuine]);
    assert_eq!(txids(&host.json("/v1/posts")["items"]), [genuine]);
    for (how, txid) in forged {
        assert_eq!(
            host.json(&format!("/v1/transactions/{txid}"))["signer"],
            Value::Null,
            "{how:?}"
        );
        let rejection = record(&host, "processerror", txid).unwrap();
        assert_eq!(rejection["rejections"][0]["error"], "noAuthor", "{how:?}");
    }
}

#[test]
fn all_four_forgeries_fail_with_txindex() {
    forgeries_fail(TxIndex::On);
}

#[test]
fn all_four_forgeries_fail_without_txindex() {
    forgeries_fail(TxIndex::Off);
}
