//! Asks each part how it is doing, and makes one report of the answers.

mod report;

use std::sync::Arc;
use std::time::Duration;

use memo_health::{METRICS, Outage};
use memo_primitives::BlockId;
use memo_sandbox::PluginReport;
use memo_source::Source;
use memo_store::Archive;

pub use self::report::{Health, Report};
use self::report::{LagReport, MempoolReport, MempoolState};
use crate::events::Hub;
use crate::follower::{BackfillReport, FollowerHandle, SeenTip, SourceState};
use crate::generations::{ReplayHealth, Rescanner};
use crate::indexer::IndexerHealth;
use crate::mempool::TrackerHandle;
use crate::view::{LatestView, View};

/// Failures shorter than this, such as one full queue, do not show in health.
const FAILURE_GRACE: Duration = Duration::from_secs(2);
/// A host stays healthy while it takes in this many new blocks for this long,
/// or every block would drop all replicas from a load balancer at once.
const NEW_BLOCKS_GRACE: (u32, Duration) = (2, Duration::from_secs(10));

/// The parts whose health is reported. Nothing reaches a part through these fields but `report`.
pub struct Monitor {
    pub served: LatestView,
    pub archive: Archive,
    pub source: Arc<dyn Source>,
    pub follower: FollowerHandle,
    pub tracker: TrackerHandle,
    pub indexer: Arc<IndexerHealth>,
    pub replays: Arc<ReplayHealth>,
    pub events: Arc<Hub>,
    pub backups: Arc<Outage>,
    pub capabilities: Vec<String>,
    pub allows_graphql: bool,
    /// Reported until there is a view, which has its own.
    pub first_plugin: PluginReport,
}

impl Monitor {
    pub fn stuck_indexing(&self) -> Option<String> {
        (self.indexer.block_failure()).or_else(|| self.replays.failure())
    }

    pub fn report(&self) -> Report {
        let view = self.served.get();
        let view = view.as_deref();
        let (node, published) = (self.follower.seen_tip(), self.indexer.published());
        let origin = view.map(|view| view.chain.origin());
        let tip = view.and_then(View::tip);
        let problem = self.problem(tip, node);
        let behind = view
            .zip(node)
            .map(|(view, node)| (node.block.height + 1).saturating_sub(view.chain.next_height()));
        let plugin = view.map_or_else(|| self.first_plugin.clone(), |view| view.plugin.report());
        let graphql = view
            .and_then(View::schema)
            .filter(|_| self.allows_graphql)
            .map(|_| "graphql".into());
        Report {
            status: problem.as_ref().map_or(Health::Ok, |&(health, _)| health),
            reason: problem.map(|(_, reason)| reason),
            network: origin.map(|origin| origin.network.clone()),
            start_height: origin.map(|origin| origin.start_height),
            height: tip.map(|tip| tip.height),
            hash: tip.map(|tip| tip.hash),
            final_height: view.and_then(|view| view.final_height),
            node_height: node.map(|node| node.block.height),
            tip_age_seconds: view.and_then(View::tip_age).map(|age| age.as_secs()),
            transactions_scanned: METRICS.transactions.get(),
            unverified_transactions: self.follower.gaps_in(view),
            prefixes: origin.map_or_else(Vec::new, |origin| origin.prefixes.to_hex()),
            followed_prefixes: origin.map_or_else(Vec::new, |it| it.prefixes.followed_to_hex()),
            backup_error: self.backups.reason(),
            replay: self.replays.current().map(|replay| replay.report()),
            backfill: view.and_then(|view| BackfillReport::of(&self.archive, view).ok()?),
            backfill_error: self.follower.rescan_failure(),
            source: self.source.kind(),
            peers: self.source.peers(),
            zmq: self.source.zmq(),
            mempool: self.mempool(view),
            lag: LagReport {
                blocks: behind,
                block_ms: published.block_delay.map(milliseconds),
                pending_ms: published.pending_delay.map(milliseconds),
            },
            subscribers: self.events.subscribers(),
            capabilities: [&*self.capabilities, graphql.as_slice(), &plugin.features].concat(),
            plugin,
            format: memo_store::FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
        }
    }

    fn mempool(&self, view: Option<&View>) -> MempoolReport {
        let (tracker, published) = (self.tracker.report(), self.indexer.published());
        let reason = tracker.failure.or_else(|| self.indexer.pending_failure());
        MempoolReport {
            state: match reason {
                Some(_) => MempoolState::Failing,
                None if !published.has_mempool => MempoolState::Loading,
                None if tracker.counts.overflowing > 0 => MempoolState::Full,
                None => MempoolState::Live,
            },
            reason,
            pending: view.map_or(0, |view| view.pending.shown.len()),
            overflowing: tracker.counts.overflowing,
            set_aside: tracker.counts.unverified + published.failed,
            age_ms: tracker.reconciled.map(|at| milliseconds(at.elapsed())),
        }
    }

    fn problem(&self, tip: Option<BlockId>, node: Option<SeenTip>) -> Option<(Health, String)> {
        if let Some(reason) = self
            .indexer
            .archive_damage()
            .or_else(|| self.stuck_indexing())
        {
            return Some((Health::Stuck, reason));
        }
        let grace = node.map_or(Duration::ZERO, |_| FAILURE_GRACE);
        if let Some(reason) = self.source.failing_for(grace) {
            return Some((Health::NodeUnreachable, reason));
        }
        if let Some(reason) = self.follower.failing_for(FAILURE_GRACE) {
            return Some((Health::Stuck, reason));
        }
        let source = self.source.kind().noun();
        let Some(node) = node else {
            return Some((
                Health::Starting,
                format!("the {source} has not answered yet"),
            ));
        };
        let node_height = node.block.height;
        let Some(tip) = tip else {
            let reason =
                format!("no block is indexed yet; the {source} is at height {node_height}");
            return Some((Health::CatchingUp, reason));
        };
        if node.state != SourceState::Current {
            let doing = match node.state {
                SourceState::Syncing => "is still downloading or reindexing its chain",
                _ => "is behind the index, which waits for it",
            };
            let hint = match tip == node.block {
                true => "; a node says so until its newest block is under a day old",
                false => "",
            };
            let reason = format!(
                "the {source} {doing}: it is at {node_height} and the index at {}{hint}",
                tip.height
            );
            return Some((Health::CatchingUp, reason));
        }
        let (blocks, time) = NEW_BLOCKS_GRACE;
        let just_behind = tip.height.abs_diff(node_height) <= blocks
            && node.last_in_sync.is_some_and(|at| at.elapsed() < time);
        (tip != node.block && !just_behind).then(|| {
            let reason = format!(
                "the index is at {} and the {source} at {node_height}",
                tip.height
            );
            (Health::CatchingUp, reason)
        })
    }
}

fn milliseconds(duration: Duration) -> u64 {
    duration.as_millis() as u64
}
