//! The baselines that need the host's insides: the same handlers built natively,
//! their writes alone, and a scan of all text.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use memo_host::sandbox::{self, DEFAULT_PLUGIN, engine};
use memo_host::store::{BATCH_BYTES, Backlog, Database, KeyRange, Layer, Stack};
use memo_plugin::contract::{self, Network, Range, Row, View};
use memo_plugin::decoder::Txid;
use memo_plugin::index::entries::ENTRIES;
use memo_plugin::index::search::Term;
use memo_plugin::store::{Reader, Store};
use memo_plugin::{Memo, Plugin};
use memo_testkit::Host;

use crate::table::{Table, Target};

pub struct Baselines {
    pub writing: Duration,
    pub scanning: Duration,
    pub raw_bytes: usize,
}

/// The host's own store, with no sandbox in between.
struct Native {
    under: Stack,
    written: RefCell<Layer>,
}

/// `host` must be stopped.
pub fn measure(table: &mut Table, host: &Host, absent: &str) -> Baselines {
    let archive = Database::open(&host.data_dir().join("db"))
        .unwrap()
        .chain()
        .unwrap()
        .unwrap();
    let engine = engine::optimising(&host.data_dir().join("compiled")).unwrap();
    let plugin = sandbox::Plugin::load(&engine, DEFAULT_PLUGIN).unwrap();
    let fresh = |name| {
        let database = Database::open(&host.folder().join(name)).unwrap();
        (
            database.create_generation(plugin.identity()).unwrap(),
            database,
        )
    };

    let (generation, database) = fresh("applied");
    let (mut batches, mut batch) = (Vec::new(), Arc::new(Backlog::default()));
    let mut state = database.state(&generation).unwrap();
    let (mut sandboxed, mut native, mut raw_bytes) = (Duration::ZERO, Duration::ZERO, 0);
    for (height, block) in (0..).zip(archive.blocks_from(0)) {
        let block = block.unwrap();
        raw_bytes += block
            .transactions
            .iter()
            .map(|it| it.raw.len())
            .sum::<usize>();
        let mined = block
            .transactions
            .into_iter()
            .map(|it| sandbox::Transaction::mined(it, height, &block.header));
        let mined: Vec<_> = mined.collect();
        let (copies, under) = (
            mined.iter().map(for_native).collect(),
            Stack::new(state.clone()).under(batch.clone()),
        );
        let (network, stack) = (sandbox::Network::Regtest, under.clone());
        let inside = || {
            timed(&mut sandboxed, || {
                plugin.apply(network, stack, mined).unwrap()
            })
        };
        let outside = || timed(&mut native, || apply_natively(under, copies));
        // Whichever goes first warms the caches for the other.
        let (first, second) = if height % 2 == 0 {
            (inside(), outside())
        } else {
            (outside(), inside())
        };
        assert!(
            first == second,
            "block {height} gives other writes natively"
        );

        Arc::get_mut(&mut batch).unwrap().add(first);
        if batch.bytes() >= BATCH_BYTES || height + 1 == archive.next_height() {
            database.commit(&generation, batch.sorted()).unwrap();
            state = database.state(&generation).unwrap();
            batches.push(std::mem::take(&mut batch));
        }
    }
    let each = |total: Duration| [total.as_secs_f64() * 1e6 / plugin.usage().transactions as f64];
    (table.add("Handlers in the sandbox, an action", "µs", each(sandboxed)))
        .beside("Built natively", each(native))
        .target(Target::RatioAtMost(1.5));
    let scanning = scan(Stack::new(state), absent);
    drop(database);

    let (generation, database) = fresh("written");
    let batches: Vec<Vec<_>> = batches.iter().map(|it| it.sorted().collect()).collect();
    let started = Instant::now();
    for batch in batches {
        database.commit(&generation, batch).unwrap();
    }
    Baselines {
        writing: started.elapsed(),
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

fn apply_natively(under: Stack, transactions: Vec<contract::Transaction>) -> Layer {
    let store = Native {
        under,
        written: RefCell::default(),
    };
    for transaction in transactions {
        let writes = Memo::apply(&store, Network::Regtest, &transaction);
        store
            .written
            .borrow_mut()
            .extend(writes.into_iter().map(|write| (write.key, write.value)));
    }
    store.written.into_inner()
}

fn scan(under: Stack, absent: &str) -> Duration {
    let (store, term) = (
        Native {
            under,
            written: RefCell::default(),
        },
        Term::new(absent).unwrap(),
    );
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
    fn get(&self, _: View, keys: &[Vec<u8>]) -> Vec<Option<Vec<u8>>> {
        keys.iter()
            .map(|key| self.under.get(&self.written.borrow(), key).unwrap())
            .collect()
    }

    fn scan(&self, _: View, range: &Range) -> Vec<Row> {
        let keys = KeyRange {
            start: &range.start,
            end: range.end.as_deref(),
            reverse: range.reverse,
        };
        let mut rows = Vec::new();
        let scanned = self
            .under
            .scan(&self.written.borrow(), &keys, |key, value| {
                rows.push(Row {
                    key: key.into(),
                    value: value.into(),
                });
                Ok(if rows.len() < range.limit as usize {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                })
            });
        scanned.map(|()| rows).unwrap()
    }

    fn find(&self, _: Txid) -> Option<contract::Transaction> {
        unreachable!("handlers do not read the archive")
    }
}
