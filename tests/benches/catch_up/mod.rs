//! Catching up from an empty folder, beside a loop that only fetches the same blocks.

mod fetching;
pub mod peers;
pub mod tokens;

use std::time::{Duration, Instant};
use std::{fs, thread};

use memo_testkit::{Activity, ChainBuilder, Host, NodeConfig, RealNode, SimNode, TxIndex};

use self::fetching::{Fetcher, Way};
use crate::sized;
use crate::table::{Row, Table, Target};

const RUNS: usize = 3;
/// Mainnet's average since Memo began.
const BLOCK_TRANSACTIONS: usize = 375;
/// 50 times the 760 transactions a second of PSF's indexer.
const SIMULATED_TARGET: Target = Target::AtLeast(38_000.0);
const REAL_TARGET: Target = Target::RatioAtLeast(0.6);
const BY_RPC: [Way; 3] = [Way::Rpc(4), Way::Rpc(32), Way::Rpc(1000)];
const STATUS_INTERVAL: Duration = Duration::from_millis(20);

struct Course {
    chain: ChainBuilder,
    transactions: usize,
    bytes: usize,
}

pub fn simulated(table: &mut Table) {
    let course = Course::new(1_000_000, BLOCK_TRANSACTIONS, 0.02);
    let node = SimNode::start(NodeConfig::default(), course.chain.blocks());
    let NodeConfig { user, password, .. } = node.config();
    let fetcher = Fetcher::new(node.port(), &format!("{user}:{password}"));
    for (txindex, name) in [(TxIndex::On, "with"), (TxIndex::Off, "without")] {
        node.configure(|config| config.txindex = txindex);
        let name = format!("Catch-up, 2% Memo, simulated node {name} `-txindex`");
        let row = course.race(table, name, || Host::new(&node), &fetcher, &BY_RPC);
        (txindex == TxIndex::On).then(|| row.target(SIMULATED_TARGET));
    }
}

pub fn real(table: &mut Table) {
    if RealNode::is_missing() {
        return;
    }
    let busy = Course::new(sized(1_000_000), BLOCK_TRANSACTIONS, 0.1);
    let empty = Course::new(sized(100_000), 1, 0.1);
    for (course, name) in [(busy, "10% Memo"), (empty, "nearly empty blocks")] {
        let mut node = RealNode::holding(&course.chain, &["-txindex"]);
        // Only on regtest does a node parse each block that it serves, unless told not to.
        for (flags, set_up) in [
            (&[][..], "regtest node"),
            (&["-rest"], "with `-rest`"),
            (&["-checkblockreads=0"], "reading as on mainnet"),
            (&["-checkblockreads=0", "-rest"], "both"),
        ] {
            node.stop();
            node.resume_with(flags);
            let cookie = fs::read_to_string(node.cookie_file()).unwrap();
            let rest = flags.contains(&"-rest").then_some(Way::Rest);
            let ways: Vec<_> = BY_RPC.into_iter().chain(rest).collect();
            let (name, fetcher) = (
                format!("Catch-up, {name}, {set_up}"),
                Fetcher::new(node.port(), &cookie),
            );
            let time_name = format!("{name}: the host's processor time");
            (course.race(table, name, || node.host(), &fetcher, &ways)).target(REAL_TARGET);
            if course.transactions > 10 * course.chain.blocks().len() {
                course.share_cores(table, &time_name, &node);
            }
        }
    }
}

impl Course {
    fn new(transactions: usize, per_block: usize, memo_share: f64) -> Self {
        Self::with(transactions, per_block, memo_share, |_| {})
    }

    /// `add` makes further transactions for each block.
    fn with(
        transactions: usize,
        per_block: usize,
        memo_share: f64,
        add: impl FnMut(&mut ChainBuilder),
    ) -> Self {
        let mut chain = ChainBuilder::with_mined_money(1);
        let activity = Activity {
            transactions,
            per_block,
            memo_share,
            accounts: 3000,
        };
        let memos = chain.random_activity_with(activity, add);
        let blocks = chain.blocks();
        let transactions = blocks.iter().map(|block| block.txs().len()).sum();
        let bytes = blocks.iter().map(|block| block.bytes().len()).sum();
        println!(
            "catch-up: {transactions} transactions, {} of them Memo, in {} blocks and {} MB",
            memos.len(),
            blocks.len(),
            bytes / 1_000_000,
        );
        Self {
            chain,
            transactions,
            bytes,
        }
    }

    /// New hosts, in turn with the fastest of `ways`.
    fn race<'a>(
        &self,
        table: &'a mut Table,
        name: String,
        host: impl Fn() -> Host,
        fetcher: &Fetcher,
        ways: &[Way],
    ) -> &'a mut Row {
        let fetch = |way| fetcher.time(way, self.chain.height() + 1, self.bytes);
        let fastest = *ways.iter().min_by_key(|&&way| fetch(way)).unwrap();
        let rate = |took: Duration| self.transactions as f64 / took.as_secs_f64();
        let runs = (0..RUNS).map(|_| (rate(self.catch_up(&mut host())), rate(fetch(fastest))));
        let (caught_up, fetched): (Vec<_>, Vec<_>) = runs.unzip();
        let baseline = match fastest {
            Way::Rpc(_) => "Fetching by RPC",
            Way::Rest => "Fetching by REST",
        };
        table.add(name, "tx/s", caught_up).beside(baseline, fetched)
    }

    /// Where both cores are full, the host is to take no more of them than the node.
    fn share_cores(&self, table: &mut Table, name: &str, node: &RealNode) {
        let runs = (0..RUNS).map(|_| {
            let (mut host, before) = (node.host(), processor_seconds(node.pid()));
            let took = self.catch_up(&mut host).as_secs_f64();
            let used = [
                processor_seconds(host.pid()),
                processor_seconds(node.pid()) - before,
            ];
            (used[0], used[1], (used[0] + used[1]) / took)
        });
        let (by_host, by_node, cores): (Vec<_>, Vec<_>, Vec<_>) = runs.collect();
        let name = format!(
            "{name}, with {:.1} cores busy",
            cores.iter().sum::<f64>() / RUNS as f64
        );
        (table.add(name, "s", by_host).beside("The node's", by_node))
            .target(Target::RatioAtMost(1.0));
    }

    /// From the start of the process until the tip is served.
    fn catch_up(&self, host: &mut Host) -> Duration {
        let started = Instant::now();
        host.start();
        while host.status()["height"] != self.chain.height() {
            thread::sleep(STATUS_INTERVAL);
        }
        let took = started.elapsed();
        assert_eq!(host.status()["transactionsScanned"], self.transactions);
        assert_eq!(host.json("/posts/recent")["pagination"]["hasMore"], true);
        took
    }
}

/// By Linux's count, in its ticks of 10 ms.
fn processor_seconds(pid: u32) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let fields = stat.rsplit_once(") ").unwrap().1.split(' ');
    let ticks = fields.skip(11).take(2).map(|it| it.parse::<f64>().unwrap());
    ticks.sum::<f64>() / 100.0
}
