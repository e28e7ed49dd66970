//! What the host's threads share: the current view, and how the work is going.

mod live;

use std::sync::Arc;
use std::time::{Duration, Instant};

use bitcoin::BlockHash;
use parking_lot::{Mutex, RwLock};
use serde::{Deserialize, Serialize};

use self::live::{LagReport, Live, MempoolReport};
use crate::events::Hub;
use crate::index::{ReplayReport, Ticket, View};
use crate::metrics::METRICS;
use crate::node::Outage;
use crate::node::zmq::ZmqReport;
use crate::sandbox::{Context, Plugin, PluginReport};
use crate::store::{self, BlockId};
use crate::wire::Prefixes;

/// Failures shorter than this, such as one full queue, do not show in health.
const FAILURE_GRACE: Duration = Duration::from_secs(2);
/// A host stays healthy while it takes in this many new blocks for this long,
/// or every block would drop all replicas from a load balancer at once.
const NEW_BLOCKS_GRACE: (u32, Duration) = (2, Duration::from_secs(10));

pub struct Status {
    /// Until there is a view, which has its own.
    first_plugin: PluginReport,
    plugin_settings: Vec<(String, String)>,
    view: RwLock<Option<Arc<View>>>,
    node: Mutex<Option<NodeTip>>,
    pub node_link: Arc<Outage>,
    pub archiving: Outage,
    pub indexing: Outage,
    /// A damaged archive, which nothing here can mend.
    pub storing: Outage,
    pub rebuilding: Outage,
    pub rescanning: Outage,
    pub backing_up: Outage,
    replay: Mutex<Option<Arc<Ticket>>>,
    /// Those of the last plugin that was refused for them.
    wanted_prefixes: Mutex<Prefixes>,
    gaps: Mutex<GapCounts>,
    pub live: Live,
    pub events: Hub,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NodeState {
    Current,
    /// It is in its initial download, or reindexing.
    Syncing,
    /// It has yet to reach blocks that the index has.
    Behind,
}

#[derive(Clone, Copy)]
struct NodeTip {
    block: BlockId,
    state: NodeState,
    /// Until the block is served.
    noticed: Option<Instant>,
    /// When the node last moved on from a tip that the view had reached.
    left_view_at: Option<Instant>,
}

/// Transactions that lack a spent output.
#[derive(Clone, Copy, Default)]
struct GapCounts {
    archived: u64,
    /// The archive's revision at that count.
    revision: u32,
    /// The count before that revision, which holds until a view is rebuilt.
    former: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Health {
    Ok,
    Starting,
    CatchingUp,
    NodeUnreachable,
    Stuck,
}

/// The body of `/v1/status` and `/health`, and the output of `status`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub status: Health,
    /// Why `status` is not `ok`.
    pub reason: Option<String>,
    pub network: Option<String>,
    pub start_height: Option<u32>,
    pub height: Option<u32>,
    pub hash: Option<BlockHash>,
    pub final_height: Option<u32>,
    pub node_height: Option<u32>,
    /// Since the time in the tip's header. An old tip is the node's affair, not ill health.
    pub tip_age_seconds: Option<u64>,
    pub transactions_scanned: u64,
    /// Mined ones of which the node could not tell all that they spend.
    #[serde(default)]
    pub unverified_transactions: u64,
    pub prefixes: Vec<String>,
    pub plugin: PluginReport,
    /// A swap or a rebuild that is under way.
    pub replay: Option<ReplayReport>,
    /// Why the latest automatic backup failed.
    pub backup_error: Option<String>,
    pub zmq: ZmqReport,
    pub mempool: MempoolReport,
    pub lag: LagReport,
    pub subscribers: usize,
    pub format: u32,
    pub version: String,
}

impl Status {
    pub fn new(plugin: &Plugin, plugin_settings: Vec<(String, String)>) -> Self {
        Self {
            first_plugin: plugin.report(),
            plugin_settings,
            view: RwLock::default(),
            node: Mutex::default(),
            node_link: Arc::default(),
            archiving: Outage::default(),
            indexing: Outage::default(),
            storing: Outage::default(),
            rebuilding: Outage::default(),
            rescanning: Outage::default(),
            backing_up: Outage::default(),
            replay: Mutex::default(),
            wanted_prefixes: Mutex::default(),
            gaps: Mutex::default(),
            live: Live::default(),
            events: Hub::default(),
        }
    }

    /// `None` until a new folder has learnt its network from the node.
    pub fn view(&self) -> Option<Arc<View>> {
        self.view.read().clone()
    }

    pub fn publish(&self, view: View) {
        let view = Arc::new(view);
        // Dropped after the lock is, since freeing layers takes a while.
        let _previous = self.view.write().replace(view.clone());
        if let Some(node) = &mut *self.node.lock()
            && let Some(noticed) = node
                .noticed
                .take_if(|_| view.chain.tip() == Some(node.block))
        {
            self.live.served_tip(noticed);
        }
        self.events.publish(view);
    }

    /// What the plugin is told with each call on `view`.
    pub fn context(&self, view: &View) -> Context {
        view.context(self.node_tip().map(|tip| tip.height), &self.plugin_settings)
    }

    pub fn node_tip(&self) -> Option<BlockId> {
        self.node.lock().map(|node| node.block)
    }

    pub fn saw_node(&self, block: BlockId, state: NodeState) {
        let tip = self.view().and_then(|view| view.chain.tip());
        let mut node = self.node.lock();
        let left_view_at = node.and_then(|previous| match Some(previous.block) == tip {
            true => Some(Instant::now()),
            false => previous.left_view_at,
        });
        *node = Some(NodeTip {
            block,
            state,
            noticed: match *node {
                Some(previous) if previous.block == block => previous.noticed,
                _ => Some(Instant::now()),
            },
            left_view_at,
        });
    }

    pub fn counted_gaps(&self, count: u64, revision: u32) {
        let served = self.gaps_in(self.view().as_deref());
        *self.gaps.lock() = GapCounts {
            archived: count,
            revision,
            former: served,
        };
    }

    fn gaps_in(&self, view: Option<&View>) -> u64 {
        let gaps = *self.gaps.lock();
        match view.is_some_and(|view| view.chain.revision() < gaps.revision) {
            true => gaps.former.max(gaps.archived),
            false => gaps.archived,
        }
    }

    pub fn replay(&self) -> Option<Arc<Ticket>> {
        self.replay.lock().clone()
    }

    pub fn set_replay(&self, ticket: Option<Arc<Ticket>>) {
        *self.replay.lock() = ticket;
    }

    pub fn wanted_prefixes(&self) -> Prefixes {
        self.wanted_prefixes.lock().clone()
    }

    pub fn want_prefixes(&self, prefixes: &Prefixes) {
        self.wanted_prefixes.lock().clone_from(prefixes);
    }

    pub fn stuck_indexing(&self) -> Option<String> {
        [&self.indexing, &self.rebuilding]
            .iter()
            .find_map(|it| it.lasting(Duration::ZERO))
    }

    pub fn report(&self) -> Report {
        let view = self.view();
        let view = view.as_deref();
        let node = *self.node.lock();
        let origin = view.map(|view| view.chain.origin());
        let tip = view.and_then(|view| view.chain.tip());
        let problem = self.problem(tip, node);
        let behind = view
            .zip(node)
            .map(|(view, node)| (node.block.height + 1).saturating_sub(view.chain.next_height()));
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
            unverified_transactions: self.gaps_in(view),
            prefixes: origin.map_or_else(Vec::new, |origin| origin.prefixes.to_hex()),
            plugin: view.map_or_else(|| self.first_plugin.clone(), |view| view.plugin.report()),
            backup_error: self.backing_up.lasting(Duration::ZERO),
            replay: self.replay().map(|ticket| ticket.report()),
            zmq: self.live.zmq.report(),
            mempool: (self.live).mempool_report(view.map_or(0, |view| view.pending.shown.len())),
            lag: self.live.lag_report(behind),
            subscribers: self.events.subscribers(),
            format: store::FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
        }
    }

    fn problem(&self, tip: Option<BlockId>, node: Option<NodeTip>) -> Option<(Health, String)> {
        if let Some(reason) = self
            .storing
            .lasting(Duration::ZERO)
            .or_else(|| self.stuck_indexing())
        {
            return Some((Health::Stuck, reason));
        }
        let grace = node.map_or(Duration::ZERO, |_| FAILURE_GRACE);
        if let Some(reason) = self.node_link.lasting(grace) {
            return Some((Health::NodeUnreachable, reason));
        }
        if let Some(reason) = self.archiving.lasting(FAILURE_GRACE) {
            return Some((Health::Stuck, reason));
        }
        let Some(node) = node else {
            return Some((Health::Starting, "the node has not answered yet".into()));
        };
        let node_height = node.block.height;
        let Some(tip) = tip else {
            let reason = format!("no block is indexed yet; the node is at height {node_height}");
            return Some((Health::CatchingUp, reason));
        };
        if node.state != NodeState::Current {
            let doing = match node.state {
                NodeState::Syncing => "is still downloading or reindexing its chain",
                _ => "is behind the index, which waits for it",
            };
            let reason = format!(
                "the node {doing}: it is at {node_height} and the index at {}",
                tip.height
            );
            return Some((Health::CatchingUp, reason));
        }
        let (blocks, time) = NEW_BLOCKS_GRACE;
        let just_behind = tip.height.abs_diff(node_height) <= blocks
            && node.left_view_at.is_some_and(|at| at.elapsed() < time);
        (tip != node.block && !just_behind).then(|| {
            let reason = format!(
                "the index is at {} and the node at {node_height}",
                tip.height
            );
            (Health::CatchingUp, reason)
        })
    }
}
