//! The glue between a [`Plugin`](crate::Plugin) and the exports of `plugin.wit`.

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
                    <$plugin as $crate::Plugin>::manifest_with(&wit::Host)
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

            impl wit::bindings::exports::memo::plugin::options::Guest for Exports {
                fn list_features() -> Vec<String> {
                    <$plugin as $crate::Plugin>::features()
                }

                fn followed_prefixes() -> Vec<Vec<u8>> {
                    <$plugin as $crate::Plugin>::followed_prefixes(&wit::Host)
                }
            }

            impl wit::bindings::exports::memo::plugin::coins::Guest for Exports {
                fn amend(
                    context: wit::Context,
                    request: wit::Request,
                    body: String,
                ) -> Option<String> {
                    <$plugin as $crate::Plugin>::amend(&wit::Host, &context, &request, &body)
                }
            }

            impl wit::bindings::exports::memo::plugin::graph::Guest for Exports {
                fn schema() -> String {
                    <$plugin as $crate::Plugin>::schema()
                }

                fn resolve(
                    context: wit::Context,
                    level: Vec<wit::GraphBatch>,
                    transactions: Vec<(Vec<u8>, Vec<u8>)>,
                ) -> Vec<wit::GraphValue> {
                    $crate::graph::resolve_level::<$plugin>(
                        &wit::Host,
                        &context,
                        &level,
                        &transactions,
                    )
                }

                fn watch(
                    context: wit::Context,
                    field: wit::GraphField,
                    selected: Vec<String>,
                ) -> Result<wit::Subscription, String> {
                    $crate::graph::watch_field::<$plugin>(&wit::Host, &context, &field, &selected)
                }
            }

            impl wit::bindings::exports::memo::plugin::tables::Guest for Exports {
                fn layout() -> wit::TableLayout {
                    <$plugin as $crate::Plugin>::layout()
                }

                fn rows(
                    network: wit::Network,
                    transactions: Vec<wit::Transaction>,
                ) -> Vec<Vec<wit::ActionRow>> {
                    let rows = |it| <$plugin as $crate::Plugin>::rows(&wit::Host, network, it);
                    transactions.iter().map(rows).collect()
                }
            }

            impl wit::bindings::exports::memo::plugin::runs::Guest for Exports {
                fn takes_runs() -> bool {
                    <$plugin as $crate::Plugin>::takes_runs()
                }

                fn apply_run(
                    network: wit::Network,
                    transactions: Vec<wit::Transaction>,
                ) -> Vec<u8> {
                    $crate::run::apply_run::<$plugin>(&wit::Host, network, &transactions)
                }
            }

    $crate::contract::bindings::export!(Exports with_types_in $crate::contract::bindings);
        };
    };
}
