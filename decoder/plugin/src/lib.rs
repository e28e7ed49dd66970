//! The Memo plugin: handlers that turn actions into keys, and routes that turn
//! keys into JSON. It runs in memo-host's sandbox, and natively in tests.

#![no_std]

extern crate alloc;

pub mod contract;
pub mod custom;
pub mod events;
#[doc(hidden)]
pub mod heap;
pub mod http;
pub mod index;
mod psf;
pub mod store;
pub mod testing;
mod v1;

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};

pub use memo_decoder as decoder;
use memo_decoder::{DecodedTransaction, MEMO_PREFIX};
pub use serde_json;

use crate::contract::{
    Context, Event, Manifest, Network, Request, Response, Subscription, Transaction, Write,
};
use crate::http::{Query, Refusal};
use crate::store::{Batch, Store};

/// The exports of `plugin.wit`. Each has Memo's behaviour as its default, so a
/// plugin that builds on this crate overrides only what it changes.
pub trait Plugin {
    fn manifest() -> Manifest {
        Manifest {
            contract_version: contract::VERSION,
            name: "memo".into(),
            version: env!("CARGO_PKG_VERSION").into(),
            state_version: index::STATE_VERSION,
            prefixes: vec![MEMO_PREFIX.into()],
            key_kinds: index::key_kinds(),
        }
    }

    fn apply(store: &dyn Store, _network: Network, transaction: &Transaction) -> Vec<Write> {
        let mut batch = Batch::new(store);
        index::apply(&mut batch, transaction);
        batch.into_writes()
    }

    fn announce(store: &dyn Store, context: &Context, transaction: &Transaction) -> Vec<Event> {
        events::announce(store, context, transaction)
    }

    fn subscribe(
        store: &dyn Store,
        context: &Context,
        request: &Request,
    ) -> Result<Subscription, Response> {
        events::subscribe(&Query::new(store, context, request), &[]).map_err(Refusal::into_problem)
    }

    fn query(store: &dyn Store, context: &Context, request: &Request) -> Response {
        let query = Query::new(store, context, request);
        match request.path.split('/').nth(1) {
            Some(first) if first.eq_ignore_ascii_case("v1") => v1::answer(query),
            _ => psf::answer(query),
        }
    }

    fn decode(network: Network, raw: &[u8]) -> Result<String, String> {
        let transaction = memo_decoder::Transaction::parse(raw)
            .map_err(|error| format!("this is not a whole transaction: {error}"))?;
        let decoded = DecodedTransaction::new(&transaction, &[], network.into());
        serde_json::to_string_pretty(&decoded).map_err(|error| error.to_string())
    }
}

/// The default plugin.
pub struct Memo;

impl Plugin for Memo {}

#[cfg(feature = "export")]
export_plugin!(Memo);
