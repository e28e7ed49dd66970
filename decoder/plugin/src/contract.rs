//! The bindings for `plugin.wit`.

use alloc::vec::Vec;

use memo_decoder::Txid;

pub use self::bindings::memo::plugin::state::{Range, Row, View};
pub use self::bindings::memo::plugin::types::{
    ActionRow, Block, Context, Event, GraphBatch, GraphField, GraphValue, KeyKind, Manifest,
    Network, Request, Response, SpentOutput, Subscription, TableLayout, Transaction, Write,
};

pub const VERSION: u32 = 1;

#[doc(hidden)]
#[allow(
    unsafe_code,
    unexpected_cfgs,
    clippy::too_many_arguments,
    reason = "generated"
)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../wit",
        world: "full-plugin",
        std_feature,
        pub_export_macro: true,
        additional_derives: [PartialEq],
    });
}

/// The store that the host lends. It exists only inside the sandbox.
pub struct Host;

impl From<Network> for memo_decoder::Network {
    fn from(network: Network) -> Self {
        match network {
            Network::Mainnet => Self::Mainnet,
            Network::Testnet => Self::Testnet,
            Network::Regtest => Self::Regtest,
        }
    }
}

impl Transaction {
    pub fn id(&self) -> Txid {
        Txid::from_wire(self.txid[..].try_into().expect("a txid has 32 bytes"))
    }

    /// As [`memo_decoder::Transaction::signer`] takes them.
    pub fn spent_scripts(&self) -> Vec<Option<&[u8]>> {
        let spent = self.spent.iter();
        spent
            .map(|output| Some(&*output.as_ref()?.script))
            .collect()
    }
}
