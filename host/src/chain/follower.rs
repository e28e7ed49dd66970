//! Keeps the archive's chain equal to the node's, and tells the indexer.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::Result;
use tracing::{debug, info};

use super::fetch::Prefetch;
use super::mender::Mender;
use super::origin::{self, WrongNode};
use super::recent::RecentOutputs;
use super::{advice, identity, rescan, spent};
use crate::index::Update;
use crate::mempool::Hints;
use crate::metrics::METRICS;
use crate::node::{Backoff, ChainInfo, Node, NodeError, TxIndex};
use crate::shutdown::Shutdown;
use crate::status::{NodeState, Status};
use crate::store::{ArchivedBlock, BlockId, Chain, Database, Origin, StorageWatch};
use crate::wire::Prefixes;

/// Further behind than this, the host leaves the mempool alone. Closer, it takes
/// all new blocks in one step, so that no reader sees half of a reorg.
pub const CATCHING_UP_BLOCKS: u32 = 100;
/// How often the indexer is told of progress during catch-up.
const HANDOVER_INTERVAL: Duration = Duration::from_millis(100);
/// A long catch-up pauses after this many blocks to look at the node afresh.
const BLOCKS_PER_ROUND: u32 = 5_000;
/// A node that is behind announces little, so it is asked at least this often.
const WAITING_POLL: Duration = Duration::from_secs(1);
const RESCAN_RETRY: Duration = Duration::from_secs(1);
/// Hashes compared per call while looking for a fork.
const FORK_SEARCH_STEP: u32 = 32;

pub struct FollowerSettings {
    pub start_height: Option<u32>,
    pub prefixes: Prefixes,
    pub poll_interval: Duration,
    pub zmq_port: u16,
    /// Whether the node is on this machine.
    pub is_local: bool,
}

pub struct Follower {
    pub settings: FollowerSettings,
    pub node: Arc<Node>,
    pub database: Arc<Database>,
    pub status: Arc<Status>,
    pub indexer: Sender<Update>,
    pub mempool: Hints,
    /// Cuts a pause between polls short.
    pub wake: Receiver<()>,
    pub shutdown: Shutdown,
}

/// What has been logged already, so that polling does not repeat it.
#[derive(Default)]
struct Said {
    connected: bool,
    tx_index: Option<TxIndex>,
    waiting: bool,
}

impl Follower {
    /// Returns on shutdown, or with what only the operator can mend.
    pub fn run(self) -> Result<()> {
        let mut said = Said::default();
        let (mut backoff, mut recent) = (Backoff::default(), RecentOutputs::default());
        let (mut mender, mut storage) = (Mender::default(), StorageWatch::default());
        loop {
            let outcome = self.round(&mut said, &mut recent, &mut mender);
            storage.note(&self.database, &outcome);
            let pause = match outcome {
                Ok(pause) => {
                    self.status.archiving.recovered("archiving has resumed");
                    backoff = Backoff::default();
                    pause
                }
                Err(_) if self.shutdown.is_requested() => return Ok(()),
                Err(error) if is_fatal(&error) => return Err(error),
                Err(error) => {
                    self.status.archiving.failed(format!("{error:#}"));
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
        said: &mut Said,
        recent: &mut RecentOutputs,
        mender: &mut Mender,
    ) -> Result<Duration> {
        mender.count_once(&self.database, &self.status)?;
        let node = self.node.chain_info()?;
        if self.status.node_tip() != Some(node.tip()) {
            identity::check(&self.node, &node)?;
        }
        let chain = self.chain_for(&node)?;
        if !std::mem::replace(&mut said.connected, true) {
            info!(
                "the node is on \"{}\" at height {}",
                node.chain, node.height
            );
            self.tx_index(said)?;
            advice::on_zmq(&self.node, self.settings.zmq_port, self.settings.is_local)?;
        }
        let is_behind = self.is_behind(&node, &chain)?;
        let state = match is_behind {
            _ if node.syncing => NodeState::Syncing,
            true => NodeState::Behind,
            false => NodeState::Current,
        };
        self.status.saw_node(node.tip(), state);
        let was_waiting = std::mem::replace(&mut said.waiting, is_behind);
        if is_behind {
            if !was_waiting {
                let wanted = chain.tip().map_or(chain.next_height(), |tip| tip.height);
                info!(
                    "waiting for the node, at height {}, to reach {wanted}",
                    node.height
                );
            }
            self.mempool.catching_up();
            return Ok(self.settings.poll_interval.min(WAITING_POLL));
        }
        if chain.tip().is_some_and(|tip| tip.hash == node.hash) {
            self.mempool.polled_at_tip();
            let pause = self.rescan(&chain, &node, mender)?;
            return Ok(pause.min(self.mend(&chain, &node, mender)?));
        }

        let fork = self.last_common_block(&chain, &node)?;
        let first = fork.map_or(chain.origin().start_height, |fork| fork.height + 1);
        if first == 0 && chain.tip().is_some() {
            return Err(WrongNode::Genesis(node.chain).into());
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
        let (base, tx_index) = (chain.ending_at(fork)?, self.tx_index(said)?);
        let outcome = self.archive(base, first..end, tx_index, recent);
        let counted = mender.count(&self.database, &self.status);
        self.hand_over()?;
        outcome.and(counted)?;
        if end > node.height {
            self.mempool.reached_new_tip();
        }
        Ok(Duration::ZERO)
    }

    /// Asks again for spent outputs that the node could not tell, and returns when to go on.
    fn mend(&self, chain: &Chain, node: &ChainInfo, mender: &mut Mender) -> Result<Duration> {
        if mender.work(chain, (&self.node, node), &self.database, &self.status)? {
            self.hand_over()?;
        }
        Ok(mender.pause())
    }

    /// Takes a rescan a slice further, if there is one. Its failures are its own.
    fn rescan(&self, chain: &Chain, node: &ChainInfo, mender: &mut Mender) -> Result<Duration> {
        let Some(widening) = self.database.widening()? else {
            return Ok(self.settings.poll_interval);
        };
        match rescan::advance(widening, chain, (&self.node, node), &self.database) {
            Ok(is_complete) => {
                self.status.rescanning.recovered("the rescan has resumed");
                if is_complete {
                    info!("the rescan is complete");
                    mender.count(&self.database, &self.status)?;
                    self.hand_over()?;
                }
                Ok(Duration::ZERO)
            }
            Err(error) => {
                self.status
                    .rescanning
                    .failed(format!("cannot rescan: {error:#}"));
                if error.is::<WrongNode>() {
                    self.database.end_widening(None)?;
                }
                Ok(self.settings.poll_interval.min(RESCAN_RETRY))
            }
        }
    }

    /// The archived chain. Until a folder holds a block, it takes the network
    /// and start height that it is offered.
    fn chain_for(&self, node: &ChainInfo) -> Result<Chain> {
        let recorded = self.database.chain()?;
        if let Some(chain) = recorded.as_ref().filter(|chain| chain.tip().is_some()) {
            origin::check_network(node, chain.origin())?;
            return Ok(chain.clone());
        }
        let settings = &self.settings;
        let origin: Origin =
            origin::for_new_folder(node, settings.start_height, &settings.prefixes);
        match recorded {
            Some(chain) if *chain.origin() == origin => Ok(chain),
            _ => {
                origin::check_pruning(node, origin.start_height)?;
                let chain = self.database.record_origin(&origin)?;
                self.hand_over()?;
                Ok(chain)
            }
        }
    }

    /// Whether the node is below the archive's tip because it has yet to get there, as after a
    /// reindex or a restore, and not because it has disconnected blocks.
    fn is_behind(&self, node: &ChainInfo, chain: &Chain) -> Result<bool> {
        let is_below_start = node.height < chain.origin().start_height;
        let Some(tip) = chain.tip() else {
            return Ok(is_below_start);
        };
        let is_on_our_chain = is_below_start || chain.contains(node.tip())?;
        let has_settled = !node.syncing && node.headers <= node.height;
        if node.height >= tip.height || has_settled && !is_on_our_chain {
            return Ok(false);
        }
        if !self.node.knows(tip.hash)? {
            return Ok(true);
        }
        // It may have got the header of our tip only since `node` was read.
        let now = self.node.chain_info()?;
        // Invalidating a block lowers `headers`, and parking one does not.
        Ok(now.hash != node.hash
            || now.headers > now.height
                && (now.syncing || !self.node.has_rejected_branch_at(tip.height)?))
    }

    fn last_common_block(&self, chain: &Chain, node: &ChainInfo) -> Result<Option<BlockId>> {
        let Some(tip) = chain.tip() else {
            return Ok(None);
        };
        let start = chain.origin().start_height;
        let mut end = tip.height.min(node.height) + 1;
        let mut step = 1;
        while end > start {
            let heights = end.saturating_sub(step).max(start)..end;
            let hashes = self.node.block_hashes(heights.clone())?;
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
        tx_index: TxIndex,
        recent: &mut RecentOutputs,
    ) -> Result<()> {
        if heights.is_empty() {
            self.database.extend_chain(&chain, &[])?;
        }
        let (mut handed_over, end) = (Instant::now(), heights.end);
        for batch in Prefetch::new(self.node.clone(), chain.origin().prefixes.clone(), heights) {
            let (mut blocks, mut transactions) = (Vec::new(), 0);
            let mut parent = chain.tip();
            for scanned in batch? {
                let mut block = scanned.block;
                if parent.is_some_and(|parent| parent.hash != block.header.prev_blockhash) {
                    let reason = format!("the node's chain changed at height {}", block.id.height);
                    return Err(NodeError::Inconsistent(reason).into());
                }
                (block.transactions.iter_mut()).for_each(|it| recent.pass(it));
                parent = Some(block.id);
                transactions += scanned.transaction_count;
                blocks.push(block);
            }
            spent::resolve(&mut blocks, &chain, &self.node, tx_index)?;
            if self.shutdown.is_requested() {
                return Err(NodeError::Stopping.into());
            }
            chain = self.database.extend_chain(&chain, &blocks)?;
            note_archived(&blocks, transactions);
            let is_far = end - chain.next_height() > CATCHING_UP_BLOCKS;
            if is_far && handed_over.elapsed() >= HANDOVER_INTERVAL {
                self.hand_over()?;
                handed_over = Instant::now();
            }
        }
        Ok(())
    }

    fn tx_index(&self, said: &mut Said) -> Result<TxIndex, NodeError> {
        let tx_index = self.node.tx_index()?;
        if said.tx_index.replace(tx_index) != Some(tx_index) {
            advice::on_tx_index(tx_index);
        }
        Ok(tx_index)
    }

    fn hand_over(&self) -> Result<()> {
        if let Some(chain) = self.database.chain()? {
            // The indexer is gone only when the host is stopping.
            let _ = self.indexer.send(Update::Chain(chain));
        }
        Ok(())
    }
}

fn note_archived(blocks: &[ArchivedBlock], scanned: usize) {
    METRICS.blocks.inc_by(blocks.len() as u64);
    METRICS.transactions.inc_by(scanned as u64);
    for ArchivedBlock {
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
    error.is::<WrongNode>() || error.downcast_ref().is_some_and(NodeError::is_fatal)
}
