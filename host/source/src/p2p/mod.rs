//! The network itself as a source: headers and blocks from peers, and what they spend from Electrum servers.

mod addresses;
mod cache;
mod connection;
mod dialer;
mod download;
mod headers;
mod network;
mod peer;
mod pool;
mod state;
mod timers;
mod wire;

use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use bitcoin::{BlockHash, OutPoint, Txid};
use memo_health::{Backoff, Outage, Shutdown};
use memo_primitives::{BlockId, KeptBlock, KeptTransaction, Prefixes, Unresolved};
use parking_lot::{Condvar, Mutex};

use self::dialer::{Dialer, ENOUGH_PEERS, STRANGERS};
pub use self::headers::HeaderRun;
use self::headers::Headers;
pub use self::network::Network;
pub use self::state::{PeerSettings, Resolver, system_resolver};
use self::state::{Shared, TICK};
use self::timers::Timers;
use crate::electrum::Electrum;
use crate::error::SourceError;
use crate::lookup::{EachParent, Lookup};
use crate::source::{Announcement, EachBlock, Source, SourceKind, Tip, Verdict};

const QUEUED_NEWS: usize = 100;
/// A server may be a moment behind the peers.
const PARENTS_TIME: Duration = Duration::from_secs(1);
/// A tip this young is believed at once.
const FRESH_AGE: Duration = Duration::from_secs(2 * 3600);
/// An older one is not given out for this long after the first, unless enough peers have spoken.
const SECOND_OPINION_TIME: Duration = Duration::from_secs(2);
/// The same for one that is sure to be stale.
const STALE_TIP_TIME: Duration = Duration::from_secs(60);
/// For a block that a client waits for.
const CLIENT_PATIENCE: Duration = Duration::from_secs(20);

pub struct Peers {
    shared: Shared,
    electrum: Arc<Electrum>,
    news: Mutex<Receiver<Announcement>>,
    /// Why pending transactions cannot be checked.
    checking: Outage,
    first_tip: OnceLock<Instant>,
}

impl Peers {
    /// It connects to none until [`Source::listen`] runs.
    pub fn new(settings: PeerSettings, electrum: Arc<Electrum>, shutdown: Shutdown) -> Self {
        let (news, inbox) = sync_channel(QUEUED_NEWS);
        let shared = Shared {
            headers: Headers::new(settings.network).into(),
            headers_changed: Condvar::new(),
            connected: Mutex::default(),
            addresses: Mutex::default(),
            pool: Default::default(),
            block_limit: settings.block_limit.into(),
            usual_download: Mutex::default(),
            outage: Outage::default(),
            last_fault: Mutex::default(),
            news,
            shutdown,
            settings,
        };
        Self {
            shared,
            electrum,
            news: inbox.into(),
            checking: Outage::default(),
            first_tip: OnceLock::new(),
        }
    }

    /// Asks the servers about the pool's transactions. Returns on shutdown.
    fn check_pool(&self) {
        let (Shared { pool, shutdown, .. }, mut backoff) = (&self.shared, Backoff::default());
        while !shutdown.is_requested() {
            let due = pool.due(TICK);
            match self.electrum.confirmations(&due) {
                Ok(found) => {
                    self.checking
                        .recovered("pending transactions are checked again");
                    backoff = Backoff::default();
                    let outcome = pool.checked(&due, &found);
                    if outcome.needs_listing || outcome.listed.len() > QUEUED_NEWS / 2 {
                        self.shared.announce(Announcement::Missed);
                    } else {
                        outcome
                            .listed
                            .into_iter()
                            .for_each(|raw| self.shared.announce(Announcement::Transaction(raw)));
                    }
                }
                Err(error) => {
                    self.checking.failed(error.to_string());
                    let _ = shutdown.sleep(backoff.next_pause());
                }
            }
        }
    }

    /// A new folder takes its start from the first tip, and the first peer to answer may be far behind.
    fn is_settled(&self, headers: &Headers) -> bool {
        let (waited, settings) = (
            self.first_tip.get_or_init(Instant::now).elapsed(),
            &self.shared.settings,
        );
        let enough = settings
            .named
            .len()
            .max(if settings.is_public { ENOUGH_PEERS } else { 0 });
        match headers.is_stale() && settings.is_public {
            true => waited > STALE_TIP_TIME,
            false => {
                headers.tip_age() < FRESH_AGE
                    || headers.whole_claims() >= enough
                    || waited > SECOND_OPINION_TIME
            }
        }
    }

    fn tip_block(&self) -> Result<BlockId, SourceError> {
        (self.shared.headers.lock().tip())
            .ok_or_else(|| SourceError::Unavailable("no peer has told its chain".into()))
    }
}

impl Source for Peers {
    fn kind(&self) -> SourceKind {
        SourceKind::P2p
    }

    fn peers(&self) -> Option<usize> {
        Some(self.shared.headers.lock().whole_claims())
    }

    fn tip(&self) -> Result<Tip, SourceError> {
        let (BlockId { height, hash }, is_syncing) = (self.shared).wait_for_headers(|it| {
            it.tip()
                .filter(|_| self.is_settled(it))
                .map(|tip| (tip, it.is_stale()))
        })?;
        let network = self.shared.settings.network.name.into();
        Ok(Tip {
            network,
            height,
            hash,
            header_height: height,
            is_syncing,
            lowest_height: 0,
        })
    }

    fn block_hash(&self, height: u32) -> Result<Option<BlockHash>, SourceError> {
        self.shared
            .wait_for_headers(|it| it.tip().and_then(|_| it.hash(height)))
    }

    fn knows(&self, block: BlockHash) -> Result<bool, SourceError> {
        Ok(self.shared.headers.lock().knows(block))
    }

    fn blocks(
        &self,
        first: u32,
        hashes: &[BlockHash],
        _: usize,
        each: EachBlock,
    ) -> Result<(), SourceError> {
        download::blocks(&self.shared, first, hashes, Duration::MAX, each)
    }

    fn block(&self, block: BlockId, each: EachBlock) -> Result<(), SourceError> {
        download::blocks(
            &self.shared,
            block.height,
            &[block.hash],
            CLIENT_PATIENCE,
            each,
        )
    }

    fn listen(&self, announce: &mut dyn FnMut(Announcement)) {
        let (shared, news) = (&self.shared, self.news.lock());
        let (mut timers, dialer) = (Timers::start(shared), &Dialer::new(shared));
        let PeerSettings {
            named,
            is_public,
            seeds,
            ..
        } = &shared.settings;
        thread::scope(|scope| {
            spawn(scope, "probe", || self.electrum.probe());
            let mut threads = vec![spawn(scope, "pool", || self.check_pool())];
            threads.extend(
                named
                    .iter()
                    .map(|name| spawn(scope, "peer", || dialer.keep_named(name))),
            );
            if *is_public {
                threads.extend(
                    seeds
                        .iter()
                        .map(|seed| spawn(scope, "seed", || dialer.keep_seeding(seed))),
                );
                threads.extend(
                    (0..STRANGERS).map(|_| spawn(scope, "peer", || dialer.keep_stranger())),
                );
            }
            let mut ticked = Instant::now();
            // A thread ends only at shutdown or by a panic, which the scope then passes on.
            while !threads.iter().any(|it| it.is_finished()) {
                news.recv_timeout(TICK).into_iter().for_each(&mut *announce);
                if ticked.elapsed() >= TICK {
                    timers.tick();
                    dialer.review();
                    ticked = Instant::now();
                }
            }
            shared.shutdown.request();
            shared
                .peers()
                .iter()
                .for_each(|it| it.close("the host is stopping".into()));
        });
    }

    fn failing_for(&self, duration: Duration) -> Option<String> {
        self.shared.outage.lasting(duration)
    }

    /// Unless blocks were seen to leave the chain, a lower tip only means that the peers lag.
    fn is_behind(&self, _: &Tip, _: BlockId, _: bool) -> Result<bool, SourceError> {
        Ok(self.shared.headers.lock().reorgs == 0)
    }

    /// It leaves no gap: without a parent, the block waits.
    fn fill_mined(&self, blocks: &mut [KeptBlock]) -> Result<(), SourceError> {
        let mut unresolved = Unresolved::of(blocks.iter_mut().flat_map(|it| &mut it.transactions));
        let (mut backoff, mut progressed) = (Backoff::default(), Instant::now());
        loop {
            let parents = unresolved.parents();
            let outcome = self
                .electrum
                .transactions(&parents, &mut |parent, raw| unresolved.fill(parent, raw));
            let left = unresolved.parents();
            let Some(lacking) = left.first() else {
                return Ok(());
            };
            if left.len() < parents.len() {
                progressed = Instant::now();
            } else if progressed.elapsed() > PARENTS_TIME {
                let cause = outcome.map_or_else(
                    |error| error.to_string(),
                    |()| format!("no Electrum server has {lacking}: check that ELECTRUM names one of this network, which has caught up"),
                );
                return Err(SourceError::Unavailable(format!(
                    "a block waits for the outputs that it spends: {cause}"
                )));
            }
            if !self.shared.shutdown.sleep(backoff.next_pause()) {
                return Err(SourceError::Stopping);
            }
        }
    }

    fn mempool(&self, prefixes: &Prefixes) -> Result<Option<(BlockHash, Vec<Txid>)>, SourceError> {
        // A block's header comes before its transactions leave the pool, so the tip is read last.
        let txids = self.shared.pool.list(prefixes);
        match self.checking.reason() {
            Some(reason) => Err(SourceError::Unavailable(reason)),
            None => Ok(Some((self.tip_block()?.hash, txids))),
        }
    }

    fn in_mempool(&self, txids: &[Txid]) -> Result<Vec<bool>, SourceError> {
        Ok(txids
            .iter()
            .map(|&it| self.shared.pool.is_checked(it))
            .collect())
    }

    fn pending_transactions(
        &self,
        txids: &[Txid],
        each: &mut dyn FnMut(Vec<u8>),
    ) -> Result<(), SourceError> {
        txids
            .iter()
            .filter_map(|&it| self.shared.pool.listed(it))
            .for_each(each);
        Ok(())
    }

    fn fill_pending(&self, transactions: &mut [KeptTransaction]) -> Result<(), SourceError> {
        let mut unresolved = Unresolved::of(transactions);
        for parent in unresolved.parents() {
            self.shared
                .pool
                .listed(parent)
                .inspect(|raw| unresolved.fill(parent, raw));
        }
        self.electrum
            .transactions(&unresolved.parents(), &mut |parent, raw| {
                unresolved.fill(parent, raw)
            })
    }

    fn parents(
        &self,
        outputs: &[OutPoint],
        _: Option<BlockId>,
        each: EachParent,
    ) -> Result<(), SourceError> {
        let mut txids = Vec::from_iter(outputs.iter().map(|it| it.txid));
        txids.sort_unstable();
        txids.dedup();
        self.electrum.transactions(&txids, each)
    }

    /// Through a server, since a peer would not say what it makes of it.
    fn send(&self, raw: &[u8]) -> Result<Verdict, SourceError> {
        let verdict = self.electrum.broadcast(raw, self.tip_block()?.hash)?;
        if matches!(verdict, Verdict::Pending) {
            self.shared.pool.add_checked(raw);
        }
        Ok(verdict)
    }

    fn lookups(&self) -> Vec<&dyn Lookup> {
        vec![&*self.electrum]
    }

    fn height_of(&self, block: BlockHash) -> Result<Option<u32>, SourceError> {
        Ok(self.shared.headers.lock().height_of(block))
    }

    fn relay_fee(&self) -> Result<Option<u64>, SourceError> {
        self.electrum.relay_fee()
    }
}

fn spawn<'scope>(
    scope: &'scope Scope<'scope, '_>,
    name: &str,
    work: impl FnOnce() + Send + 'scope,
) -> thread::ScopedJoinHandle<'scope, ()> {
    thread::Builder::new()
        .name(name.into())
        .spawn_scoped(scope, work)
        .expect("a thread should start")
}
