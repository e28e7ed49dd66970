//! A host that holds a history of mainnet's shape, beside one that holds a tenth of it.

mod handlers;
mod reads;

use std::time::{Duration, Instant};
use std::{env, fs, thread};

use memo_testkit::plugins::example;
use memo_testkit::{ChainBuilder, Host, Language, NodeConfig, SimNode};

use crate::table::Table;

const MAINNET_ACTIONS: usize = 3_000_000;
const MEGABYTE: f64 = 1e6;

struct Loaded {
    host: Host,
    _node: SimNode,
}

pub fn measure(table: &mut Table) {
    let actions = match env::var("SIZE").as_deref() {
        Ok("full") => MAINNET_ACTIONS,
        _ => MAINNET_ACTIONS / 10,
    };
    println!("scale: {actions} actions, beside {}", actions / 10);
    let language = Language::new(1);
    let [mut tenth, mut whole] = [actions / 10, actions].map(|actions| load(actions, &language));
    let disk = settled_disk_use(&whole.host);
    reads::pages(table, &whole.host, &tenth.host, &language);
    let absent = reads::search(table, &whole.host, &language);

    let (replay, slowdown) = swap(&whole.host);
    swap(&tenth.host);
    table
        .add(
            "Reads during a swap, p99 over that at rest",
            "times",
            vec![slowdown],
        )
        .at_most(3.0);
    table.add(
        "Peak memory, a tenth of the data",
        "MB",
        vec![peak_memory(&tenth.host)],
    );
    table
        .add("Peak memory", "MB", vec![peak_memory(&whole.host)])
        .at_most(400.0);
    tenth.host.stop();
    table
        .add(
            "Start to first answer",
            "s",
            (0..3).map(|_| restart(&mut whole.host)).collect(),
        )
        .at_most(2.0);
    whole.host.stop();

    let baselines = handlers::measure(table, &whole.host, &absent);
    table.add("Replay", "s", vec![replay.as_secs_f64()]);
    table.add(
        "Writing the same keys to RocksDB",
        "s",
        vec![baselines.writing.as_secs_f64()],
    );
    table
        .add(
            "Replay over writing",
            "times",
            vec![replay.div_duration_f64(baselines.writing)],
        )
        .at_most(2.0);
    table.add("Disk", "MB", vec![disk / MEGABYTE]);
    table
        .add(
            "Disk over the raw Memo transactions",
            "times",
            vec![disk / baselines.raw_bytes as f64],
        )
        .at_most(2.5);
}

fn load(actions: usize, language: &Language) -> Loaded {
    let mut chain = ChainBuilder::new(1);
    chain.mainnet_history(actions, language);
    let sizes = || chain.blocks().iter().map(|block| block.bytes().len());
    let node = SimNode::start(NodeConfig::default(), chain.blocks());
    let mut host = Host::new(&node)
        .with("POLL_INTERVAL_MS", 1000)
        .with("DB_BACKUP_EPOCH", 0);
    let started = Instant::now();
    host.start();
    while host.get("/health").status != 200 {
        thread::sleep(Duration::from_millis(100));
    }
    println!(
        "  {actions} actions in {} blocks of {:.0} MB, the largest {:.1} MB: caught up in {:.1?}",
        chain.height(),
        sizes().sum::<usize>() as f64 / MEGABYTE,
        sizes().max().unwrap() as f64 / MEGABYTE,
        started.elapsed()
    );
    Loaded { host, _node: node }
}

/// Once compaction has come to rest.
fn settled_disk_use(host: &Host) -> f64 {
    let now = || {
        let files = fs::read_dir(host.data_dir().join("db")).unwrap().flatten();
        files
            .filter_map(|file| Some(file.metadata().ok()?.len()))
            .sum::<u64>()
    };
    let mut used = now();
    loop {
        thread::sleep(Duration::from_secs(3));
        if std::mem::replace(&mut used, now()) == used {
            return used as f64;
        }
    }
}

/// How long a swap takes with nobody reading, and how much the next one slows a reader.
fn swap(host: &Host) -> (Duration, f64) {
    let swap_to = |wasm: &[u8]| {
        fs::write(host.folder().join("next.wasm"), wasm).unwrap();
        let mut command = host.spawn(&["plugin", "swap", "next.wasm"]);
        let mut is_done = move || {
            command
                .try_wait()
                .unwrap()
                .inspect(|it| assert!(it.success()))
                .is_some()
        };
        // Compiling the plugin is not replaying.
        while host.status()["replay"].is_null() {
            assert!(!is_done(), "there was no replay");
            thread::sleep(Duration::from_millis(2));
        }
        is_done
    };
    let (mut is_done, started) = (swap_to(example()), Instant::now());
    while !is_done() {
        thread::sleep(Duration::from_millis(10));
    }
    let replay = started.elapsed();

    let resting = Instant::now();
    let at_rest = reads::latencies_until(host, || resting.elapsed() > Duration::from_secs(3));
    let renamed = memo_testkit::plugins::patched(example(), "memo-bookmarks", "memo-bookmark2");
    let during = reads::latencies_until(host, swap_to(&renamed));
    (replay, reads::p99(&during) / reads::p99(&at_rest))
}

fn peak_memory(host: &Host) -> f64 {
    let status = fs::read_to_string(format!("/proc/{}/status", host.pid())).expect("Linux's /proc");
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap();
    line.trim().trim_end_matches(" kB").parse::<f64>().unwrap() * 1024.0 / MEGABYTE
}

fn restart(host: &mut Host) -> f64 {
    host.stop();
    let started = Instant::now();
    host.start();
    host.json("/v1/posts");
    started.elapsed().as_secs_f64()
}
