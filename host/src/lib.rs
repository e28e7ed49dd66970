//! The native host. It follows a node, archives the transactions that a plugin
//! asks for, and lets the plugin index them and answer HTTP. It knows no Memo
//! action. `docs/architecture.md` shows how the modules fit together.
//!
//! The binary is the product. `sandbox` and `store` are public only for its benchmarks.

mod admin;
mod allocator;
mod chain;
pub mod cli;
mod events;
mod http;
mod index;
mod mempool;
mod metrics;
mod node;
#[doc(hidden)]
pub mod sandbox;
mod shutdown;
mod status;
#[doc(hidden)]
pub mod store;
mod wire;
