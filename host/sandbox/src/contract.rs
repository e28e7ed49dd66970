//! The bindings for `plugin.wit`, and conversions into its types.

use bitcoin::block::Header;
use memo_primitives::{KeptTransaction, Origin};

wasmtime::component::bindgen!({
    path: "../../decoder/wit",
    world: "plugin",
    imports: { default: trappable },
    additional_derives: [PartialEq],
});

pub use memo::plugin::{archive, features, state, types};

pub const VERSION: u32 = 1;

/// The exports that a plugin may lack, by interface and function.
pub const LIST_FEATURES: [&str; 2] = ["memo:plugin/options@1.1.0", "list-features"];
pub const FOLLOWED_PREFIXES: [&str; 2] = ["memo:plugin/options@1.1.0", "followed-prefixes"];
pub const AMEND: [&str; 2] = ["memo:plugin/coins@1.1.0", "amend"];
pub const SCHEMA: [&str; 2] = ["memo:plugin/graph@1.1.0", "schema"];
pub const RESOLVE: [&str; 2] = ["memo:plugin/graph@1.1.0", "resolve"];
pub const WATCH: [&str; 2] = ["memo:plugin/graph@1.1.0", "watch"];
pub const TAKES_RUNS: [&str; 2] = ["memo:plugin/runs@1.1.0", "takes-runs"];
pub const APPLY_RUN: [&str; 2] = ["memo:plugin/runs@1.1.0", "apply-run"];
pub const LAYOUT: [&str; 2] = ["memo:plugin/tables@1.1.0", "layout"];
pub const ROWS: [&str; 2] = ["memo:plugin/tables@1.1.0", "rows"];

impl From<&Origin> for Network {
    fn from(origin: &Origin) -> Self {
        match origin.network.as_str() {
            "main" => Self::Mainnet,
            "regtest" => Self::Regtest,
            _ => Self::Testnet,
        }
    }
}

impl Transaction {
    pub fn mined(transaction: KeptTransaction, height: u32, header: &Header) -> Self {
        Self::new(transaction, height, u64::from(header.time) * 1000, false)
    }

    /// `seen` is in Unix milliseconds.
    pub fn pending(transaction: KeptTransaction, height: u32, seen: u64) -> Self {
        Self::new(transaction, height, seen, true)
    }

    fn new(transaction: KeptTransaction, height: u32, seen: u64, pending: bool) -> Self {
        let spent = transaction.spent.into_iter().map(|output| {
            output.map(|output| types::SpentOutput {
                satoshis: output.satoshis,
                script: output.script,
            })
        });
        Self {
            txid: transaction.txid.to_vec(),
            raw: transaction.raw,
            spent: spent.collect(),
            height,
            rank: transaction.rank,
            seen,
            pending,
        }
    }
}
