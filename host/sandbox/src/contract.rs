//! The bindings for `plugin.wit`, and conversions into its types.

use bitcoin::block::Header;
use memo_primitives::{KeptTransaction, Origin};

wasmtime::component::bindgen!({
    path: "../../decoder/wit",
    world: "plugin",
    imports: { default: trappable },
    additional_derives: [PartialEq],
});

pub use memo::plugin::{archive, state, types};

pub const VERSION: u32 = 1;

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
