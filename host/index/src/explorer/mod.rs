//! Any transaction, block or address's history, for GraphQL: from one view where it has them, and
//! else from the source and Electrum.
//!
//! Each kind is loaded for a whole level of a query, and then read. What cannot be had is an error of
//! the one field that wants it; an error from a `load_` method ends the query.

mod blocks;
mod histories;
mod spends;
mod transactions;

use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bitcoin::block::Header;
use bitcoin::{BlockHash, OutPoint, Txid};
use memo_graphql::{Error, TooCostly};
use memo_primitives::SpentOutput;
use memo_source::{AddressSource, CoinSource, HistoryEntry, Lookup, OnChange, Source, SourceError};
use parking_lot::Mutex;
use quick_cache::Weighter;
use quick_cache::unsync::Cache;

pub use self::blocks::BlockContent;
pub use self::histories::HistoryPage;
pub use self::spends::Spend;
use self::transactions::FirstListed;
pub use self::transactions::{Place, Tx};
use crate::view::View;

/// For each of the two caches that are weighed.
const CACHED_BYTES: u64 = 16 << 20;
const CACHED_ITEMS: usize = 50_000;
/// After this, a query asks the source nothing more.
const ASKING_TIME: Duration = Duration::from_secs(120);

/// What all queries share.
pub struct Explorer {
    source: Arc<dyn Source>,
    coins: Option<Arc<dyn CoinSource>>,
    transactions: Mutex<Cache<Txid, Arc<[u8]>, Size>>,
    contents: Mutex<Cache<BlockHash, Arc<BlockContent>, Size>>,
    /// Of blocks below the archive's start.
    old_headers: Mutex<Cache<u32, Header>>,
    first_listed: Mutex<Cache<Txid, FirstListed>>,
}

/// One query's reads.
pub struct ChainReader<'a> {
    explorer: &'a Explorer,
    view: &'a View,
    /// `None` if it may not ask the source at all.
    asking_until: Option<Instant>,
    transactions: Found<Txid, Tx>,
    places: Found<Txid, Place>,
    headers: Found<u32, Header>,
    contents: Found<u32, Arc<BlockContent>>,
    histories: Found<Vec<u8>, Arc<[HistoryEntry]>>,
    /// For transactions that were reached through an input: that, and the height of its own transaction.
    spent_by: HashMap<Txid, (OutPoint, Option<u32>)>,
    /// Those that the archive holds with the transactions that spend them.
    spent_outputs: HashMap<OutPoint, SpentOutput>,
    /// How many transactions have been fetched in the search for spends.
    searched: usize,
    has_listed_history: bool,
}

type Found<K, V> = HashMap<K, Result<V, Error>>;

/// The query is to be run again by a reader that may ask the source.
#[derive(Debug, thiserror::Error)]
#[error("the query needs the source")]
pub struct NeedsSource;

#[derive(Clone)]
struct Size;

impl Weighter<Txid, Arc<[u8]>> for Size {
    fn weight(&self, _: &Txid, raw: &Arc<[u8]>) -> u64 {
        raw.len() as u64 + 128
    }
}

impl Weighter<BlockHash, Arc<BlockContent>> for Size {
    fn weight(&self, _: &BlockHash, content: &Arc<BlockContent>) -> u64 {
        content.weight() as u64
    }
}

impl Explorer {
    pub(crate) fn new(source: Arc<dyn Source>, coins: Option<Arc<dyn CoinSource>>) -> Self {
        Self {
            source,
            coins,
            transactions: Cache::with_weighter(CACHED_BYTES, Size).into(),
            contents: Cache::with_weighter(CACHED_BYTES, Size).into(),
            old_headers: Cache::new(CACHED_ITEMS).into(),
            first_listed: Cache::new(CACHED_ITEMS).into(),
        }
    }

    /// One that `may_ask` blocks while the source answers. Another fails with [`NeedsSource`].
    pub fn reader<'a>(&'a self, view: &'a View, may_ask: bool) -> ChainReader<'a> {
        ChainReader {
            explorer: self,
            view,
            asking_until: may_ask.then(|| Instant::now() + ASKING_TIME),
            transactions: Found::new(),
            places: Found::new(),
            headers: Found::new(),
            contents: Found::new(),
            histories: Found::new(),
            spent_by: HashMap::new(),
            spent_outputs: HashMap::new(),
            searched: 0,
            has_listed_history: false,
        }
    }

    /// It lasts until what it returns is dropped.
    pub fn watch(
        &self,
        scripts: &[Vec<u8>],
        on_change: OnChange,
    ) -> Result<Box<dyn Send + Sync>, Error> {
        self.addresses()?
            .watch(scripts, on_change)
            .map_err(unavailable)
    }

    fn addresses(&self) -> Result<&dyn AddressSource, Error> {
        let remedy = "addresses' histories and spends come from an Electrum server: this host's operator can name one with ELECTRUM";
        (self.coins.as_ref().and_then(|it| it.addresses()))
            .ok_or_else(|| Error::new("disabled", remedy))
    }

    /// In the order of asking.
    fn lookups(&self) -> Vec<&dyn Lookup> {
        let mut lookups = self.source.lookups();
        lookups.extend(self.addresses().map(|it| it as &dyn Lookup));
        lookups.dedup_by(|a, b| std::ptr::addr_eq(*a, *b));
        lookups
    }
}

impl ChainReader<'_> {
    /// Comes before each question to the source.
    fn ask(&self) -> Result<()> {
        let deadline = self.asking_until.ok_or(NeedsSource)?;
        let reason = || {
            TooCostly(format!(
                "it has waited over {} s for the source",
                ASKING_TIME.as_secs()
            ))
        };
        ensure!(Instant::now() < deadline, reason());
        Ok(())
    }
}

fn unavailable(error: SourceError) -> Error {
    match error {
        SourceError::Busy(_) => Error::new("busy", error),
        _ => Error::new("unavailable", error),
    }
}

/// What a `load_` method has put in `found`.
fn loaded<'a, K: Eq + Hash + Borrow<Q>, Q: Eq + Hash + ?Sized, V>(
    found: &'a Found<K, V>,
    key: &Q,
) -> Result<&'a V, Error> {
    let found = found
        .get(key)
        .ok_or_else(|| Error::new("internal", "this was not loaded"))?;
    found.as_ref().map_err(Error::clone)
}
