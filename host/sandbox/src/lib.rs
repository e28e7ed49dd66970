//! Runs a plugin in wasmtime, with no WASI and within limits, and owns the contract's types.
//! A plugin reads through the [`StateReader`] trait: this crate knows neither the store nor a source.

mod applier;
mod codegen;
mod contract;
mod engine;
mod graph;
mod imports;
mod instance;
pub mod limits;
mod plugin;
mod reservation;
mod state;
mod tables;
mod tags;
mod validate;

pub use self::applier::{Applier, PluginFailure, RUN_BYTES, unpack_writes};
pub use self::contract::state::View as StateView;
pub use self::contract::types::{
    ActionRow, Block, Context, GraphBatch, GraphField, GraphValue, Network, Request, Response,
    TableLayout, Transaction,
};
pub use self::engine::{BuiltIn, Sandbox};
pub use self::graph::GraphSession;
pub use self::plugin::{Plugin, PluginReport, REJECTION_KIND, sha256};
pub use self::reservation::Busy;
pub use self::state::{EachRow, StateReader, StateWriter};
pub use self::tags::{Event, Filter, Tags};
