//! The Memo plugin: handlers that turn actions into keys, and routes that turn keys into JSON. It
//! runs in memo-host's sandbox, and natively in tests.
//!
//! To index more or to add a route, implement [`Plugin`] and override only what changes.
//! [`export_plugin!`] makes it the exports of a WASM build, and [`testing`] runs it natively.
//!
//! ```
//! use memo_plugin::contract::{Context, Manifest, Network, Request, Response, Transaction, Write};
//! use memo_plugin::custom;
//! use memo_plugin::decoder::{Code, KeyHash};
//! use memo_plugin::http::{Query, json};
//! use memo_plugin::store::{Batch, Store, Table};
//! use memo_plugin::testing::Rehearsal;
//! use memo_plugin::{Memo, Plugin, export_plugin, index};
//!
//! /// Counts a new action, `6d71`. Tags from `0x80` are free for tables.
//! const WAVES: Table<(), u64> = Table::new(0x80, "waves");
//!
//! struct Waves;
//!
//! impl Plugin for Waves {
//!     fn manifest() -> Manifest {
//!         let mut manifest = Memo::manifest();
//!         // Under another name, the host replays its archive for this plugin.
//!         manifest.name = "waves".into();
//!         manifest.key_kinds.push(WAVES.kind());
//!         manifest
//!     }
//!
//!     fn apply(store: &dyn Store, _: Network, transaction: &Transaction) -> Vec<Write> {
//!         let mut batch = Batch::new(store);
//!         index::apply(&mut batch, transaction);
//!         custom::handle(&mut batch, transaction, Code(0x71), |batch, _| {
//!             let count = batch.get(&WAVES, &()).unwrap_or(0);
//!             batch.put(&WAVES, &(), &(count + 1));
//!             Ok(())
//!         });
//!         batch.into_writes()
//!     }
//!
//!     fn query(store: &dyn Store, context: &Context, request: &Request) -> Response {
//!         let mut query = Query::new(store, context, request);
//!         match query.matches("/v1/waves") {
//!             true => json(&query.confirmed.get(&WAVES, &()).unwrap_or(0)),
//!             false => Memo::query(store, context, request),
//!         }
//!     }
//! }
//!
//! export_plugin!(Waves);
//!
//! let mut chain = Rehearsal::<Waves>::default();
//! chain.mine(KeyHash([1; 20]), b"\x6a\x02\x6d\x71");
//! assert_eq!(chain.get("/v1/waves"), (200, 1.into()));
//! ```
//!
//! | Module | Holds |
//! |---|---|
//! | [`contract`] | The types of `plugin.wit` |
//! | [`store`] | Typed tables over the host's keys |
//! | [`index`] | Memo's handlers and tables, a module per feature |
//! | [`custom`] | Actions that Memo does not have |
//! | [`http`], [`events`] | Requests and replies; events and their filters |
//! | [`graph`] | GraphQL's schema and resolvers |
//! | [`tables`] | Rows, views and columns for exports |
//!
//! `docs/plugins.md` in the repository says how to build a plugin and swap it in.

#![no_std]

extern crate alloc;

pub mod contract;
pub mod custom;
pub mod events;
mod export;
pub mod graph;
#[doc(hidden)]
pub mod heap;
pub mod http;
pub mod index;
mod psf;
#[doc(hidden)]
pub mod run;
pub mod store;
pub mod tables;
pub mod testing;
mod v1;

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};

pub use memo_decoder as decoder;
use memo_decoder::{DecodedTransaction, MEMO_PREFIX, slp};
pub use serde_json;

use crate::contract::{
    ActionRow, Context, Event, GraphValue, Manifest, Network, Request, Response, Subscription,
    TableLayout, Transaction, Write,
};
use crate::http::{Query, Refusal};
use crate::index::tokens;
use crate::store::{Batch, Store};

/// The exports of `plugin.wit`. Each but `takes_runs` has Memo's behaviour as its default, so a
/// plugin that builds on this crate overrides only what it changes.
pub trait Plugin {
    /// With every feature off.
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

    /// Those that an operator may turn on. [`Store::has_feature`] tells which are.
    fn features() -> Vec<String> {
        vec![tokens::FEATURE.into()]
    }

    /// [`Self::manifest`], and what the features that are on add to it.
    fn manifest_with(store: &dyn Store) -> Manifest {
        let mut manifest = Self::manifest();
        if store.has_feature(tokens::FEATURE) {
            manifest.prefixes.extend(slp::PREFIXES.map(Vec::from));
            manifest.key_kinds.extend(tokens::key_kinds());
        }
        manifest
    }

    /// Those of the manifest's prefixes whose spends [`Self::apply`] is also given.
    fn followed_prefixes(store: &dyn Store) -> Vec<Vec<u8>> {
        let prefixes = store.has_feature(tokens::FEATURE).then_some(slp::PREFIXES);
        prefixes.into_iter().flatten().map(Vec::from).collect()
    }

    fn apply(store: &dyn Store, _network: Network, transaction: &Transaction) -> Vec<Write> {
        let mut batch = Batch::new(store);
        index::apply(&mut batch, transaction);
        batch.into_writes()
    }

    /// Whether [`Self::apply`] may be given many blocks in one instance, which is quicker.
    /// It must then remember nothing between transactions, and should not scan.
    fn takes_runs() -> bool {
        false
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

    /// Adds to the host's JSON about an address's coins. `None` leaves it as it is.
    fn amend(
        store: &dyn Store,
        context: &Context,
        request: &Request,
        body: &str,
    ) -> Option<String> {
        let mut query = Query::new(store, context, request);
        let mut body = query
            .has_tokens()
            .then(|| serde_json::from_str(body).ok())??;
        match query.matches("/bch/utxos") {
            true => psf::utxos::amend(&query, &mut body),
            false => v1::tokens::coins::amend(&query, &mut body),
        }
        Some(body.to_string())
    }

    /// Its part of the GraphQL schema. An empty one turns `/graphql` off.
    fn schema() -> String {
        graph::schema()
    }

    /// A GraphQL field's value for each of `objects`.
    fn resolve(field: &graph::Field, objects: &[Vec<u8>]) -> Vec<GraphValue> {
        graph::resolve(field, objects)
    }

    /// The events that a GraphQL subscription wants. `selected` has the paths of the fields under it.
    fn watch(field: &graph::Field, selected: &[String]) -> Result<Subscription, String> {
        graph::watch(field, selected)
    }

    /// The SQL views and indexes, and the columns of CSV.
    fn layout() -> TableLayout {
        tables::layout()
    }

    /// A mined transaction's rows for SQL: Memo's actions, and any others that [`Self::announce`] has.
    /// `store` is empty.
    fn rows(store: &dyn Store, network: Network, transaction: &Transaction) -> Vec<ActionRow> {
        tables::rows(network, transaction, |context| {
            Self::announce(store, context, transaction)
        })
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

impl Plugin for Memo {
    fn takes_runs() -> bool {
        true
    }
}

#[cfg(feature = "export")]
export_plugin!(Memo);
