//! The indexer applies archived blocks and pending transactions, and publishes each new view.

mod health;
mod pending;
mod publisher;

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use memo_health::METRICS;
use memo_store::{Chain, StorageWatch, Store};

pub use self::health::IndexerHealth;
pub use self::publisher::Publisher;
use crate::generations::{GenerationManager, RETRY_INTERVAL};
use crate::update::Update;

const DAMAGE_CHECK_INTERVAL: Duration = Duration::from_secs(1);

pub struct Indexer {
    store: Store,
    health: Arc<IndexerHealth>,
    generations: GenerationManager,
    publisher: Publisher,
    chain: Option<Chain>,
    /// `None` while there is nothing to index.
    next_step: Option<Instant>,
    storage: StorageWatch,
}

impl Indexer {
    /// Publishes what the folder holds, so that readers need not wait for the node.
    pub fn open(
        store: Store,
        generations: GenerationManager,
        publisher: Publisher,
    ) -> Result<Self> {
        let mut indexer = Self {
            chain: store.archive.chain()?,
            next_step: None,
            storage: store.watch(),
            health: publisher.health.clone(),
            publisher,
            generations,
            store,
        };
        indexer.next_step = indexer.step();
        indexer.publisher.publish();
        Ok(indexer)
    }

    /// Returns when it is told to stop, or with the failure of the database.
    pub fn run(mut self, updates: &Receiver<Update>) -> Result<()> {
        let mut pause = Duration::ZERO;
        loop {
            let first = updates.recv_timeout(pause).ok();
            let (mut swaps, mut has_replayed) = (Vec::new(), false);
            for update in first.into_iter().chain(updates.try_iter()) {
                match update {
                    Update::Chain(chain) => self.follow(chain),
                    Update::Arrived(transactions) => self.publisher.mempool.arrived(transactions),
                    Update::Listed { tip, transactions } => {
                        self.publisher.mempool.listed(tip, transactions);
                    }
                    Update::Swap(handle) => swaps.push(handle),
                    Update::BlockList => {}
                    Update::Replayed => has_replayed = true,
                    Update::Stop => {
                        self.generations.stop();
                        return Ok(());
                    }
                }
            }
            // A switch reads the archive's newest chain, so an older one must not be applied after it.
            if has_replayed || !swaps.is_empty() {
                self.generations.collect();
                swaps
                    .iter()
                    .for_each(|handle| self.generations.swap(handle));
                if let Ok(Some(chain)) = self.store.archive.chain() {
                    self.follow(chain);
                }
            }
            if let Some(failure) = self.store.failure() {
                self.generations.stop();
                bail!("{failure}");
            }
            if let Some(damage) = self.store.archive.damage() {
                self.health.archive_damage.failed(damage.into());
            }
            if self.next_step.is_none() && self.generations.needs_repair() {
                self.next_step = Some(Instant::now());
            }
            if self.next_step.is_some_and(|at| at <= Instant::now()) {
                self.next_step = self.step();
            }
            pause = self.publisher.publish().min(DAMAGE_CHECK_INTERVAL);
            if let Some(at) = self.next_step {
                pause = pause.min(at.saturating_duration_since(Instant::now()));
            }
        }
    }

    fn follow(&mut self, chain: Chain) {
        self.chain = Some(chain);
        self.next_step = Some(Instant::now());
    }

    /// Returns when to take the next step, if one is needed.
    fn step(&mut self) -> Option<Instant> {
        let chain = self.chain.clone()?;
        let advanced = self.advance(&chain);
        let view = self.generations.serving.view(&chain);
        let offered = view.map(|view| self.publisher.offer(view));
        let outcome = offered.and(advanced);
        self.storage.note(&outcome);
        match outcome {
            Ok(has_more) => {
                self.health.indexing.recovered("indexing has resumed");
                has_more.then(Instant::now)
            }
            Err(error) => {
                self.health.indexing.failed(format!("{error:#}"));
                Some(Instant::now() + RETRY_INTERVAL)
            }
        }
    }

    /// Returns whether it can go further at once.
    fn advance(&mut self, chain: &Chain) -> Result<bool> {
        self.generations.rebuild_if_needed(chain)?;
        let serving = &mut self.generations.serving;
        if !serving.can_follow(chain)? {
            return Ok(false);
        }
        let advanced = serving.advance(chain);
        METRICS.rejections.inc_by(serving.take_rejections());
        advanced?;
        if serving.tip() == self.publisher.follower.source_tip() {
            serving.drop_cache();
        }
        Ok(serving.tip() != chain.tip())
    }
}
