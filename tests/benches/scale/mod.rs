//! A host that holds a history of mainnet's shape, beside one that holds a tenth of it.

pub mod graphql;
mod handlers;
pub mod holders;
pub mod popular;
pub mod postgres;
pub mod queries;
mod reads;

use std::time::{Duration, Instant};
use std::{fs, thread};

use memo_testkit::plugins::example;
use memo_testkit::{Account, ChainBuilder, Host, Language, NodeConfig, SimNode};

use crate::sized;
use crate::table::{Table, Target};

const MAINNET_ACTIONS: usize = 3_000_000;
const SETTLING_TIME: Duration = Duration::from_secs(2);
const MEGABYTE: f64 = 1e6;

struct Loaded {
    host: Host,
    node: SimNode,
}

struct Swaps {
    /// With nobody reading.
    replay: Duration,
    replay_while_read: Duration,
    p99_at_rest: f64,
    p99_during: f64,
}

pub fn measure(table: &mut Table) {
    let actions = sized(MAINNET_ACTIONS);
    println!("scale: {actions} actions, beside {}", actions / 10);
    let language = Language::new(1);
    let [mut tenth, mut whole] = [actions / 10, actions].map(|actions| load(actions, &language));
    let disk = settled_disk_use(&whole.host);
    println!(
        "  peak memory after catch-up: {:.0} MB",
        peak_memory(&whole.host)
    );
    reads::pages(table, &whole.host, &tenth.host, &language, actions);
    let searches = reads::search(&whole.host, &language);
    println!("  after serving: {:.0} MB", peak_memory(&whole.host));
    let swaps = swap(&whole.host);
    swap(&tenth.host);
    println!("  after two swaps: {:.0} MB", peak_memory(&whole.host));
    let height = whole.node.height();
    mine_blocks_of_posts(&mut whole, actions, &language);
    mine_blocks_of_posts(&mut tenth, actions / 10, &language);
    let memory = [&whole, &tenth].map(|loaded| peak_memory(&loaded.host));
    tenth.host.stop();
    let starts = [(); 3].map(|()| restart(&mut whole.host));
    let start_after_kill = restart_after_kill(&mut whole.host);
    whole.host.stop();
    let baselines = handlers::measure(table, (&whole.host, height), &searches.absent_term);

    (table.add("Replay, as in a swap", "s", [swaps.replay.as_secs_f64()]))
        .beside("Writing its keys", [baselines.writing.as_secs_f64()])
        .target(Target::RatioAtMost(1.5));
    (table.add("The same", "s", [swaps.replay.as_secs_f64()]))
        .beside("Ingesting its keys", [baselines.ingesting.as_secs_f64()])
        .target(Target::RatioAtMost(1.5));
    let per_mainnet = swaps.replay.as_secs_f64() * MAINNET_ACTIONS as f64 / actions as f64;
    (table.add("Replay, per 3 million actions", "s", [per_mainnet])).target(Target::AtMost(30.0));
    table.add(
        "The same beside a reader",
        "s",
        [swaps.replay_while_read.as_secs_f64()],
    );
    (table.add("Reads during a swap, p99", "ms", [swaps.p99_during]))
        .beside("At rest", [swaps.p99_at_rest])
        .target(Target::RatioAtMost(1.5));
    let scan = baselines.scanning.as_secs_f64() * 1000.0;
    for (kind, p99) in searches.p99_by_kind {
        (table.add(format!("Search, {kind} terms, p99"), "ms", [p99]))
            .beside("A scan of all text", [scan])
            .target(Target::AtMost(20.0));
    }
    (table.add("Peak memory", "MB", [memory[0]]))
        .beside("On a tenth", [memory[1]])
        .target(Target::AtMost(400.0));
    (table.add("Disk", "MB", [disk / MEGABYTE]))
        .beside("Raw transactions", [baselines.raw_bytes as f64 / MEGABYTE])
        .target(Target::RatioAtMost(2.5));
    (table.add("Start to first answer", "s", starts)).target(Target::AtMost(2.0));
    (table.add("The same after a kill in a swap", "s", [start_after_kill]))
        .target(Target::AtMost(2.0));
}

fn load(actions: usize, language: &Language) -> Loaded {
    let mut chain = ChainBuilder::new(1);
    chain.mainnet_history(actions, language);
    let sizes = || chain.blocks().iter().map(|block| block.bytes().len());
    let node = SimNode::start(NodeConfig::default(), chain.blocks());
    let mut host = Host::new(&node)
        .with("POLL_INTERVAL_MS", 1000)
        // The first one would read the whole database while pages are timed.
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
    Loaded { host, node }
}

/// Tells the database's size once that has stayed the same for a while.
fn settling(host: &Host) -> impl FnMut() -> Option<u64> {
    let (mut used, mut looked) = (0, Instant::now());
    move || {
        if looked.elapsed() < SETTLING_TIME {
            return None;
        }
        let files = fs::read_dir(host.data_dir().join("db")).unwrap().flatten();
        let now = files
            .filter_map(|file| Some(file.metadata().ok()?.len()))
            .sum();
        looked = Instant::now();
        (std::mem::replace(&mut used, now) == now).then_some(now)
    }
}

/// Once compaction has come to rest.
fn settled_disk_use(host: &Host) -> f64 {
    let mut settled = settling(host);
    loop {
        thread::sleep(SETTLING_TIME);
        if let Some(used) = settled() {
            return used as f64;
        }
    }
}

/// Returns once the replay has begun, with a test of whether it has ended.
fn start_swap(host: &Host, wasm: &[u8]) -> impl FnMut() -> bool + use<> {
    fs::write(host.folder().join("next.wasm"), wasm).unwrap();
    let mut command = host.spawn(&["plugin", "swap", "next.wasm"]);
    let mut is_done = move || {
        (command.try_wait().unwrap())
            .inspect(|it| assert!(it.success()))
            .is_some()
    };
    // Compiling the plugin is not replaying.
    while host.status()["replay"].is_null() {
        assert!(!is_done(), "there was no replay");
        thread::sleep(Duration::from_millis(2));
    }
    is_done
}

fn time_replay(host: &Host, wasm: &[u8]) -> Duration {
    let (mut is_done, started) = (start_swap(host, wasm), Instant::now());
    while !is_done() {
        thread::sleep(Duration::from_millis(10));
    }
    started.elapsed()
}

fn swap(host: &Host) -> Swaps {
    let replay = time_replay(host, example());
    settled_disk_use(host);
    let resting = Instant::now();
    let at_rest = reads::latencies_until(host, || resting.elapsed() > Duration::from_secs(3));
    let renamed = memo_testkit::plugins::patched(example(), "memo-bookmarks", "memo-bookmark2");
    let (is_done, started) = (start_swap(host, &renamed), Instant::now());
    let mut during = reads::latencies_until(host, is_done);
    let replay_while_read = started.elapsed();
    let mut settled = settling(host);
    during.extend(reads::latencies_until(host, || settled().is_some()));
    Swaps {
        replay,
        replay_while_read,
        p99_at_rest: reads::p99(&at_rest),
        p99_during: reads::p99(&during),
    }
}

/// Two in a row, of 33 MB at the full size, and then enough blocks to make them final.
fn mine_blocks_of_posts(Loaded { host, node }: &mut Loaded, actions: usize, language: &Language) {
    let mut chain = ChainBuilder::on_top_of(node.blocks(), 2);
    node.connect(chain.tip());
    let blocks = [(); 2].map(|()| {
        for number in 0..actions / 30 {
            let words = [30_000, 3001, 307, 31].map(|words| language.word(number % words));
            let text = format!(
                "{}, and so on, and so forth, and on to the length of a post that says a little more than most: {number}",
                words.join(" ")
            );
            chain.memo(
                &Account::new(number as u32 % 3000),
                0x02,
                &[text.as_bytes()],
            );
        }
        chain.mine()
    });
    println!(
        "  blocks of posts: {:.1} MB",
        blocks[1].bytes().len() as f64 / MEGABYTE
    );
    for blocks in [blocks.into(), chain.mine_empty(12)] {
        blocks.iter().for_each(|block| node.connect(block));
        host.wait_for_tip(node);
        host.json("/v1/posts");
    }
}

fn peak_memory(host: &Host) -> f64 {
    host.peak_memory().expect("Linux's /proc") as f64 / MEGABYTE
}

fn restart(host: &mut Host) -> f64 {
    host.stop();
    first_answer(host)
}

/// With a log to recover, and a replay to resume.
fn restart_after_kill(host: &mut Host) -> f64 {
    let mut swap = host.spawn(&["plugin", "swap", "--built-in"]);
    host.wait_for("the replay", |host| {
        host.status()["replay"]["height"].as_u64()
    });
    host.kill();
    swap.wait().unwrap();
    first_answer(host)
}

fn first_answer(host: &mut Host) -> f64 {
    let started = Instant::now();
    host.start();
    host.json("/v1/posts");
    started.elapsed().as_secs_f64()
}
