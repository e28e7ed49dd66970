//! Seeded histories against the market's own model.

use std::collections::HashMap;

use memo_testkit::{ChainBuilder, Host, Market, SimElectrum, SimPeer, Txid};
use serde_json::{Value, json};

use super::{Scene, all, pick, with_tokens};
use crate::support::{digest, mine_post, serve, text};

pub fn trade(chain: &mut ChainBuilder, market: &mut Market, blocks: usize) {
    for _ in 0..blocks {
        (0..25).for_each(|_| _ = market.act(chain));
        mine_post(chain, "between the trades");
    }
}

fn number(value: &Value) -> i128 {
    text(value).parse().unwrap()
}

/// `mined` has what is in blocks, and `whole` what is pending too.
#[track_caller]
fn assert_matches(host: &Host, mined: &Market, whole: &Market) {
    let balances = mined.balances();
    let tokens = all(host, "/v1/tokens?");
    assert_eq!(tokens.len(), whole.minted.len());
    for token in tokens {
        let id: Txid = text(&token["id"]).parse().unwrap();
        let holders = all(host, &format!("/v1/tokens/{id}/holders?"));
        let amounts = Vec::from_iter(holders.iter().map(|it| number(&it["amount"])));
        let supply: i128 = amounts.iter().sum();
        assert!(amounts.iter().rev().is_sorted());
        assert_eq!(
            number(&token["minted"]) - number(&token["burned"]),
            supply,
            "{token}"
        );

        let owned = balances.iter().filter(|((it, _), _)| *it == id);
        let expected: HashMap<_, _> = owned
            .map(|((_, owner), &it)| (owner.address("bchreg"), it as i128))
            .collect();
        assert_eq!(
            holders
                .iter()
                .map(|it| text(&it["address"]).to_owned())
                .zip(amounts)
                .collect::<HashMap<_, _>>(),
            expected
        );
        let minted = mined.minted.get(&id).unwrap_or(&0).to_string();
        let baton = mined
            .baton(id)
            .map(|it| json!({ "txid": it.txid, "vout": it.vout }));
        assert_eq!(
            pick(&token, "minted supply holders baton"),
            json!([minted, supply.to_string(), holders.len(), baton])
        );

        let history = all(host, &format!("/v1/tokens/{id}/transactions?"));
        let confirmed = history.iter().filter(|it| it["status"] != "pending");
        assert_eq!(
            confirmed.map(|it| number(&it["burned"])).sum::<i128>(),
            number(&token["burned"])
        );
    }

    let (mut found, mut found_whole) = (HashMap::new(), HashMap::new());
    for owner in whole.holders() {
        for item in all(
            host,
            &format!("/v1/accounts/{}/tokens?", owner.address("slpreg")),
        ) {
            let key = (text(&item["id"]).parse().unwrap(), owner);
            let amount = number(&item["amount"]);
            for (map, amount) in [
                (&mut found, amount),
                (&mut found_whole, amount + number(&item["pendingAmount"])),
            ] {
                map.extend((amount != 0).then_some((key, amount as u128)));
            }
        }
    }
    assert_eq!((found, found_whole), (balances, whole.balances()));
    for (txid, valid) in &whole.verdicts {
        assert_eq!(
            host.json(&format!("/v1/transactions/{txid}"))["slp"]["valid"],
            json!(valid),
            "{txid}"
        );
    }
}

#[test]
fn supply_is_the_sum_of_balances_through_reorgs_and_the_digest_is_a_fresh_one() {
    for seed in 1..=3 {
        let (mut it, mut market) = (
            Scene::of(ChainBuilder::new(seed), |host| host),
            Market::new(8),
        );
        for depth in [1, 3, 2, 12] {
            let start = it.chain.blocks().len();
            trade(&mut it.chain, &mut market, 2);
            let (fork, mut rival) = (it.chain.blocks().len(), it.chain.fork());
            trade(&mut rival, &mut market.clone(), depth);
            it.node.reorg(0, &rival.blocks()[start..]);
            it.host.wait_for_tip(&it.node);

            trade(&mut it.chain, &mut market, depth + 1);
            it.node.reorg(depth as u32, &it.chain.blocks()[fork..]);
            it.node
                .mempool()
                .into_iter()
                .for_each(|txid| it.node.remove_from_mempool(txid));
            it.host.wait_for_mempool(&it.node);
            assert_matches(&it.host, &market, &market);
        }
        let mined = market.clone();
        (0..40).for_each(|_| _ = market.act(&mut it.chain));
        it.relay();
        assert_matches(&it.host, &mined, &market);
        it.mine();
        assert_matches(&it.host, &market, &market);

        let mut fresh = with_tokens(&it.node);
        fresh.sync(&it.node);
        assert_eq!(digest(&it.host), digest(&fresh));
        it.host.run(&["verify"]).text();
    }
}

#[test]
fn a_burn_is_seen_after_a_restart() {
    let (mut it, mut market) = (Scene::new(), Market::new(8));
    for kill in [false, true, false] {
        let start = it.chain.blocks().len();
        trade(&mut it.chain, &mut market, 6);
        it.node.reorg(0, &it.chain.blocks()[start..]);
        it.host.wait_for_tip(&it.node);
        if kill {
            it.host.kill()
        } else {
            it.host.stop()
        }
        it.host.sync(&it.node);
    }
    assert_matches(&it.host, &market, &market);
}

#[test]
fn without_a_node_the_result_is_the_same() {
    let (mut chain, mut market) = (ChainBuilder::new(4), Market::new(8));
    trade(&mut chain, &mut market, 20);
    let node = serve(&chain);
    let (peer, server) = (SimPeer::of(&node), SimElectrum::of(&node));
    let mut host =
        Host::of_peers(&[peer.address()], &server.url()).with("PLUGIN_FEATURES", "tokens");
    host.sync(&node);
    host.wait_for_mempool(&node);
    assert_matches(&host, &market, &market);

    let mined = market.clone();
    (0..60).for_each(|_| _ = market.act(&mut chain));
    chain
        .pending()
        .iter()
        .for_each(|it| node.add_to_mempool(it));
    host.wait_for_mempool(&node);
    assert_matches(&host, &mined, &market);
}
