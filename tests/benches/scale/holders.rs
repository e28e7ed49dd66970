//! One token with a long chain of transfers, and one with millions of coins.

use std::thread;
use std::time::{Duration, Instant};

use memo_testkit::slp::{self, FUNGIBLE};
use memo_testkit::{Account, ChainBuilder, Coin, Host, NodeConfig, OutPoint, SimNode, Txid};

use super::reads::{p99, page_in, time};
use super::{peak_memory, settled_disk_use};
use crate::sized;
use crate::table::{Table, Target};

const DUST: u64 = 546;
const TRANSFERS_PER_BLOCK: usize = 250;
/// With the sender's own, a message's 19.
const MOST_PAYEES: usize = 18;
const COINS_PER_HOLDER: usize = 5;
const REQUESTS: u32 = 1000;

pub fn measure(table: &mut Table) {
    let [tenth, whole] = [10_000, 100_000].map(|transfers| {
        let (node, id) = distribute(transfers, 1);
        [(); 3].map(|()| {
            let (host, took) = catch_up(&node);
            assert_eq!(
                host.json(&format!("/v1/tokens/{id}"))["transactions"],
                transfers + 1
            );
            took.as_secs_f64() * 1e6 / transfers as f64
        })
    });
    (table.add("A chain of 100,000 transfers, each", "µs", whole))
        .beside("On a tenth", tenth)
        .target(Target::RatioAtMost(1.2));

    let coins = sized(5_000_000);
    let (node, id) = distribute(coins.div_ceil(MOST_PAYEES), MOST_PAYEES);
    let (host, took) = catch_up(&node);
    println!(
        "holders: {coins} coins in {took:.1?}, and {:.0} MB on disk",
        settled_disk_use(&host) / 1e6
    );
    page_in(&host);
    let step = (coins / COINS_PER_HOLDER) as u32 / REQUESTS;
    let balances = (1..=REQUESTS).map(|it| {
        format!(
            "/v1/accounts/{}/tokens",
            Account::new(it * step).address("bchreg")
        )
    });
    let balances = Vec::from_iter(balances.map(|url| time(&host, &url)));
    let mut cursor = String::new();
    let holders = Vec::from_iter((0..REQUESTS).map(|_| {
        let url = format!("/v1/tokens/{id}/holders?cursor={cursor}");
        let took = time(&host, &url);
        cursor = host.json(&url)["next"].as_str().unwrap().into();
        took
    }));
    (table.add("An account's balances, p99", "ms", [p99(&balances)])).target(Target::AtMost(5.0));
    (table.add("A new page of holders, p99", "ms", [p99(&holders)])).target(Target::AtMost(5.0));
    (table.add(
        "Peak memory, with their unspent coins",
        "MB",
        [peak_memory(&host)],
    ))
    .target(Target::AtMost(600.0));
}

/// Each transfer spends the one before, and leaves a coin with each payee.
fn distribute(transfers: usize, payees: usize) -> (SimNode, Txid) {
    let (mut chain, issuer, mut rng) = (
        ChainBuilder::new(1),
        Account::new(0),
        fastrand::Rng::with_seed(1),
    );
    let (holders, mut left) = ((transfers * payees / COINS_PER_HOLDER) as u32, u64::MAX);
    let id = chain
        .tx(&issuer)
        .output(0, &slp::genesis(FUNGIBLE, "T", None, left))
        .pay(&issuer, DUST)
        .send();
    let mut last = id;
    for number in 1..=transfers {
        let amounts = Vec::from_iter((0..payees).map(|_| rng.u64(1..1_000_000)));
        left -= amounts.iter().sum::<u64>();
        let script = slp::send(FUNGIBLE, id, &[&[left], &amounts[..]].concat());
        let coin = Coin {
            outpoint: OutPoint::new(last, 1),
            sats: DUST,
        };
        let tx = chain
            .tx(&issuer)
            .funded()
            .spend(coin)
            .output(0, &script)
            .pay(&issuer, DUST);
        last = (0..payees)
            .fold(tx, |tx, _| {
                tx.pay(&Account::new(rng.u32(1..=holders)), DUST)
            })
            .send();
        if number % TRANSFERS_PER_BLOCK == 0 || number == transfers {
            chain.mine();
        }
    }
    (SimNode::start(NodeConfig::default(), chain.blocks()), id)
}

fn catch_up(node: &SimNode) -> (Host, Duration) {
    let mut host = Host::new(node)
        .with("PLUGIN_FEATURES", "tokens")
        .with("DB_BACKUP_EPOCH", 0);
    let started = Instant::now();
    host.start();
    while host.status()["height"] != node.height() {
        thread::sleep(Duration::from_millis(5));
    }
    (host, started.elapsed())
}
