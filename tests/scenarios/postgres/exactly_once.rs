//! Kills, reorgs, rivals, and a database that stalls.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, thread};

use ::postgres::{Client, NoTls};
use memo_testkit::{ChainBuilder, Exporter, Host, NodeConfig, SimNode};

use super::views::assert_views_agree;
use super::{actions, assert_equals_fresh_export, export, follow, grow, postgres, report};
use crate::support::{POST, alice, assert_mentions, mine_post, one_post, serve};

/// One snapshot's blocks, each with its number of rows and whether the cursor covers it.
const BLOCKS: &str = "SELECT block_hash, count(*), height <= (SELECT height FROM memo.cursor) FROM memo.actions GROUP BY 1, height";

/// `KILLS` and `KILL_SEED` are as for the host's own kills.
#[test]
fn after_kills_of_all_three_and_reorgs_the_table_is_a_fresh_export() {
    let mut database = postgres!();
    let number = |name, usual| env::var(name).map_or(usual, |it| it.parse().unwrap());
    let (rounds, seed) = (number("KILLS", 24), number("KILL_SEED", 1));
    let (mut rng, mut chain) = (fastrand::Rng::with_seed(seed), ChainBuilder::new(seed));
    grow(&mut chain, 40, 100);
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    let (url, is_over, sizes) = (
        database.url(),
        AtomicBool::new(false),
        Mutex::new(HashMap::new()),
    );
    let read = || {
        let rows = Client::connect(&url, NoTls).and_then(|mut it| it.query(BLOCKS, &[]));
        for row in rows.iter().flatten() {
            let (hash, count): (String, i64) = (row.get(0), row.get(1));
            assert!(row.get::<_, bool>(2), "block {hash} is above the cursor");
            assert_eq!(
                *sizes.lock().unwrap().entry(hash).or_insert(count),
                count,
                "a block was seen in part"
            );
        }
    };

    let mut exporter = follow(&host, &database);
    thread::scope(|scope| {
        // So that a failure here does not wait for the reader for ever.
        let _end = Ending(&is_over);
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                read();
                thread::sleep(Duration::from_millis(10));
            }
        });
        for round in 0..rounds {
            let depth = if round == 3 {
                30
            } else {
                [0, rng.usize(1..4), rng.usize(4..=30)][rng.usize(..3)]
            };
            let mut orphans = chain.fork();
            let orphaned = grow(&mut orphans, depth, 8);
            node.reorg(0, &orphaned);
            database.wait_for_tip(&node);
            // Some come back, at another height.
            if let Some(first) = orphaned.first() {
                chain.mine();
                let coinbase = first.txs()[0].txid();
                let is_own = |txid| first.txs().iter().any(|it| it.txid() == txid);
                let free = first
                    .txs()
                    .iter()
                    .filter(|it| it.txid() != coinbase && !it.spends().any(|it| is_own(it.txid)));
                free.for_each(|it| chain.include(it));
            }
            grow(&mut chain, orphaned.len() + 1, 8);
            grow(&mut chain, 1, 300);
            let switch = || {
                node.reorg(
                    orphaned.len() as u32,
                    &chain.blocks()[node.height() as usize + 1 - orphaned.len()..],
                )
            };
            // The reorg comes just before the kill, or while the victim is down.
            let is_before = rng.bool();
            if is_before {
                switch();
                thread::sleep(Duration::from_millis(rng.u64(..120)));
            }
            let meanwhile = || (!is_before).then(switch);
            match round % 3 {
                0 => {
                    drop(exporter);
                    meanwhile();
                    host.wait_for_tip(&node);
                    exporter = follow(&host, &database);
                    thread::sleep(Duration::from_millis(rng.u64(..120)));
                    exporter = {
                        drop(exporter);
                        follow(&host, &database)
                    };
                }
                1 => {
                    host.kill();
                    meanwhile();
                    host.start();
                }
                _ => {
                    database.crash();
                    meanwhile();
                    database.resume();
                }
            }
            database.wait_for_tip(&node);
        }
        assert_eq!(exporter.status(), None);
    });
    // What the reorgs have returned to the mempool would show under `/v1`.
    node.mempool()
        .into_iter()
        .for_each(|it| node.remove_from_mempool(it));
    host.wait_for_mempool(&node);
    read();
    assert!(sizes.lock().unwrap().len() > 100);
    assert_equals_fresh_export(&Host::synced(&node), &database);
    assert_views_agree(&host, &database);
}

struct Ending<'a>(&'a AtomicBool);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[test]
fn a_chain_that_only_shrinks_loses_its_rows() {
    let database = postgres!();
    let node = serve(&one_post().0);
    let mut host = Host::synced(&node);
    report(&host, &database);
    node.disconnect();
    host.wait_for_tip(&node);
    assert_mentions(
        &report(&host, &database),
        &["height 1: 0 actions added, 1 removed"],
    );
}

#[test]
fn a_second_exporter_is_refused_on_that_schema_alone() {
    let database = postgres!();
    let node = serve(&one_post().0);
    let host = Host::synced(&node);
    let first = follow(&host, &database);
    database.wait_for_tip(&node);
    assert_mentions(
        export(&host, &database, &["--follow"]).error(),
        &["another exporter", "--schema"],
    );
    assert_equals_fresh_export(&host, &database);
    drop(first);
    report(&host, &database);
}

#[test]
fn another_network_or_start_height_is_refused() {
    let database = postgres!();
    let mut chain = one_post().0;
    mine_post(&mut chain, "later");
    let from = |height: u32, name: &str| {
        let node = SimNode::start(
            NodeConfig {
                chain: name.into(),
                ..NodeConfig::default()
            },
            chain.blocks(),
        );
        let mut host = Host::new(&node).with("START_BLOCK_HEIGHT", height);
        host.sync(&node);
        host
    };
    report(&from(2, "regtest"), &database);
    let before = actions(&database, "memo");
    for (host, why) in [
        (from(1, "regtest"), "start height 2"),
        (from(3, "regtest"), "start height 2"),
        (from(2, "scale"), "network regtest"),
    ] {
        for flags in [&[][..], &["--follow"]] {
            assert_mentions(export(&host, &database, flags).error(), &[why, "--schema"]);
        }
    }
    assert_eq!(actions(&database, "memo"), before);
}

#[test]
fn a_replica_takes_over_once_it_is_as_far_even_on_another_branch() {
    let database = postgres!();
    let mut chain = one_post().0;
    let (lagging, mut rival) = (serve(&chain), chain.fork());
    grow(&mut chain, 3, 5);
    report(&Host::synced(&serve(&chain)), &database);
    let (before, replica) = (actions(&database, "memo"), Host::synced(&lagging));
    assert_mentions(
        export(&replica, &database, &[]).error(),
        &["only height 2", "catch up"],
    );
    let exporter = follow(&replica, &database);
    exporter.wait_for_log("waiting for the host");
    assert_eq!(actions(&database, "memo"), before);
    lagging.reorg(0, &grow(&mut rival, 5, 5));
    database.wait_for_tip(&lagging);
    assert_equals_fresh_export(&replica, &database);
}

#[test]
fn a_database_that_stalls_or_is_gone_does_not_hold_up_the_host() {
    let mut database = postgres!();
    let mut chain = one_post().0;
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    let exporter = follow(&host, &database);
    database.wait_for_tip(&node);
    let mut blocker = database.connect();
    blocker.batch_execute("BEGIN; LOCK memo.actions").unwrap();
    // Far more than the queues between the two hold.
    for _ in 0..15 {
        (0..8).for_each(|_| _ = chain.memo(&alice(), POST, &[&[b'x'; 90_000]]));
        node.connect(&chain.mine());
        host.wait_for_tip(&node);
    }
    host.restart();
    assert_eq!(database.rows("SELECT height FROM memo.cursor"), ["2"]);
    database.crash();
    exporter.wait_for_log("check that it runs");
    node.reorg(0, &grow(&mut chain, 2, 5));
    host.wait_for_tip(&node);
    database.resume();
    database.wait_for_tip(&node);
    assert_equals_fresh_export(&host, &database);
}

#[test]
fn one_run_gets_its_lost_connection_back() {
    let mut database = postgres!();
    let mut chain = one_post().0;
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    report(&host, &database);
    node.reorg(0, &grow(&mut chain, 2, 5));
    host.wait_for_tip(&node);
    host.stop();
    let mut blocker = database.connect();
    blocker.batch_execute("BEGIN; LOCK memo.actions").unwrap();
    let mut exporter = Exporter::start(&host, &database.url(), &[]);
    database.wait_for("SELECT count(*) FROM pg_locks WHERE NOT granted", "1");
    database.crash();
    exporter.wait_for_log("retrying");
    // It does not hold the folder meanwhile.
    host.start();
    database.resume();
    assert!(
        host.wait_for("the exporter's end", |_| exporter.status())
            .success()
    );
    assert_equals_fresh_export(&host, &database);
}
