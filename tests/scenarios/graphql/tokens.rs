//! SLP's fields, with tokens on and off.

use memo_testkit::slp::{self, FUNGIBLE};
use memo_testkit::{ChainBuilder, GraphSocket, Txid};
use serde_json::{Value, json};

use super::{Scene, address, assert_error, items, send};
use crate::support::alice;

const OUTPUTS: &str =
    "outputs { slp { amount token_hash validity index } slp_baton { token_hash validity } }";

/// With two outputs of dust, and then change.
fn transfer(scene: &mut Scene, script: &[u8], coins: &[(Txid, u32)]) -> Txid {
    let coins = Vec::from_iter(
        coins
            .iter()
            .map(|&(txid, vout)| scene.chain.coin(txid, vout)),
    );
    let tx = coins
        .into_iter()
        .fold(scene.chain.tx(&alice()).funded(), |tx, it| tx.spend(it));
    tx.output(0, script)
        .pay(&alice(), 546)
        .pay(&alice(), 546)
        .send()
}

fn tx(scene: &Scene, txid: Txid, fields: &str) -> Value {
    send(
        &scene.host,
        &format!(r#"{{ tx(hash: "{txid}") {{ {fields} }} }}"#),
        json!({}),
    )
}

#[test]
fn outputs_have_their_tokens_and_validity() {
    let mut scene = Scene::of(ChainBuilder::new(1), |host| {
        host.with("PLUGIN_FEATURES", "tokens")
    });
    let id = transfer(
        &mut scene,
        &slp::genesis(FUNGIBLE, "TEA", Some(2), u64::MAX),
        &[],
    );
    let sent = transfer(&mut scene, &slp::send(FUNGIBLE, id, &[0, 7]), &[(id, 1)]);
    let forged = transfer(&mut scene, &slp::send(FUNGIBLE, id, &[5]), &[]);
    let malformed = transfer(&mut scene, &slp::message(FUNGIBLE, "MINT", &[]), &[]);
    let unknown = transfer(&mut scene, &slp::send(2, id, &[5]), &[]);
    scene.mine();

    let plain = json!({ "slp": null, "slp_baton": null });
    let coin = |amount: u64, index: u32, validity: &str| json!({ "slp": { "amount": amount, "token_hash": id, "validity": validity, "index": index }, "slp_baton": null });
    let baton = json!({ "slp": null, "slp_baton": { "token_hash": id, "validity": "VALID" } });
    for (txid, kind, validity, [first, second]) in [
        (
            id,
            Some("GENESIS"),
            "VALID",
            [coin(u64::MAX, 1, "VALID"), baton],
        ),
        (
            sent,
            Some("SEND"),
            "VALID",
            [plain.clone(), coin(7, 2, "VALID")],
        ),
        (
            forged,
            Some("SEND"),
            "INVALID",
            [coin(5, 1, "INVALID"), plain.clone()],
        ),
        (malformed, None, "INVALID", [plain.clone(), plain.clone()]),
    ] {
        let message = json!({ "type": kind, "validity": validity, "token_hash": kind.map(|_| id) });
        let expected = json!({ "data": { "tx": { "slp": message, "outputs": [plain, first, second, plain] } } });
        assert_eq!(
            tx(
                &scene,
                txid,
                &format!("slp {{ type validity token_hash }} {OUTPUTS}")
            ),
            expected
        );
    }
    assert_error(&tx(&scene, unknown, OUTPUTS), "unknownTokenType", "type 2");

    let genesis = "slp { genesis { hash tx { hash } token_type ticker name decimals doc_hash baton_index baton { index } output { amount output { amount } } } }";
    let expected = json!({
        "hash": id, "tx": { "hash": id }, "token_type": 1, "ticker": "TEA", "name": "TEA token", "decimals": 2,
        "doc_hash": "0".repeat(64), "baton_index": 2, "baton": { "index": 2 }, "output": { "amount": u64::MAX, "output": { "amount": 546 } },
    });
    assert_eq!(
        tx(&scene, sent, genesis)["data"]["tx"]["slp"]["genesis"],
        expected
    );
}

#[test]
fn a_token_coin_that_the_index_lacks_is_pending() {
    let mut old = Scene::new();
    let id = transfer(&mut old, &slp::genesis(FUNGIBLE, "OLD", None, 9), &[]);
    old.chain.mine();
    let sent = transfer(&mut old, &slp::send(FUNGIBLE, id, &[9]), &[(id, 1)]);
    old.chain.mine();
    let start = old.chain.height();
    let scene = Scene::of(old.chain, |host| {
        host.with("PLUGIN_FEATURES", "tokens")
            .with("START_BLOCK_HEIGHT", start)
    });
    for txid in [id, sent] {
        let found = tx(
            &scene,
            txid,
            "outputs { slp { amount validity genesis { hash } } }",
        );
        assert_eq!(
            found["data"]["tx"]["outputs"][1]["slp"],
            json!({ "amount": 9, "validity": "PENDING", "genesis": null })
        );
    }
}

#[test]
fn with_tokens_off_a_token_coin_never_looks_plain() {
    let mut scene = Scene::new();
    let mut socket = GraphSocket::older(&scene.host);
    socket.subscribe(&format!(
        r#"subscription {{ address(address: "{}") {{ {OUTPUTS} }} }}"#,
        address(alice())
    ));
    scene.electrum.wait_for_history_calls(2);
    let id = transfer(&mut scene, &slp::genesis(FUNGIBLE, "TEA", Some(2), 9), &[]);
    scene.relay();

    let reply = tx(&scene, id, OUTPUTS);
    assert_error(&reply, "disabled", "PLUGIN_FEATURES=tokens");
    let failed = Vec::from_iter(
        items(&reply["errors"])
            .iter()
            .map(|it| it["path"][2].as_u64().unwrap()),
    );
    assert_eq!(failed, [1, 1, 2, 2]);
    let message = socket.next_payload();
    assert_error(&message, "disabled", "PLUGIN_FEATURES=tokens");
    assert_eq!(message["data"], Value::Null);
}
