//! The routes for wallets tell which coins carry tokens.

use memo_testkit::slp::{self, FUNGIBLE, GROUP, NFT};
use memo_testkit::{Account, ChainBuilder};
use serde_json::{Value, json};

use super::{Scene, pick};

#[test]
fn coins_and_psfs_utxos_report_slp_tokens() {
    let mut it = Scene::of(ChainBuilder::new(1), |host| host.with("BROADCAST", true));
    let (owner, other) = (Account::new(100), Account::new(101));
    let id = it.issue(owner, 1250);
    let group = it.transfer(&slp::genesis(GROUP, "ART", None, 1), &[], &[other]);
    let nft = it.transfer(&slp::genesis(NFT, "ART", None, 1), &[(group, 1)], &[owner]);
    let invalid = it.transfer(&slp::send(FUNGIBLE, id, &[1]), &[], &[owner]);
    it.mine();

    let coins = it
        .host
        .json(&format!("/v1/coins/{}", owner.address("slpreg")));
    let token = |txid, vout| {
        let mut items = coins["items"].as_array().unwrap().iter();
        items
            .find(|it| pick(it, "txid vout") == json!([txid, vout]))
            .unwrap()["token"]
            .clone()
    };
    assert_eq!(
        pick(&token(id, 1), "id ticker amount baton"),
        json!([id, "TEA", "1250", false])
    );
    assert_eq!(
        pick(&token(id, 2), "id amount baton"),
        json!([id, "0", true])
    );
    assert_eq!(token(invalid, 1), Value::Null);

    let reply = it
        .host
        .post("/bch/utxos", json!({ "address": owner.address("bchreg") }))
        .json();
    let only = |list: &str, fields| match &reply[0].pointer(list).unwrap().as_array().unwrap()[..] {
        [coin] => pick(coin, fields),
        coins => panic!("{list}: {coins:?}"),
    };
    assert_eq!(
        only(
            "/slpUtxos/type1/tokens",
            "tokenId tx_pos qty qtyStr decimals"
        ),
        json!([id, 1, "1250", "12.5", 2])
    );
    assert_eq!(
        only("/slpUtxos/type1/mintBatons", "tokenId tx_pos"),
        json!([id, 2])
    );
    assert_eq!(
        only("/slpUtxos/nft/tokens", "tokenId tokenType"),
        json!([nft, 65])
    );
    assert_eq!(only("/nullUtxos", "txid"), json!([invalid]));
    assert_eq!(pick(&reply[0], "bchUtxos infoUtxos"), json!([[], []]));
}
