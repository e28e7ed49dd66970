//! The Memo plugin: handlers that turn actions into keys, and routes that turn
//! keys into JSON. It runs in memo-host's sandbox, and natively in tests.

#![no_std]

extern crate alloc;

pub mod contract;
pub mod http;
pub mod index;
mod psf;
pub mod store;

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};

use memo_decoder::{DecodedTransaction, MEMO_PREFIX};

use crate::contract::{
    Context, Event, Manifest, Network, Request, Response, Subscription, Transaction, Write,
};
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

    fn announce(_store: &dyn Store, _context: &Context, _transaction: &Transaction) -> Vec<Event> {
        Vec::new()
    }

    fn subscribe(
        _store: &dyn Store,
        _context: &Context,
        _request: &Request,
    ) -> Result<Subscription, Response> {
        Err(http::Refusal::not_found("Not Found").into_text())
    }

    fn query(store: &dyn Store, context: &Context, request: &Request) -> Response {
        psf::answer(http::Query::new(store, context, request))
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
