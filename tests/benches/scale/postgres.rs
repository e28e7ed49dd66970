//! The export to PostgreSQL, beside `psql`.

use std::time::{Duration, Instant};
use std::{fs, thread};

use memo_testkit::plugins::example;
use memo_testkit::{
    Activity, Block, ChainBuilder, EventStream, Exporter, Host, Language, Postgres,
};
use postgres::fallible_iterator::FallibleIterator;

use super::reads::{latencies_until, p99, page_in};
use super::{Loaded, MAINNET_ACTIONS, MEGABYTE, load, settled_disk_use, time_replay};
use crate::sized;
use crate::table::{Table, Target};

const BLOCKS: usize = 300;
const BLOCK_INTERVAL: Duration = Duration::from_millis(100);
const RESTING_TIME: Duration = Duration::from_secs(10);

struct Run {
    seconds: f64,
    /// The exporter's peak, in megabytes.
    memory: f64,
    /// Of the host's reads, if it was read.
    latencies: Vec<f64>,
}

pub fn measure(table: &mut Table) {
    let Some(database) = Postgres::start() else {
        return;
    };
    println!("postgres: {}", database.rows("SHOW server_version")[0]);
    let (actions, language) = (sized(MAINNET_ACTIONS), Language::new(1));
    let tenth = run(
        &load(actions / 10, &language).host,
        &database,
        "tenth",
        false,
    );
    let mut loaded = load(actions, &language);
    settled_disk_use(&loaded.host);
    page_in(&loaded.host);

    let first = run(&loaded.host, &database, "memo", false);
    let size = database.rows("SELECT pg_size_pretty(pg_table_size('memo.actions')), pg_size_pretty(pg_indexes_size('memo.actions'))");
    println!("  the table and its indexes: {}", size[0]);
    psql(&database, r"\copy memo.actions TO rows");
    let [indexed, bare] = ["INCLUDING ALL", ""].map(|indexes| {
        database.rows(&format!(
            "CREATE TABLE copied (LIKE memo.actions {indexes}); CHECKPOINT"
        ));
        let seconds = psql(&database, r"\copy copied FROM rows");
        database.rows("DROP TABLE copied");
        seconds
    });
    (table.add("First load, with its indexes", "s", [first.seconds]))
        .beside("psql, into the same table", [indexed])
        .target(Target::RatioAtMost(2.0));
    (table.add("The same", "s", [first.seconds])).beside("psql, into one with no index", [bare]);

    let resting = Instant::now();
    let at_rest = latencies_until(&loaded.host, || resting.elapsed() > RESTING_TIME);
    let read = run(&loaded.host, &database, "again", true);
    database.rows("DROP SCHEMA again CASCADE; CHECKPOINT");
    (table.add("Reads during a load, p99", "ms", [p99(&read.latencies)]))
        .beside("At rest", [p99(&at_rest)])
        .target(Target::RatioAtMost(2.0));
    (table.add("The exporter's peak memory", "MB", [first.memory]))
        .beside("On a tenth", [tenth.memory])
        .target(Target::AtMost(100.0));
    let (delays, [without, with]) = follow(&mut loaded, &database);
    (table.add("Reads while it follows, p99", "ms", [p99(&with)]))
        .beside("With no exporter", [p99(&without)])
        .target(Target::RatioAtMost(2.0));
    (table.add(
        "From a block's event to its commit, p99",
        "ms",
        [p99(&delays)],
    ))
    .target(Target::AtMost(200.0));

    time_replay(&loaded.host, example());
    settled_disk_use(&loaded.host);
    table.add(
        "A reload after a swap",
        "s",
        [run(&loaded.host, &database, "memo", false).seconds],
    );
    loaded.host.stop();
    let offline = run(&loaded.host, &database, "offline", false);
    (table.add(
        "Peak memory, on a stopped host's folder",
        "MB",
        [offline.memory],
    ))
    .target(Target::AtMost(100.0));
}

fn run(host: &Host, database: &Postgres, schema: &str, reads: bool) -> Run {
    database.rows("CHECKPOINT");
    let (started, mut memory) = (Instant::now(), 0.0);
    let mut exporter = Exporter::start(host, &database.url(), &["--schema", schema]);
    let mut is_over = || {
        let status =
            fs::read_to_string(format!("/proc/{}/status", exporter.pid())).unwrap_or_default();
        let peak = status
            .split_once("VmHWM:")
            .and_then(|it| it.1.split_whitespace().next()?.parse().ok());
        memory = peak.map_or(memory, |kibibytes: f64| kibibytes * 1024.0 / MEGABYTE);
        exporter
            .status()
            .inspect(|it| assert!(it.success()))
            .is_some()
    };
    let latencies = if reads {
        latencies_until(host, &mut is_over)
    } else {
        Vec::new()
    };
    while !is_over() {
        thread::sleep(Duration::from_millis(50));
    }
    Run {
        seconds: started.elapsed().as_secs_f64(),
        memory,
        latencies,
    }
}

/// Seconds.
fn psql(database: &Postgres, command: &str) -> f64 {
    let started = Instant::now();
    let outcome = database
        .command("psql")
        .args([&database.url(), "--command", command])
        .output()
        .unwrap();
    assert!(outcome.status.success(), "{outcome:?}");
    started.elapsed().as_secs_f64()
}

/// Milliseconds: until each block of 50 actions is committed, and of reads among such blocks without and with an exporter.
fn follow(Loaded { host, node }: &mut Loaded, database: &Postgres) -> (Vec<f64>, [Vec<f64>; 2]) {
    let mut chain = ChainBuilder::on_top_of(node.blocks(), 2);
    let first = node.height() as usize + 1;
    chain.random_activity(Activity {
        transactions: 2 * 50 * BLOCKS,
        per_block: 50,
        memo_share: 1.0,
        accounts: 16,
    });
    // This node has no ZMQ.
    host.set("POLL_INTERVAL_MS", 20);
    host.restart();
    let (host, (earlier, later)) = (&*host, chain.blocks()[first..].split_at(BLOCKS));
    let mut events = EventStream::open(host, "action=pollCreate");
    let mut reads_among = |blocks: &[Block], on_served: &mut (dyn FnMut(&Block) + Send)| {
        thread::scope(|scope| {
            let mining = scope.spawn(|| {
                for block in blocks {
                    let started = Instant::now();
                    node.connect(block);
                    events.until_block(block.hash());
                    on_served(block);
                    thread::sleep(BLOCK_INTERVAL.saturating_sub(started.elapsed()));
                }
            });
            latencies_until(host, || mining.is_finished())
        })
    };
    let without = reads_among(earlier, &mut |_| {});

    let exporter = Exporter::start(host, &database.url(), &["--follow"]);
    exporter.wait_for_log("is at height");
    let (mut client, mut delays) = (database.connect(), Vec::new());
    client.batch_execute("LISTEN memo").unwrap();
    let with = reads_among(later, &mut |block| {
        let served = Instant::now();
        let heard = client
            .notifications()
            .blocking_iter()
            .next()
            .unwrap()
            .unwrap();
        assert!(heard.payload().contains(&block.hash().to_string()));
        delays.push(served.elapsed().as_secs_f64() * 1000.0);
    });
    (delays, [without, with])
}
