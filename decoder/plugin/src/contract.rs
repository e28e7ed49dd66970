//! The bindings for `plugin.wit`, and the glue that exports a [`Plugin`](crate::Plugin).

use alloc::vec::Vec;

use memo_decoder::Txid;

pub use self::bindings::memo::plugin::state::{Range, Row, View};
pub use self::bindings::memo::plugin::types::{
    Block, Context, Event, KeyKind, Manifest, Network, Request, Response, SpentOutput,
    Subscription, Transaction, Write,
};
use self::bindings::memo::plugin::{archive, state};
use crate::store::Store;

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
        world: "plugin",
        std_feature,
        pub_export_macro: true,
        additional_derives: [PartialEq],
    });
}

/// The store that the host lends. It exists only inside the sandbox.
pub struct Host;

impl Store for Host {
    fn get(&self, view: View, key: &[u8]) -> Option<Vec<u8>> {
        state::get(view, key)
    }

    fn get_many(&self, view: View, keys: &[Vec<u8>]) -> Vec<Option<Vec<u8>>> {
        state::get_many(view, keys)
    }

    fn scan(&self, view: View, range: &Range) -> Vec<Row> {
        state::scan(view, range)
    }

    fn find(&self, txid: Txid) -> Option<Transaction> {
        archive::find(&txid.to_wire())
    }
}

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

/// Makes a [`Plugin`](crate::Plugin) the exports of this WASM module. In a native build it does
/// nothing, so the same crate can be unit-tested.
#[macro_export]
macro_rules! export_plugin {
    ($plugin:ty) => {
        #[cfg(target_arch = "wasm32")]
        #[allow(unsafe_code, reason = "generated calls across the sandbox")]
        const _: () = {
            extern crate alloc;
            use alloc::{string::String, vec::Vec};

            use $crate::contract as wit;
            use $crate::heap::{GlobalDlmalloc, Heap};

            #[global_allocator]
            static HEAP: Heap<GlobalDlmalloc> = unsafe { Heap::new(GlobalDlmalloc) };

            #[panic_handler]
            fn trap(_: &core::panic::PanicInfo) -> ! {
                core::arch::wasm32::unreachable()
            }

            struct Exports;

            impl wit::bindings::Guest for Exports {
                fn describe() -> wit::Manifest {
                    <$plugin as $crate::Plugin>::manifest()
                }

                fn apply(network: wit::Network, transaction: wit::Transaction) -> Vec<wit::Write> {
                    <$plugin as $crate::Plugin>::apply(&wit::Host, network, &transaction)
                }

                fn announce(
                    context: wit::Context,
                    transaction: wit::Transaction,
                ) -> Vec<wit::Event> {
                    <$plugin as $crate::Plugin>::announce(&wit::Host, &context, &transaction)
                }

                fn subscribe(
                    context: wit::Context,
                    request: wit::Request,
                ) -> Result<wit::Subscription, wit::Response> {
                    <$plugin as $crate::Plugin>::subscribe(&wit::Host, &context, &request)
                }

                fn query(context: wit::Context, request: wit::Request) -> wit::Response {
                    <$plugin as $crate::Plugin>::query(&wit::Host, &context, &request)
                }

                fn decode(network: wit::Network, raw: Vec<u8>) -> Result<String, String> {
                    <$plugin as $crate::Plugin>::decode(network, &raw)
                }
            }

    $crate::contract::bindings::export!(Exports with_types_in $crate::contract::bindings);
        };
    };
}
