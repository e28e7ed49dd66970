//! Keeps the published view at the archive's tip.

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use anyhow::Result;
use bitcoin::BlockHash;
use tracing::{info, warn};

use super::confirmed::Confirmed;
use super::publisher::Publisher;
use crate::mempool::Unmined;
use crate::sandbox::Plugin;
use crate::status::Status;
use crate::store::{Chain, Database};

/// How soon a step that failed is tried again, in case the cause has passed.
const RETRY_INTERVAL: Duration = Duration::from_secs(5);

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
    Stop,
}

pub struct Indexer {
    database: Arc<Database>,
    plugin: Arc<Plugin>,
    status: Arc<Status>,
    publisher: Publisher,
    chain: Option<Chain>,
    /// `None` while there is nothing to index.
    next_step: Option<Instant>,
    serving: Confirmed,
    /// Being built from the archive, to take over when it reaches the tip.
    replay: Option<Confirmed>,
}

impl Indexer {
    /// Publishes what the folder holds, so that readers need not wait for the node.
    pub fn open(database: Arc<Database>, plugin: Arc<Plugin>, status: Arc<Status>) -> Result<Self> {
        let generation = match database.active_generation()? {
            Some(generation) if generation.identity == plugin.identity() => generation,
            stored => {
                if stored.is_some() {
                    info!("the plugin's keys have changed; rebuilding them from the archive");
                }
                database.create_generation(plugin.identity())?
            }
        };
        database.activate(&generation)?;
        let mut indexer = Self {
            serving: Confirmed::open(database.clone(), plugin.clone(), generation)?,
            chain: database.chain()?,
            next_step: None,
            publisher: Publisher::new(status.clone()),
            replay: None,
            database,
            plugin,
            status,
        };
        indexer.next_step = indexer.step();
        indexer.publisher.publish();
        Ok(indexer)
    }

    pub fn run(mut self, updates: &Receiver<Update>) {
        let mut pause = Duration::ZERO;
        loop {
            let first = updates.recv_timeout(pause).ok();
            for update in first.into_iter().chain(updates.try_iter()) {
                match update {
                    Update::Chain(chain) => {
                        self.chain = Some(chain);
                        self.next_step = Some(Instant::now());
                    }
                    Update::Arrived(transactions) => self.publisher.mempool.arrived(transactions),
                    Update::Listed { tip, transactions } => {
                        self.publisher.mempool.listed(tip, transactions);
                    }
                    Update::Stop => return,
                }
            }
            if self.next_step.is_some_and(|at| at <= Instant::now()) {
                self.next_step = self.step();
            }
            pause = self.publisher.publish();
            if let Some(at) = self.next_step {
                pause = pause.min(at.saturating_duration_since(Instant::now()));
            }
        }
    }

    /// Returns when to take the next step, if one is needed.
    fn step(&mut self) -> Option<Instant> {
        let chain = self.chain.clone()?;
        let advanced = self.advance(&chain);
        let offered = (self.serving.view(&chain)).map(|view| self.publisher.offer(view));
        if let Err(error) = advanced.and(offered) {
            self.status.indexing.failed(format!("{error:#}"));
            return Some(Instant::now() + RETRY_INTERVAL);
        }
        self.status.indexing.recovered("indexing has resumed");
        (self.serving.tip() != chain.tip()).then(Instant::now)
    }

    fn advance(&mut self, chain: &Chain) -> Result<()> {
        let can_follow = self.serving.can_follow(chain)?;
        if let Some(replay) = &self.replay
            && (can_follow || !replay.can_follow(chain)?)
        {
            self.database.drop_generation(replay.generation().id)?;
            self.replay = None;
        }
        if can_follow {
            return self.serving.advance(chain);
        }

        let replay = match &mut self.replay {
            Some(replay) => replay,
            none => {
                warn!("a reorg has undone final blocks; rebuilding the state from the archive");
                let generation = self.database.create_generation(self.plugin.identity())?;
                let (database, plugin) = (self.database.clone(), self.plugin.clone());
                none.insert(Confirmed::open(database, plugin, generation)?)
            }
        };
        replay.advance(chain)?;
        if replay.tip() == chain.tip() {
            self.database.activate(replay.generation())?;
            self.serving = self.replay.take().expect("it was just advanced");
            info!("the rebuilt state is serving");
        }
        Ok(())
    }
}
