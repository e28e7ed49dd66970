//! The native host. It follows a node, archives the transactions that a plugin
//! asks for, and lets the plugin index them and answer HTTP. It knows no Memo
//! action. `docs/architecture.md` shows how the modules fit together.

mod admin;
mod chain;
pub mod cli;
mod events;
mod http;
mod index;
mod mempool;
mod metrics;
mod node;
mod sandbox;
mod shutdown;
mod status;
mod store;
mod wire;
