//! What a host and a database's exporter say to each other.

use bitcoin::Txid;
use memo_primitives::BlockId;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct ChangesRequest {
    /// `None` for a new table.
    pub cursor: Option<Cursor>,
    pub follow: bool,
}

/// What a table holds.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    pub basis: Basis,
    /// `None` before the first.
    pub block: Option<BlockId>,
}

/// All that rows depend on, besides their blocks.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    pub network: String,
    pub start_height: u32,
    /// Its name, version and features.
    pub plugin: String,
    pub plugin_sha256: String,
    /// The archive's.
    pub revision: u32,
}

/// A change is a `Begin`, any `Rows`, and an `End`. It has whole blocks, and is for one transaction.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ChangePart {
    Begin(Removal),
    /// Of one block or several, in chain order.
    Rows(Vec<BlockRows>),
    End(ChangeEnd),
    /// Sent between changes, since only a failed send shows that the exporter has left.
    Idle,
}

/// The rows that a change takes away.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Removal {
    Nothing,
    /// From this height on.
    From(u32),
    All,
}

/// Some or all of a block's.
#[derive(Serialize, Deserialize)]
pub struct BlockRows {
    pub block: BlockId,
    /// Unix seconds.
    pub time: u32,
    pub rows: Vec<Row>,
}

/// No text in it has a NUL.
#[derive(Serialize, Deserialize)]
pub struct Row {
    pub txid: Txid,
    pub vout: u32,
    pub position: u32,
    pub action: String,
    pub author: Option<String>,
    /// JSON.
    pub data: String,
}

#[derive(Serialize, Deserialize)]
pub struct ChangeEnd {
    pub cursor: Cursor,
    /// Those of its blocks that are worth a notification.
    pub blocks: Vec<BlockId>,
    /// Set in the change that reaches the host's tip.
    pub definitions: Option<Definitions>,
}

/// The plugin's, each a name and its SQL.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Definitions {
    pub views: Vec<(String, String)>,
    pub indexes: Vec<(String, String)>,
}
