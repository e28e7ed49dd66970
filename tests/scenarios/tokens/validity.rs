//! Each rule by one example, with the values that the API shows.

use memo_testkit::slp::{self, FUNGIBLE, GROUP, NFT};
use memo_testkit::{ChainBuilder, Coin, OutPoint, Txid};
use serde_json::{Value, json};

use super::{DUST, Scene, all, people, pick, transfer};
use crate::support::{assert_mentions, text};

fn burns(it: &Scene, txid: Txid) -> Value {
    it.host.json(&format!("/v1/transactions/{txid}"))["burns"].take()
}

#[test]
fn a_token_is_made_minted_sent_and_burned() {
    let (mut it, [alice, bob, _]) = (Scene::new(), people());
    let id = it.issue(alice, 1000);
    let mint = it.transfer(
        &slp::mint(FUNGIBLE, id, Some(2), 500),
        &[(id, 2)],
        &[bob, alice],
    );
    let send = it.transfer(
        &slp::send(FUNGIBLE, id, &[700, 200]),
        &[(id, 1)],
        &[bob, alice],
    );
    it.mine();
    assert_eq!(
        it.token(
            id,
            "id type ticker name decimals minted burned supply baton holders"
        ),
        json!([id, 1, "TEA", "TEA token", 2, "1500", "100", "1400", { "txid": mint, "vout": 2 }, 2])
    );
    assert_eq!(
        it.host.json(&format!("/v1/transactions/{send}"))["slp"],
        json!({ "valid": true, "reason": null, "detail": null, "tokenType": 1, "kind": "SEND", "tokenId": id, "amounts": ["700", "200"] })
    );

    let coins = [(mint, 2), (send, 2)].map(|(txid, vout)| it.chain.coin(txid, vout));
    let plain = it
        .chain
        .tx(&alice)
        .spend(coins[0])
        .spend(coins[1])
        .pay(&bob, DUST)
        .send();
    it.mine();
    assert_eq!(
        it.host.json(&format!("/v1/transactions/{plain}"))["slp"],
        Value::Null
    );
    assert_eq!(
        burns(&it, plain),
        json!([{ "id": id, "amount": "200", "baton": true }])
    );
    assert_eq!(it.token(id, "supply baton"), json!(["1200", null]));
    assert_eq!(
        (it.balances(alice), it.balances(bob)),
        (json!([]), json!([[id, "1200", "0"]]))
    );
    let history = all(&it.host, &format!("/v1/tokens/{id}/transactions?"));
    assert_eq!(
        Value::from_iter(history.iter().map(|it| pick(it, "txid kind minted burned"))),
        json!([
            [plain, "BURN", "0", "200"],
            [send, "SEND", "0", "100"],
            [mint, "MINT", "500", "0"],
            [id, "GENESIS", "1000", "0"]
        ])
    );
}

#[test]
fn an_invalid_message_has_its_reason_and_burns_what_it_spends() {
    let (mut it, [alice, bob, _]) = (Scene::new(), people());
    type Script = fn(Txid) -> Vec<u8>;
    let scripts: [(Script, &str); 6] = [
        (|id| slp::send(FUNGIBLE, id, &[11]), "insufficientInputs"),
        (|id| slp::send(GROUP, id, &[10]), "insufficientInputs"),
        (|id| slp::mint(FUNGIBLE, id, None, 1), "noBaton"),
        (|_| slp::genesis(NFT, "ART", None, 1), "noGroupToken"),
        (|id| slp::send(2, id, &[10]), "unknownTokenType"),
        (|id| slp::send(FUNGIBLE, id, &[0; 20]), "extraField"),
    ];
    for (script, reason) in scripts {
        let id = it.issue(alice, 10);
        let txid = it.transfer(&script(id), &[(id, 1)], &[bob]);
        it.mine();
        assert_eq!(it.verdict(txid), json!([false, reason]));
        assert_eq!(
            burns(&it, txid),
            json!([{ "id": id, "amount": "10", "baton": false }])
        );
    }
    assert_eq!(it.balances(bob), json!([]));
}

#[test]
fn an_nft_takes_a_token_of_its_group() {
    let (mut it, [alice, bob, _]) = (Scene::new(), people());
    let group = it.transfer(&slp::genesis(GROUP, "Art", None, 5), &[], &[alice]);
    let split = it.transfer(
        &slp::send(GROUP, group, &[1, 4]),
        &[(group, 1)],
        &[alice; 2],
    );
    let nft = it.transfer(&slp::genesis(NFT, "ART", None, 1), &[(split, 1)], &[bob]);
    it.mine();
    assert_eq!(it.token(nft, "type group supply"), json!([65, group, "1"]));
    assert_eq!(
        it.token(group, "type burned supply"),
        json!([129, "1", "4"])
    );
    let ids = |query: &str| {
        Value::from_iter(
            all(&it.host, &format!("/v1/tokens?{query}"))
                .iter()
                .map(|it| it["id"].clone()),
        )
    };
    assert_eq!(ids(&format!("group={group}")), json!([nft]));
    assert_eq!(ids("ticker=art"), json!([nft, group]));
}

#[test]
fn a_pending_transfer_shows_and_moves_no_confirmed_amount() {
    let (mut it, [alice, bob, _]) = (Scene::new(), people());
    let id = it.issue(alice, 1000);
    it.mine();
    let send = it.transfer(
        &slp::send(FUNGIBLE, id, &[300, 700]),
        &[(id, 1)],
        &[bob, alice],
    );
    let burn = it.transfer(b"\x6a", &[(send, 2)], &[]);
    it.relay();
    assert_eq!(it.balances(alice), json!([[id, "1000", "-1000"]]));
    assert_eq!(it.balances(bob), json!([[id, "0", "300"]]));
    assert_eq!(it.token(id, "burned holders"), json!(["0", 1]));
    let newest = &all(&it.host, &format!("/v1/tokens/{id}/transactions?"))[0];
    assert_eq!(pick(newest, "txid status"), json!([burn, "pending"]));

    it.node.remove_from_mempool(send);
    it.host.wait_for_mempool(&it.node);
    assert_eq!(
        (it.balances(alice), it.balances(bob)),
        (json!([[id, "1000", "0"]]), json!([]))
    );
}

#[test]
fn tokens_from_below_the_start_height_are_unknown_and_never_invalid() {
    let (mut chain, [alice, bob, _]) = (ChainBuilder::new(1), people());
    let old = transfer(
        &mut chain,
        &slp::genesis(FUNGIBLE, "OLD", Some(2), 10),
        &[],
        &[alice; 2],
    );
    let group = transfer(
        &mut chain,
        &slp::genesis(GROUP, "ART", None, 1),
        &[],
        &[alice],
    );
    chain.mine();
    chain.mine_empty(2);
    let mut it = Scene::of(chain, |host| host.with("START_BLOCK_HEIGHT", 4));
    let send = it.transfer(&slp::send(FUNGIBLE, old, &[10]), &[(old, 1)], &[bob]);
    let onward = it.transfer(&slp::send(FUNGIBLE, old, &[10]), &[(send, 1)], &[bob]);
    let mint = it.transfer(&slp::mint(FUNGIBLE, old, None, 1), &[(old, 2)], &[bob]);
    let nft = it.transfer(&slp::genesis(NFT, "ART", None, 1), &[(group, 1)], &[bob]);
    let gift = it.transfer(&slp::send(NFT, nft, &[1]), &[(nft, 1)], &[alice]);
    let new = it.issue(alice, 10);
    let excess = it.transfer(&slp::send(FUNGIBLE, new, &[11]), &[(new, 1)], &[bob]);
    it.mine();

    let undecided = [send, onward, mint, nft, gift];
    undecided
        .iter()
        .for_each(|&txid| assert_eq!(it.verdict(txid), json!([null, "unknownToken"])));
    assert_eq!(it.verdict(excess), json!([false, "insufficientInputs"]));
    assert_eq!(it.host.json("/v1/tokens")["unknownBelow"], 4);
    assert_mentions(
        text(&it.host.get(&format!("/v1/tokens/{old}")).json()["detail"]),
        &["unknown", "start height, 4"],
    );

    it.host.run(&["rescan", "--start-block-height", "0"]).text();
    undecided
        .iter()
        .for_each(|&txid| assert_eq!(it.verdict(txid), json!([true, null])));
    assert_eq!(it.balances(bob), json!([[old, "11", "0"]]));
    assert_eq!(it.host.json("/v1/tokens")["unknownBelow"], Value::Null);
}

#[test]
fn a_bad_request_names_its_parameter() {
    let (mut it, [alice, ..]) = (Scene::new(), people());
    let id = it.issue(alice, 1);
    it.mine();
    for (url, status, word) in [
        ("tokens/abc".into(), 400, "id"),
        (
            format!("tokens/{}/holders", "0".repeat(64)),
            404,
            "no token",
        ),
        (format!("tokens/{id}/holders?cursor=x"), 400, "cursor"),
        (format!("tokens?ticker=a&group={id}"), 400, "ticker"),
        (
            format!("accounts/{}x/tokens", alice.address("simpleledger")),
            400,
            "address",
        ),
        ("sales?state=gone".into(), 400, "state"),
        (format!("sales/{id}"), 404, "sale"),
    ] {
        let reply = it.host.get(&format!("/v1/{url}"));
        assert_eq!(reply.status, status, "{url}");
        assert_mentions(text(&reply.json()["detail"]), &[word]);
    }
}

#[test]
fn a_hidden_token_or_holder_is_not_shown() {
    let (mut it, [_, bob, carol]) = (Scene::new(), people());
    let [hidden, kept] = [(); 2].map(|()| it.issue(bob, 10));
    it.transfer(
        &slp::send(FUNGIBLE, kept, &[4, 6]),
        &[(kept, 1)],
        &[bob, carol],
    );
    it.mine();
    it.host
        .run(&["hide", "add", &hidden.to_string(), &carol.address("bchreg")])
        .text();

    assert_eq!(it.host.get(&format!("/v1/tokens/{hidden}")).status, 404);
    assert_eq!(all(&it.host, "/v1/tokens?").len(), 1);
    assert_eq!(
        (it.balances(bob), it.balances(carol)),
        (json!([[kept, "4", "0"]]), json!([]))
    );
    for list in ["holders", "transactions"] {
        let body = it.host.get(&format!("/v1/tokens/{kept}/{list}")).body;
        assert!(
            body.contains(&bob.address("bchreg")) && !body.contains(&carol.address("bchreg")),
            "{body}"
        );
    }
}

#[test]
fn a_megabyte_of_inputs_that_each_burn_another_token_is_within_its_fuel() {
    let (mut it, [alice, bob, _]) = (Scene::new(), people());
    let ids = Vec::from_iter((0..24_000).map(|_| it.issue(bob, 10)));
    it.mine();
    let coins = ids.iter().map(|&id| Coin {
        outpoint: OutPoint::new(id, 1),
        sats: DUST,
    });
    let tx = coins.fold(it.chain.tx(&alice), |tx, coin| tx.spend_with(coin, &[]));
    let txid = tx.send();
    it.mine();
    assert!(it.chain.transaction(txid).bytes().len() > 980_000);
    assert_eq!(burns(&it, txid).as_array().unwrap().len(), ids.len());
    assert_eq!(it.balances(bob), json!([]));
}
