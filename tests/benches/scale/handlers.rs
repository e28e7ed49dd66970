//! The baselines that need the host's insides: the same handlers built natively,
//! their writes alone, and a scan of all text.

use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use memo_index::WriteBuffer;
use memo_plugin::Memo;
use memo_plugin::contract::{self, Network, Range, Row, View};
use memo_plugin::decoder::Txid;
use memo_plugin::index::entries::ENTRIES;
use memo_plugin::index::search::Term;
use memo_plugin::run::apply_run;
use memo_plugin::store::{Reader, Store};
use memo_primitives::{KeptBlock, KeyRange};
use memo_sandbox::{self as sandbox, Applier, RUN_BYTES, Sandbox};
use memo_store::{BATCH_BYTES, BlockWrites, Committer, Draft, Layer, Stack, StateIdentity};
use memo_testkit::Host;

use crate::built_in::BUILT_IN;
use crate::table::{Table, Target};

pub struct Baselines {
    /// Through the memtable.
    pub writing: Duration,
    /// As a replay does it.
    pub ingesting: Duration,
    pub scanning: Duration,
    pub raw_bytes: usize,
}

/// The host's own store, with no sandbox in between.
struct Native(Stack);

/// Of the blocks up to `height`. `host` must be stopped.
pub fn measure(table: &mut Table, (host, height): (&Host, u32), absent: &str) -> Baselines {
    let archive = memo_store::Store::open(&host.data_dir().join("db"))
        .unwrap()
        .archive
        .chain()
        .unwrap()
        .unwrap();
    let archive = archive.ending_at(archive.at(height).unwrap()).unwrap();
    let sandbox = Sandbox::new(BUILT_IN, &host.data_dir().join("compiled")).unwrap();
    let plugin = sandbox.load_built_in().unwrap();
    let identity = StateIdentity {
        plugin_name: "benchmark".into(),
        state_version: 1,
        prefixes: plugin.prefixes.clone(),
    };
    let fresh = |name| {
        let database = memo_store::Store::open(&host.folder().join(name))
            .unwrap()
            .state;
        (
            database.create_generation(identity.clone()).unwrap(),
            database,
        )
    };

    let (generation, database) = fresh("applied");
    let mut state = Committer::open(database, generation).unwrap();
    let mut batches = vec![Layer::default()];
    let (mut sandboxed, mut native, mut raw_bytes) = (Duration::ZERO, Duration::ZERO, 0);
    let (mut applier, mut run) = (Applier::new(&plugin, sandbox::Network::Regtest), Vec::new());
    let (mut run_bytes, mut is_inside_first) = (0, false);
    for block in archive.blocks_from(0) {
        let KeptBlock {
            id,
            header,
            transactions,
        } = block.unwrap();
        run_bytes += transactions.iter().map(|it| it.raw.len()).sum::<usize>();
        let mined = |it| sandbox::Transaction::mined(it, id.height, &header);
        run.extend(transactions.into_iter().map(mined));
        if run_bytes < RUN_BYTES * 3 / 4 && Some(id) != archive.tip() {
            continue;
        }
        raw_bytes += mem::take(&mut run_bytes);
        let (copies, under) = (
            run.iter().map(for_native).collect(),
            state.stack_for_handlers(),
        );
        let buffer = WriteBuffer(Draft::in_memory(under.clone()));
        let inside = || {
            timed(&mut sandboxed, || {
                applier.apply(buffer, run.drain(..)).unwrap().0.into_layer()
            })
        };
        let outside = || timed(&mut native, || apply_natively(under, copies));
        // Whichever goes first warms the caches for the other.
        is_inside_first = !is_inside_first;
        let (first, second) = if is_inside_first {
            (inside(), outside())
        } else {
            (outside(), inside())
        };
        assert!(
            first.sorted().eq(second.sorted()),
            "the blocks up to {} give other writes natively",
            id.height
        );

        let batch = batches.last_mut().unwrap();
        batch.add(&first);
        state
            .add(id, Arc::new(BlockWrites::Memory(second)))
            .unwrap();
        if batch.size() >= BATCH_BYTES {
            // At once, or the writer would compete with what is timed.
            state.finish().unwrap();
            batches.push(Layer::default());
        }
    }
    state.finish().unwrap();
    let each = |total: Duration| [total.as_secs_f64() * 1e6 / plugin.usage().transactions as f64];
    (table.add("Handlers in the sandbox, an action", "µs", each(sandboxed)))
        .beside("Built natively", each(native))
        .target(Target::RatioAtMost(1.3));
    let scanning = scan(state.stack(), absent);
    drop(state);

    let (generation, database) = fresh("written");
    let sorted: Vec<Vec<_>> = batches.iter().map(|it| it.sorted().collect()).collect();
    let (mut writing, mut ingesting) = (Duration::ZERO, Duration::ZERO);
    for batch in sorted {
        timed(&mut writing, || {
            database.commit(&generation, batch).unwrap()
        });
    }
    drop(database);
    let (generation, database) = fresh("ingested");
    let mut state = Committer::open(database, generation).unwrap();
    for batch in batches {
        // It fills a batch, which is written while the next is copied.
        timed(&mut ingesting, || {
            state
                .add(archive.tip().unwrap(), Arc::new(BlockWrites::Memory(batch)))
                .unwrap()
        });
    }
    timed(&mut ingesting, || state.finish().unwrap());
    Baselines {
        writing,
        ingesting,
        scanning,
        raw_bytes,
    }
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let result = work();
    *total += started.elapsed();
    result
}

/// As a run, like the other side.
fn apply_natively(under: Stack, transactions: Vec<contract::Transaction>) -> Layer {
    let packed = apply_run::<Memo>(&Native(under), Network::Regtest, &transactions);
    let (writes, mut layer) = (sandbox::unpack_writes(&packed).unwrap(), Layer::default());
    layer.reserve(writes.len(), packed.len());
    writes
        .into_iter()
        .for_each(|(key, value)| layer.insert(key, value));
    layer
}

fn scan(under: Stack, absent: &str) -> Duration {
    let (store, term) = (Native(under), Term::new(absent).unwrap());
    let started = Instant::now();
    let mut entries = Reader::new(&store, View::Confirmed)
        .under(&ENTRIES, &())
        .values();
    assert!(!entries.any(|entry| term.is_in(entry.text())));
    started.elapsed()
}

fn for_native(transaction: &sandbox::Transaction) -> contract::Transaction {
    let spent = transaction.spent.iter().cloned().map(|output| {
        output.map(|it| contract::SpentOutput {
            satoshis: it.satoshis,
            script: it.script,
        })
    });
    contract::Transaction {
        txid: transaction.txid.clone(),
        raw: transaction.raw.clone(),
        spent: spent.collect(),
        height: transaction.height,
        rank: transaction.rank,
        seen: transaction.seen,
        pending: transaction.pending,
    }
}

impl Store for Native {
    fn get(&self, _: View, key: &[u8]) -> Option<Vec<u8>> {
        self.0.get(&Layer::default(), key).unwrap()
    }

    fn scan(&self, _: View, range: &Range) -> Vec<Row> {
        let keys = KeyRange {
            start: &range.start,
            end: range.end.as_deref(),
            reverse: range.reverse,
            limit: range.limit,
        };
        let mut rows = Vec::new();
        let scanned = self.0.scan(&Layer::default(), &keys, |key, value| {
            rows.push(Row {
                key: key.into(),
                value: value.into(),
            });
            Ok(())
        });
        scanned.map(|()| rows).unwrap()
    }

    fn find(&self, _: Txid) -> Option<contract::Transaction> {
        unreachable!("handlers do not read the archive")
    }
}
