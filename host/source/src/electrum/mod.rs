//! Electrum servers: wallets' coins, and all that peers cannot tell.

mod link;
mod lookup;
mod server;
mod session;
mod transactions;
mod watches;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use bitcoin::hashes::{Hash, sha256};
use bitcoin::{OutPoint, Txid};
use memo_health::Outage;
use memo_primitives::BlockId;
use serde::Deserialize;
use tracing::warn;

use self::link::Link;
pub use self::server::ElectrumServer;
use self::session::Session;
use self::watches::Watches;
use crate::coins::{Candidates, Coin, CoinSource, Token};
use crate::error::SourceError;
use crate::lookup::AddressSource;

pub struct Electrum {
    links: Vec<Link>,
    /// The server for single calls, which stays until it fails.
    current: AtomicUsize,
    /// The server for the next batch.
    turn: AtomicUsize,
    outage: Outage,
    watches: Arc<Watches>,
}

#[derive(Deserialize)]
struct Unspent {
    tx_hash: Txid,
    tx_pos: u32,
    value: u64,
    /// 0 or less in the mempool.
    height: i64,
    token_data: Option<Token>,
    /// Rostrum's way to say so, without the token in this shape.
    #[serde(default)]
    has_token: bool,
}

impl Electrum {
    pub fn new(servers: Vec<ElectrumServer>) -> Self {
        Self {
            links: servers.into_iter().map(Link::new).collect(),
            current: 0.into(),
            turn: 0.into(),
            outage: Outage::default(),
            watches: Arc::default(),
        }
    }

    /// Warns of the servers that cannot be reached, long before a block needs one.
    pub(crate) fn probe(&self) {
        for link in &self.links {
            match link.run(|_| Ok(())) {
                Ok(()) => return,
                Err(error) => warn!(
                    "the Electrum server {} does not answer: {error:#}",
                    link.server
                ),
            }
        }
    }

    /// Each with its place, from `first` on and around. Those that have just failed come last.
    fn links_from(&self, first: usize) -> Vec<(usize, &Link)> {
        let mut links = Vec::from_iter(self.links.iter().enumerate());
        links.rotate_left(first % self.links.len());
        links.sort_by_cached_key(|(_, it)| it.is_resting());
        links
    }

    fn with_session<T>(
        &self,
        mut work: impl FnMut(&mut Session) -> Result<T>,
    ) -> Result<T, SourceError> {
        self.with_link(|link| link.run(&mut work))
    }

    fn with_link<T>(&self, mut work: impl FnMut(&Link) -> Result<T>) -> Result<T, SourceError> {
        let mut failures = Vec::new();
        let found = self
            .links_from(self.current.load(Ordering::Relaxed))
            .into_iter()
            .find_map(|(place, link)| {
                self.current.store(place, Ordering::Relaxed);
                work(link)
                    .map_err(|error| failures.push(format!("{}: {error:#}", link.server)))
                    .ok()
            });
        self.conclude(found, &failures)
    }

    fn conclude<T>(&self, found: Option<T>, failures: &[String]) -> Result<T, SourceError> {
        let found = found.inspect(|_| self.outage.recovered("an Electrum server answers again"));
        found.ok_or_else(|| {
            let reason = format!("no Electrum server answers ({})", failures.join("; "));
            self.outage.failed(reason.clone());
            SourceError::Unavailable(reason)
        })
    }
}

impl CoinSource for Electrum {
    fn candidates(
        &self,
        script: &[u8],
        anchor: Option<BlockId>,
    ) -> Result<Candidates, SourceError> {
        let hash = script_hash(script);
        let unspent: Vec<Unspent> = self.with_session(|session| {
            session.check_chain(anchor)?;
            session.list_unspent(&hash)
        })?;
        let candidates = unspent.into_iter().map(|it| {
            let coin = (!it.has_token || it.token_data.is_some()).then(|| Coin {
                satoshis: it.value,
                height: u32::try_from(it.height).ok().filter(|&height| height > 0),
                token: it.token_data,
            });
            (OutPoint::new(it.tx_hash, it.tx_pos), coin)
        });
        Ok(candidates.collect())
    }

    fn transaction(&self, txid: Txid, _: Option<u32>) -> Result<Option<Vec<u8>>, SourceError> {
        let mut found = None;
        self.transactions(&[txid], &mut |_, raw| found = Some(raw.into()))?;
        Ok(found)
    }

    fn addresses(&self) -> Option<&dyn AddressSource> {
        Some(self)
    }

    fn run(&self) {
        self.watches
            .run(|failures| &self.current_link(failures).server)
    }
}

/// How the protocol names a locking script.
fn script_hash(script: &[u8]) -> String {
    let mut hash = sha256::Hash::hash(script).to_byte_array();
    hash.reverse();
    const_hex::encode(hash)
}
