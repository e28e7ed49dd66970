//! The routes of PSF's wallet service.

use memo_testkit::script;
use serde_json::{Value, json};

use super::{Funded, token};
use crate::support::{alice, post_text, text};

fn values(list: &Value) -> Vec<u64> {
    (list
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["value"].as_u64().unwrap()))
    .collect()
}

#[test]
fn coins_that_may_hold_a_token_are_left_out() {
    let mut it = Funded::started();
    let own = it.signer.script();
    let message = [
        &[0x6a],
        &script::pushes(&[b"SLP\0", b"\0\x01", b"SEND", &[7; 32], &[1; 8]])[..],
    ]
    .concat();
    it.chain
        .tx(&alice())
        .output(0, &message)
        .output(50_000, &own)
        .output(40_000, &own)
        .send();
    it.pay(60_000, Some(&token()));
    it.pay(1000, None);
    it.mine();

    let reply = it
        .host
        .post("/bch/utxos", json!({ "address": it.signer.address() }))
        .json();
    assert_eq!(values(&reply[0]["bchUtxos"]), [1_000_000, 40_000]);
    assert_eq!(values(&reply[0]["infoUtxos"]), [1000]);
    let first = &reply[0]["bchUtxos"][0];
    assert_eq!(
        (&first["tx_hash"], &first["tx_pos"]),
        (&json!(it.coin.outpoint.txid), &json!(0))
    );
    assert_eq!(reply[0]["slpUtxos"]["type1"]["tokens"], json!([]));
}

#[test]
fn a_post_is_sent_and_the_balance_follows() {
    let it = Funded::started();
    let post = it.signer.post(it.coin, "from PSF");
    let sent = it
        .host
        .post("/bch/broadcast", json!({ "hex": post.hex() }))
        .json();
    assert_eq!(
        (&sent["success"], &sent["txid"]),
        (&json!(true), &json!(post.txid()))
    );
    assert_eq!(
        post_text(&it.host, post.txid()).as_deref(),
        Some("from PSF")
    );

    let reply = it
        .host
        .post(
            "/bch/balance",
            json!({ "addresses": [it.signer.address()] }),
        )
        .json();
    assert_eq!(
        reply["balances"][0]["balance"],
        json!({ "confirmed": 0, "unconfirmed": 999_500 })
    );
    assert_eq!(it.host.json("/price/usd"), json!({ "usd": null }));
}

#[test]
fn failures_have_the_shape_that_its_wallet_reads() {
    let it = Funded::started();
    let dust = it.signer.spend(it.coin, &[(1, it.signer.script())]);
    for (path, body, at, message) in [
        ("broadcast", json!({ "hex": dust.hex() }), "", "dust"),
        (
            "utxos",
            json!({ "address": "bitcoincash:qq" }),
            "/0",
            "address",
        ),
        (
            "balance",
            json!({ "addresses": vec![it.signer.address(); 21] }),
            "",
            "20 addresses",
        ),
    ] {
        let reply = it.host.post(&format!("/bch/{path}"), body);
        let failure = reply.json().pointer(at).unwrap().clone();
        assert_eq!((reply.status, &failure["success"]), (200, &json!(false)));
        assert!(text(&failure["message"]).contains(message), "{failure}");
    }
}
