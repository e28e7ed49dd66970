//! The follower keeps the archive's chain equal to the source's, and tells the indexer.

mod backfill;
mod fetch;
mod gaps;
mod handle;
mod identity;
mod origin;
mod recent;
mod rescan;
mod scan;
mod spent;
mod window;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::Result;
use memo_health::{Backoff, METRICS, Shutdown, Stage};
use memo_primitives::{BlockId, KeptBlock, Origin, Prefixes};
use memo_source::{Source, SourceError, SourceKind, Tip};
use memo_store::{Chain, Store};
use tracing::{debug, info};

pub use self::backfill::{Backfill, BackfillReport};
pub use self::fetch::Prefetch;
use self::gaps::GapFiller;
pub use self::handle::{FollowerHandle, SeenTip, SourceState};
use self::origin::WrongNode;
use self::recent::RecentOutputs;
use crate::mempool::TrackerHandle;
use crate::update::Update;

/// Further behind than this, the host leaves the mempool alone. Closer, it takes
/// all new blocks in one step, so that no reader sees half of a reorg.
pub const CATCHING_UP_BLOCKS: u32 = 100;
/// How often the indexer is told of progress during catch-up.
const NOTIFY_INTERVAL: Duration = Duration::from_millis(100);
/// A long catch-up pauses after this many blocks to look at the node afresh.
const BLOCKS_PER_ROUND: u32 = 5_000;
/// A node that is behind announces little, so it is asked at least this often.
const WAITING_POLL: Duration = Duration::from_secs(1);
const RESCAN_RETRY: Duration = Duration::from_secs(1);
/// Hashes compared per call while looking for a fork.
const FORK_SEARCH_STEP: u32 = 32;

pub struct FollowerSettings {
    pub start_height: Option<u32>,
    pub backfill: bool,
    pub prefixes: Prefixes,
    pub poll_interval: Duration,
}

pub struct Follower {
    pub settings: FollowerSettings,
    pub source: Arc<dyn Source>,
    pub store: Store,
    pub handle: FollowerHandle,
    pub indexer: Sender<Update>,
    pub mempool: TrackerHandle,
    /// Cuts a pause between polls short.
    pub wake: Receiver<()>,
    pub shutdown: Shutdown,
}

/// What has been logged already, so that polling does not repeat it.
#[derive(Default)]
struct Logged {
    connected: bool,
    waiting: bool,
}

impl Follower {
    /// Returns on shutdown, or with an error that only the operator can fix.
    pub fn run(self) -> Result<()> {
        let mut logged = Logged::default();
        let (mut backoff, mut recent) = (Backoff::default(), RecentOutputs::default());
        let (mut gaps, mut storage) = (GapFiller::default(), self.store.watch());
        loop {
            let outcome = self.round(&mut logged, &mut recent, &mut gaps);
            storage.note(&outcome);
            let pause = match outcome {
                Ok(pause) => {
                    self.handle
                        .health
                        .archiving
                        .recovered("archiving has resumed");
                    backoff = Backoff::default();
                    pause
                }
                Err(_) if self.shutdown.is_requested() => return Ok(()),
                Err(error) if is_fatal(&error) => return Err(error),
                Err(error) => {
                    self.handle.health.archiving.failed(format!("{error:#}"));
                    backoff.next_pause()
                }
            };
            let _ = self.wake.recv_timeout(pause);
            if self.shutdown.is_requested() {
                return Ok(());
            }
        }
    }

    /// Moves towards the node's tip, and returns how long to pause.
    fn round(
        &self,
        logged: &mut Logged,
        recent: &mut RecentOutputs,
        gaps: &mut GapFiller,
    ) -> Result<Duration> {
        gaps.count_once(&self.store, &self.handle)?;
        let node = self.source.tip()?;
        if self.handle.source_tip() != Some(node.block()) {
            identity::check(&*self.source, &node)?;
        }
        let chain = self.chain_for(&node)?;
        if !std::mem::replace(&mut logged.connected, true) {
            match self.source.kind() {
                SourceKind::Rpc => info!(
                    "the node is on \"{}\" at height {}",
                    node.network, node.height
                ),
                SourceKind::P2p => info!(
                    "the peers are on \"{}\" at height {}",
                    node.network, node.height
                ),
            }
            self.source.advise()?;
        }
        let is_behind = self.is_behind(&node, &chain)?;
        let state = match is_behind {
            _ if node.is_syncing => SourceState::Syncing,
            true => SourceState::Behind,
            false => SourceState::Current,
        };
        self.handle.saw_tip(node.block(), state);
        let was_waiting = std::mem::replace(&mut logged.waiting, is_behind);
        if is_behind {
            if !was_waiting {
                let wanted = chain.tip().map_or(chain.next_height(), |tip| tip.height);
                info!(
                    "waiting for the {}, at height {}, to reach {wanted}",
                    self.source.kind().noun(),
                    node.height
                );
            }
            self.mempool.catching_up();
            return Ok(self.settings.poll_interval.min(WAITING_POLL));
        }
        if chain.tip().is_some_and(|tip| tip.hash == node.hash) {
            self.mempool.polled_at_tip();
            let pause = self.rescan(&chain, &node, gaps)?;
            return Ok(pause.min(self.fill_gaps(&chain, &node, gaps)?));
        }

        let fork = self.last_common_block(&chain, &node)?;
        let first = fork.map_or(chain.origin().start_height, |fork| fork.height + 1);
        if fork.is_none() && !self.is_related(&chain)? {
            return Err(WrongNode::Unrelated(node.network).into());
        }
        origin::check_pruning(&node, first)?;
        if let Some(tip) = chain.tip().filter(|&tip| Some(tip) != fork) {
            let depth = tip.height + 1 - first;
            METRICS.reorgs.inc();
            info!("a reorg of depth {depth} starts at height {first}");
        }

        if (node.height + 1).saturating_sub(first) > CATCHING_UP_BLOCKS {
            self.mempool.catching_up();
        }
        let end = (node.height + 1).min(first + BLOCKS_PER_ROUND);
        let outcome = self.archive(chain.ending_at(fork)?, first..end, recent);
        let counted = gaps.count(&self.store, &self.handle);
        self.notify_indexer()?;
        outcome.and(counted)?;
        if end > node.height {
            self.mempool.reached_new_tip();
        }
        Ok(Duration::ZERO)
    }

    /// Asks again for spent outputs that the node could not tell, and returns when to go on.
    fn fill_gaps(&self, chain: &Chain, node: &Tip, gaps: &mut GapFiller) -> Result<Duration> {
        if gaps.work(chain, (&*self.source, node), &self.store, &self.handle)? {
            self.notify_indexer()?;
        }
        Ok(gaps.pause())
    }

    /// Takes a rescan a slice further, if there is one and it is past the backfill's part.
    fn rescan(&self, chain: &Chain, node: &Tip, gaps: &mut GapFiller) -> Result<Duration> {
        if self.handle.take_abandonment() {
            self.store.archive.end_rescan(None)?;
        }
        let rescan = self.store.archive.rescan()?;
        let Some(rescan) = rescan.filter(|it| it.next_height() >= chain.origin().start_height)
        else {
            return Ok(self.settings.poll_interval);
        };
        let outcome = rescan::advance(rescan, chain, (&self.source, node), &self.store);
        if !rescan::report(&outcome, &self.handle, &self.store)? {
            return Ok(self.settings.poll_interval.min(RESCAN_RETRY));
        }
        if outcome? {
            info!("the rescan is complete");
            gaps.count(&self.store, &self.handle)?;
            self.notify_indexer()?;
        }
        Ok(Duration::ZERO)
    }

    /// The archived chain. Until a folder holds a block, it takes the network
    /// and start height that it is offered.
    fn chain_for(&self, node: &Tip) -> Result<Chain> {
        let recorded = self.store.archive.chain()?;
        if let Some(chain) = recorded.as_ref().filter(|chain| chain.tip().is_some()) {
            origin::check_network(node, chain.origin())?;
            return Ok(chain.clone());
        }
        let settings = &self.settings;
        let wanted = origin::for_new_folder(node, settings.start_height, &settings.prefixes);
        let recent = node.height.saturating_sub(backfill::FIRST_BLOCKS);
        let start_height = wanted
            .start_height
            .max(if settings.backfill { recent } else { 0 });
        let origin = Origin {
            start_height,
            ..wanted.clone()
        };
        let planned = self.store.archive.rescan()?.map(|it| it.origin);
        match recorded {
            Some(chain)
                if *chain.origin() == origin && *planned.as_ref().unwrap_or(&origin) == wanted =>
            {
                Ok(chain)
            }
            _ => {
                origin::check_pruning(node, wanted.start_height)?;
                let chain = self.store.archive.record_origin(&origin, &wanted)?;
                self.notify_indexer()?;
                Ok(chain)
            }
        }
    }

    /// Whether the node is below the archive's tip because it has yet to get there, as after a
    /// reindex or a restore, and not because it has disconnected blocks.
    fn is_behind(&self, node: &Tip, chain: &Chain) -> Result<bool> {
        let is_below_start = node.height < chain.origin().start_height;
        let Some(tip) = chain.tip() else {
            return Ok(is_below_start);
        };
        if node.height >= tip.height {
            return Ok(false);
        }
        let is_ancestor = is_below_start || chain.contains(node.block())?;
        Ok(self.source.is_behind(node, tip, is_ancestor)?)
    }

    /// For a source with which `chain` shares no block: whether a reorg can explain that.
    fn is_related(&self, chain: &Chain) -> Result<bool> {
        let Some(first) = chain.at(chain.origin().start_height)? else {
            return Ok(true);
        };
        Ok(first.height > 0 && self.source.knows(chain.header(first)?.prev_blockhash)?)
    }

    fn last_common_block(&self, chain: &Chain, node: &Tip) -> Result<Option<BlockId>> {
        let Some(tip) = chain.tip() else {
            return Ok(None);
        };
        let start = chain.origin().start_height;
        let mut end = tip.height.min(node.height) + 1;
        let mut step = 1;
        while end > start {
            let heights = end.saturating_sub(step).max(start)..end;
            let hashes = self.source.block_hashes(heights.clone())?;
            for (height, hash) in heights.clone().zip(hashes).rev() {
                let block = BlockId { height, hash };
                if chain.contains(block)? {
                    return Ok(Some(block));
                }
            }
            (end, step) = (heights.start, FORK_SEARCH_STEP);
        }
        Ok(None)
    }

    /// Makes the blocks at `heights` the successors of `chain`.
    fn archive(
        &self,
        mut chain: Chain,
        heights: std::ops::Range<u32>,
        recent: &mut RecentOutputs,
    ) -> Result<()> {
        if heights.is_empty() {
            self.store.archive.extend_chain(&chain, &[])?;
        }
        let (mut notified, end) = (Instant::now(), heights.end);
        let prefixes = chain.origin().prefixes.clone();
        let mut batches = Prefetch::new(self.source.clone(), prefixes, heights);
        while let Some(batch) = batches.next_batch(&chain)? {
            let (mut blocks, mut transactions) = (Vec::new(), 0);
            let mut parent = chain.tip();
            for scanned in batch {
                let mut block = scanned.block;
                if parent.is_some_and(|parent| parent.hash != block.header.prev_blockhash) {
                    return Err(SourceError::chain_changed(block.id.height).into());
                }
                (block.transactions.iter_mut()).for_each(|it| recent.pass(it));
                parent = Some(block.id);
                transactions += scanned.transaction_count;
                blocks.push(block);
            }
            Stage::Resolve.run(blocks.len(), || {
                spent::fill(&mut blocks, &chain, &*self.source)
            })?;
            if self.shutdown.is_requested() {
                return Err(SourceError::Stopping.into());
            }
            chain = Stage::Archive.run(blocks.len(), || {
                self.store.archive.extend_chain(&chain, &blocks)
            })?;
            note_archived(&blocks, transactions);
            let is_far = end - chain.next_height() > CATCHING_UP_BLOCKS;
            if is_far && notified.elapsed() >= NOTIFY_INTERVAL {
                self.notify_indexer()?;
                notified = Instant::now();
            }
        }
        Ok(())
    }

    fn notify_indexer(&self) -> Result<()> {
        if let Some(chain) = self.store.archive.chain()? {
            // The indexer is gone only when the host is stopping.
            let _ = self.indexer.send(Update::Chain(chain));
        }
        Ok(())
    }
}

fn note_archived(blocks: &[KeptBlock], scanned: usize) {
    METRICS.blocks.inc_by(blocks.len() as u64);
    METRICS.transactions.inc_by(scanned as u64);
    for KeptBlock {
        id, transactions, ..
    } in blocks
    {
        METRICS.kept_transactions.inc_by(transactions.len() as u64);
        for transaction in transactions {
            debug!("archived {} at height {}", transaction.txid(), id.height);
        }
    }
}

fn is_fatal(error: &anyhow::Error) -> bool {
    error.is::<WrongNode>() || error.downcast_ref().is_some_and(SourceError::is_fatal)
}
