//! Keeps the published view at the archive's tip.

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use bitcoin::BlockHash;

use super::publisher::Publisher;
use super::{Succession, Ticket};
use crate::mempool::Unmined;
use crate::metrics::METRICS;
use crate::status::Status;
use crate::store::{Chain, Database, StorageWatch};

/// How soon a step that failed is tried again, in case the cause has passed.
pub const RETRY_INTERVAL: Duration = Duration::from_secs(5);
const DAMAGE_CHECK_INTERVAL: Duration = Duration::from_secs(1);

pub enum Update {
    /// The archive's active chain has changed.
    Chain(Chain),
    /// These have joined the mempool.
    Arrived(Vec<Arc<Unmined>>),
    /// This is the whole mempool on top of `tip`.
    Listed {
        tip: BlockHash,
        transactions: Vec<Arc<Unmined>>,
    },
    Swap(Arc<Ticket>),
    /// A replay has ended.
    Replayed,
    Stop,
}

pub struct Indexer {
    database: Arc<Database>,
    status: Arc<Status>,
    succession: Succession,
    publisher: Publisher,
    chain: Option<Chain>,
    /// `None` while there is nothing to index.
    next_step: Option<Instant>,
    storage: StorageWatch,
}

impl Indexer {
    /// Publishes what the folder holds, so that readers need not wait for the node.
    pub fn open(
        database: Arc<Database>,
        succession: Succession,
        status: Arc<Status>,
    ) -> Result<Self> {
        let mut indexer = Self {
            chain: database.chain()?,
            next_step: None,
            storage: StorageWatch::default(),
            publisher: Publisher::new(status.clone()),
            succession,
            database,
            status,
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
                    Update::Swap(ticket) => swaps.push(ticket),
                    Update::Replayed => has_replayed = true,
                    Update::Stop => {
                        self.succession.stop();
                        return Ok(());
                    }
                }
            }
            // These look at the archive itself, so no older chain may follow them.
            if has_replayed || !swaps.is_empty() {
                self.succession.collect();
                swaps.iter().for_each(|ticket| self.succession.swap(ticket));
                if let Ok(Some(chain)) = self.database.chain() {
                    self.follow(chain);
                }
            }
            if let Some(failure) = self.database.failure() {
                self.succession.stop();
                bail!("{failure}");
            }
            if let Some(damage) = self.database.archive_damage() {
                self.status.storing.failed(damage.into());
            }
            if self.next_step.is_none() && self.succession.needs_repair() {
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
        let view = self.succession.serving.view(&chain);
        let offered = view.map(|view| self.publisher.offer(view));
        let outcome = offered.and(advanced);
        self.storage.note(&self.database, &outcome);
        match outcome {
            Ok(has_more) => {
                self.status.indexing.recovered("indexing has resumed");
                has_more.then(Instant::now)
            }
            Err(error) => {
                self.status.indexing.failed(format!("{error:#}"));
                Some(Instant::now() + RETRY_INTERVAL)
            }
        }
    }

    /// Returns whether it can go further at once.
    fn advance(&mut self, chain: &Chain) -> Result<bool> {
        self.succession.mend(chain)?;
        let serving = &mut self.succession.serving;
        if !serving.can_follow(chain)? {
            return Ok(false);
        }
        let advanced = serving.advance(chain);
        METRICS.rejections.inc_by(serving.take_rejections());
        advanced?;
        Ok(serving.tip() != chain.tip())
    }
}
