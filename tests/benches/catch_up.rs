//! Catching up from an empty folder, beside a loop that only fetches the same blocks.

use std::io;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use memo_testkit::{Activity, ChainBuilder, Host, NodeConfig, SimNode, TxIndex};
use serde_json::{Value, json};

use crate::table::Table;

/// Mainnet's averages since Memo began.
const CHAIN: Activity = Activity {
    transactions: 1_000_000,
    per_block: 375,
    memo_share: 0.02,
    accounts: 3000,
};
const RUNS: usize = 3;
/// 50 times the 760 a second of PSF's indexer.
const TARGET: f64 = 38_000.0;
/// The host's own limits, so that the loop has no handicap.
const CONNECTIONS: usize = 3;
const BATCH_BLOCKS: u32 = 32;

pub fn measure(table: &mut Table) {
    let mut chain = ChainBuilder::new(1);
    let memos = chain.random_activity(CHAIN).len();
    let blocks = chain.blocks();
    let transactions: usize = blocks.iter().map(|block| block.txs().len()).sum();
    let bytes: usize = blocks.iter().map(|block| block.bytes().len()).sum();
    println!(
        "catch-up: {transactions} transactions, {memos} of them Memo, in {} blocks and {} MB, \
         from a simulated node that shares this machine's {} cores",
        blocks.len(),
        bytes / 1_000_000,
        thread::available_parallelism().unwrap()
    );
    let node = SimNode::start(NodeConfig::default(), blocks);

    let rate = |took: Duration| transactions as f64 / took.as_secs_f64();
    let (mut fetching, mut indexed, mut unindexed) = (vec![], vec![], vec![]);
    for _ in 0..RUNS {
        fetching.push(rate(fetch_only(&node, bytes)));
        indexed.push(rate(catch_up(&node, TxIndex::On, transactions)));
        unindexed.push(rate(catch_up(&node, TxIndex::Off, transactions)));
    }
    table.add("Fetching blocks, and nothing else", "tx/s", fetching);
    (table.add("Catch-up, node with -txindex", "tx/s", indexed)).at_least(TARGET);
    table.add("Catch-up, node without -txindex", "tx/s", unindexed);
}

/// From the start of the process, the plugin's compilation included, until the tip is served.
fn catch_up(node: &SimNode, txindex: TxIndex, transactions: usize) -> Duration {
    node.configure(|config| config.txindex = txindex);
    let started = Instant::now();
    let host = Host::synced(node);
    let took = started.elapsed();
    assert_eq!(host.status()["transactionsScanned"], transactions);
    assert_eq!(host.json("/posts/recent")["pagination"]["hasMore"], true);
    took
}

/// Reads every block's hex and throws it away unparsed.
fn fetch_only(node: &SimNode, block_bytes: usize) -> Duration {
    let (next, end) = (AtomicU32::new(0), node.height() + 1);
    let connection = || {
        let agent = ureq::Agent::config_builder().proxy(None).build().into();
        let mut received = 0;
        while let first = next.fetch_add(BATCH_BLOCKS, Ordering::Relaxed)
            && first < end
        {
            let heights = (first..end.min(first + BATCH_BLOCKS)).map(|height| json!([height]));
            let hashes = batch(&agent, node, "getblockhash", heights);
            let hashes: Vec<Value> = serde_json::from_reader(hashes).unwrap();
            let params = hashes.iter().map(|reply| json!([reply["result"], 0]));
            let mut blocks = batch(&agent, node, "getblock", params);
            received += io::copy(&mut blocks, &mut io::sink()).unwrap();
        }
        received
    };
    let started = Instant::now();
    let received: u64 = thread::scope(|scope| {
        let threads = [(); CONNECTIONS].map(|()| scope.spawn(connection));
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .sum()
    });
    assert!(received > 2 * block_bytes as u64);
    started.elapsed()
}

fn batch(
    agent: &ureq::Agent,
    node: &SimNode,
    method: &str,
    params: impl Iterator<Item = Value>,
) -> impl io::Read {
    let calls = params.map(|params| json!({"id": 0, "method": method, "params": params}));
    let NodeConfig { user, password, .. } = node.config();
    let credentials = BASE64_STANDARD.encode(format!("{user}:{password}"));
    let response = (agent.post(node.url()))
        .header("authorization", format!("Basic {credentials}"))
        .send(calls.collect::<Value>().to_string());
    io::BufReader::with_capacity(1 << 16, response.unwrap().into_body().into_reader())
}
