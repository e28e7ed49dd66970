//! The shape of `/v1/status`.

use bitcoin::BlockHash;
use memo_sandbox::PluginReport;
use memo_source::{SourceKind, ZmqReport};
use serde::{Deserialize, Serialize};

use crate::follower::BackfillReport;
use crate::generations::ReplayReport;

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
    /// Since the time in the tip's header. An old tip does not make the host unhealthy.
    pub tip_age_seconds: Option<u64>,
    pub transactions_scanned: u64,
    /// Mined transactions with a spent output that the source could not tell.
    #[serde(default)]
    pub unverified_transactions: u64,
    pub prefixes: Vec<String>,
    /// Those of `prefixes` whose spends are kept too.
    #[serde(default)]
    pub followed_prefixes: Vec<String>,
    pub plugin: PluginReport,
    /// A swap or a rebuild that is under way.
    pub replay: Option<ReplayReport>,
    /// Why the latest automatic backup failed.
    pub backup_error: Option<String>,
    /// Older blocks that are being filled in.
    pub backfill: Option<BackfillReport>,
    /// Why that, or another rescan, is failing or has ended.
    pub backfill_error: Option<String>,
    #[serde(default)]
    pub source: SourceKind,
    /// Those that have told their chain. `None` if the host uses no peers.
    pub peers: Option<usize>,
    pub zmq: ZmqReport,
    pub mempool: MempoolReport,
    pub lag: LagReport,
    pub subscribers: usize,
    /// What is turned on besides reading.
    #[serde(default)]
    pub capabilities: Vec<String>,
    pub format: u32,
    pub version: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum MempoolState {
    Loading,
    Live,
    Full,
    Failing,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MempoolReport {
    pub state: MempoolState,
    /// Why it is failing.
    pub reason: Option<String>,
    /// Transactions that are shown.
    pub pending: usize,
    /// Those that wait for their block because the bound was reached.
    pub overflowing: usize,
    /// Those whose author is not verified yet, or on which the plugin failed.
    pub set_aside: usize,
    /// Since it was last compared with the node's.
    pub age_ms: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LagReport {
    /// Behind the node.
    pub blocks: Option<u32>,
    /// From learning of the latest tip to serving it.
    pub block_ms: Option<u64>,
    /// The same for the latest pending transaction.
    pub pending_ms: Option<u64>,
}
