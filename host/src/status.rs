//! What the host's threads share: the current view, and how the work is going.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use bitcoin::BlockHash;
use parking_lot::{Mutex, RwLock};
use serde::{Deserialize, Serialize};

use crate::index::View;
use crate::node::Outage;
use crate::sandbox::Plugin;
use crate::store::{self, BlockId};

/// Failures shorter than this, such as one full queue, do not show in health.
const FAILURE_GRACE: Duration = Duration::from_secs(2);
/// A host stays healthy while it takes in this many new blocks for this long,
/// or every block would drop all replicas from a load balancer at once.
const NEW_BLOCKS_GRACE: (u32, Duration) = (2, Duration::from_secs(10));

pub struct Status {
    plugin: Arc<Plugin>,
    view: RwLock<Option<Arc<View>>>,
    node: Mutex<Option<NodeTip>>,
    transactions_scanned: AtomicU64,
    pub node_link: Arc<Outage>,
    pub archiving: Outage,
    pub indexing: Outage,
}

#[derive(Clone, Copy)]
struct NodeTip {
    block: BlockId,
    /// When the node last moved on from a tip that the view had reached.
    left_view_at: Option<Instant>,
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
    pub transactions_scanned: u64,
    pub prefixes: Vec<String>,
    pub plugin: PluginReport,
    pub format: u32,
    pub version: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PluginReport {
    pub name: String,
    pub version: String,
    pub state_version: u32,
    pub sha256: String,
}

impl Status {
    pub fn new(plugin: Arc<Plugin>) -> Self {
        Self {
            plugin,
            view: RwLock::default(),
            node: Mutex::default(),
            transactions_scanned: AtomicU64::default(),
            node_link: Arc::default(),
            archiving: Outage::default(),
            indexing: Outage::default(),
        }
    }

    /// `None` until a new folder has learnt its network from the node.
    pub fn view(&self) -> Option<Arc<View>> {
        self.view.read().clone()
    }

    pub fn publish(&self, view: View) {
        // Dropped after the lock is, since freeing layers takes a while.
        let _previous = self.view.write().replace(Arc::new(view));
    }

    pub fn node_height(&self) -> Option<u32> {
        self.node.lock().map(|node| node.block.height)
    }

    pub fn saw_node(&self, block: BlockId) {
        let tip = self.view().and_then(|view| view.chain.tip());
        let mut node = self.node.lock();
        let left_view_at = node.and_then(|previous| match Some(previous.block) == tip {
            true => Some(Instant::now()),
            false => previous.left_view_at,
        });
        *node = Some(NodeTip {
            block,
            left_view_at,
        });
    }

    pub fn scanned(&self, transactions: usize) {
        (self.transactions_scanned).fetch_add(transactions as u64, Ordering::Relaxed);
    }

    pub fn report(&self) -> Report {
        let view = self.view();
        let view = view.as_deref();
        let node = *self.node.lock();
        let origin = view.map(|view| view.chain.origin());
        let tip = view.and_then(|view| view.chain.tip());
        let problem = self.problem(tip, node);
        let manifest = &self.plugin.manifest;
        Report {
            status: problem.as_ref().map_or(Health::Ok, |&(health, _)| health),
            reason: problem.map(|(_, reason)| reason),
            network: origin.map(|origin| origin.network.clone()),
            start_height: origin.map(|origin| origin.start_height),
            height: tip.map(|tip| tip.height),
            hash: tip.map(|tip| tip.hash),
            final_height: view.and_then(|view| view.final_height),
            node_height: node.map(|node| node.block.height),
            transactions_scanned: self.transactions_scanned.load(Ordering::Relaxed),
            prefixes: origin.map_or_else(Vec::new, |origin| origin.prefixes.to_hex()),
            plugin: PluginReport {
                name: manifest.name.clone(),
                version: manifest.version.clone(),
                state_version: manifest.state_version,
                sha256: self.plugin.sha256.clone(),
            },
            format: store::FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
        }
    }

    fn problem(&self, tip: Option<BlockId>, node: Option<NodeTip>) -> Option<(Health, String)> {
        if let Some(reason) = self.indexing.lasting(Duration::ZERO) {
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
