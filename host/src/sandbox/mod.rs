//! Runs a plugin in wasmtime, with no WASI and within limits.

mod contract;
pub mod engine;
mod imports;
pub mod limits;
mod share;
mod tags;
mod vetting;

use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use itertools::Itertools;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use wasmtime::component::{Component, HasSelf, Linker};
use wasmtime::{Engine, Store};

pub use contract::state::View as StateView;
pub use contract::types::{Block, Context, Manifest, Network, Request, Response, Transaction};
use imports::Imports;
pub use imports::Source;
use limits::Budget;
pub use share::Busy;
pub use tags::{Announcement, Filter, Tags};

use crate::metrics::METRICS;
use crate::store::{Layer, Origin, ReadError, Stack, StateIdentity};
use crate::wire::Prefixes;

pub const DEFAULT_PLUGIN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/plugin.wasm"));

/// The kind of key in which a plugin records what it would not index.
pub const REJECTION_KIND: &str = "rejection";

/// Room for the writes of most blocks.
const USUAL_BLOCK_KEYS: usize = 100;
const USUAL_BLOCK_BYTES: usize = 8 << 10;

pub struct Plugin {
    linked: contract::PluginPre<Imports>,
    pub manifest: Manifest,
    pub prefixes: Prefixes,
    pub sha256: String,
    pub wasm: Box<[u8]>,
    usage: Mutex<Usage>,
}

/// Since the plugin was loaded.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub transactions: u64,
    pub apply_fuel: u64,
    /// The most that one transaction has used of its own fuel, from 0 to 1.
    pub largest_share: f64,
}

/// The context of an error that the plugin or the transaction is to blame for.
#[derive(Debug, thiserror::Error)]
#[error("the plugin failed on transaction {0}")]
pub struct FailedOn(String);

pub fn sha256(wasm: &[u8]) -> String {
    const_hex::encode(Sha256::digest(wasm))
}

/// Some of wasmtime's messages run over many lines.
fn one_line(what: &str, error: wasmtime::Error) -> anyhow::Error {
    anyhow::anyhow!(
        "{what}: {}",
        format!("{error:#}").split_whitespace().join(" ")
    )
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PluginReport {
    pub name: String,
    pub version: String,
    pub state_version: u32,
    pub sha256: String,
}

impl Plugin {
    pub fn load(engine: &Engine, wasm: &[u8]) -> Result<Self> {
        vetting::check_file(wasm)?;
        let component =
            Component::new(engine, wasm).map_err(|error| one_line("it does not compile", error))?;
        vetting::check_imports(engine, &component)?;
        let mut linker = Linker::new(engine);
        contract::Plugin::add_to_linker::<_, HasSelf<_>>(&mut linker, |imports| imports)?;
        let linked = (linker
            .instantiate_pre(&component)
            .and_then(contract::PluginPre::new))
        .map_err(|error| one_line("it does not fit the contract", error))?;

        let manifest = Instance::new(&linked, None, Budget::for_transaction(0))
            .and_then(|mut it| Ok(it.exports.call_describe(&mut it.store)?))
            .context("it failed to describe itself")?;
        vetting::check_manifest(&manifest)?;
        Ok(Self {
            linked,
            prefixes: Prefixes(manifest.prefixes.clone()),
            manifest,
            sha256: sha256(wasm),
            wasm: wasm.into(),
            usage: Mutex::default(),
        })
    }

    pub fn is_built_in(&self) -> bool {
        *self.wasm == *DEFAULT_PLUGIN
    }

    pub fn usage(&self) -> Usage {
        *self.usage.lock()
    }

    /// The manifest's name for a key.
    pub fn kind_of(&self, key: &[u8]) -> Option<&str> {
        let kinds = self
            .manifest
            .key_kinds
            .iter()
            .filter(|kind| key.starts_with(&kind.prefix));
        kinds
            .max_by_key(|kind| kind.prefix.len())
            .map(|kind| &*kind.name)
    }

    pub fn rejections_in(&self, writes: &Layer) -> u64 {
        let kinds = self
            .manifest
            .key_kinds
            .iter()
            .filter(|kind| kind.name == REJECTION_KIND);
        let written = kinds.flat_map(|kind| {
            (writes.writes())
                .filter(|(key, value)| value.is_some() && key.starts_with(&kind.prefix))
        });
        written.count() as u64
    }

    /// The refusal for an archive whose prefixes do not cover the plugin's.
    pub fn lacks(&self, archive: &Origin) -> String {
        format!(
            "the plugin wants scripts that start {}, and the archive holds only {}: fetch them \
             with `memo-host rescan FILE`, then try again",
            self.prefixes.to_hex().join(", "),
            archive.prefixes.to_hex().join(", ")
        )
    }

    pub fn identity(&self) -> StateIdentity {
        StateIdentity {
            plugin_name: self.manifest.name.clone(),
            state_version: self.manifest.state_version,
            prefixes: self.prefixes.clone(),
        }
    }

    pub fn report(&self) -> PluginReport {
        PluginReport {
            name: self.manifest.name.clone(),
            version: self.manifest.version.clone(),
            state_version: self.manifest.state_version,
            sha256: self.sha256.clone(),
        }
    }

    /// The writes of `transactions` on top of `under`, from one fresh instance.
    ///
    /// Callers pass one whole block, so even a plugin that remembers things
    /// between transactions gives the same writes on every host.
    pub fn apply(
        &self,
        network: Network,
        under: Stack,
        transactions: impl IntoIterator<Item = Transaction>,
    ) -> Result<Layer> {
        let mut transactions = (transactions.into_iter())
            .filter(|transaction| self.prefixes.match_transaction(&transaction.raw))
            .peekable();
        if transactions.peek().is_none() {
            return Ok(Layer::default());
        }
        let (budget, fuel) = (
            Budget::for_transaction(0),
            METRICS.fuel.with_label_values(&["apply"]),
        );
        let mut instance = Instance::new(&self.linked, Some(Arc::new(under)), budget)?;
        instance.store.data_mut().written =
            Layer::with_capacity(USUAL_BLOCK_KEYS, USUAL_BLOCK_BYTES);
        for transaction in transactions {
            let (used, allowed) = instance.apply(network, &transaction).map_err(|error| {
                if error.chain().any(|cause| cause.is::<ReadError>()) {
                    return error.context("cannot read the state");
                }
                let txid: Vec<u8> = transaction.txid.iter().rev().copied().collect();
                error.context(FailedOn(const_hex::encode(txid)))
            })?;
            fuel.inc_by(used);
            let usage = &mut *self.usage.lock();
            usage.transactions += 1;
            usage.apply_fuel += used;
            usage.largest_share = usage.largest_share.max(used as f64 / allowed as f64);
        }
        Ok(instance.store.into_data().written)
    }

    pub fn query(
        &self,
        source: Arc<dyn Source>,
        context: &Context,
        request: &Request,
    ) -> Result<Response> {
        let Instance { mut store, exports } =
            Instance::new(&self.linked, Some(source), Budget::for_request())?;
        let response = exports.call_query(&mut store, context, request);
        let used = store.data().budget.fuel - store.get_fuel()?;
        METRICS.fuel.with_label_values(&["query"]).inc_by(used);
        let response = response?;
        limits::check_reply(&response)?;
        Ok(response)
    }

    pub fn announce(
        &self,
        source: Arc<dyn Source>,
        context: &Context,
        transaction: &Transaction,
    ) -> Result<Vec<Announcement>> {
        if !self.prefixes.match_transaction(&transaction.raw) {
            return Ok(Vec::new());
        }
        let Instance { mut store, exports } =
            Instance::new(&self.linked, Some(source), Budget::for_announcement())?;
        let events = exports.call_announce(&mut store, context, transaction)?;
        limits::check_events(&events, transaction.raw.len())?;
        Ok(events.into_iter().map(Announcement::from).collect())
    }

    pub fn subscribe(
        &self,
        source: Arc<dyn Source>,
        context: &Context,
        request: &Request,
    ) -> Result<Result<Filter, Response>> {
        let Instance { mut store, exports } =
            Instance::new(&self.linked, Some(source), Budget::for_request())?;
        let outcome = exports.call_subscribe(&mut store, context, request)?;
        outcome
            .as_ref()
            .map_or_else(limits::check_reply, limits::check_subscription)?;
        Ok(outcome.map(Filter::from))
    }

    /// The plugin's JSON for a raw transaction, or its reason for having none.
    pub fn decode(&self, network: Network, raw: &Vec<u8>) -> Result<Result<String, String>> {
        let Instance { mut store, exports } =
            Instance::new(&self.linked, None, Budget::for_transaction(raw.len()))?;
        Ok(exports.call_decode(&mut store, network, raw)?)
    }
}

struct Instance {
    store: Store<Imports>,
    exports: contract::Plugin,
}

impl Instance {
    fn new(
        linked: &contract::PluginPre<Imports>,
        source: Option<Arc<dyn Source>>,
        budget: Budget,
    ) -> Result<Self> {
        let fuel = budget.fuel;
        let mut store = Store::new(linked.engine(), Imports::new(source, budget));
        store.limiter(|imports| imports);
        store.set_hostcall_fuel(limits::MEMORY_BYTES);
        store.set_fuel(fuel)?;
        let exports = linked.instantiate(&mut store)?;
        Ok(Self { store, exports })
    }

    /// Returns the fuel that it used, and the fuel that it had.
    fn apply(&mut self, network: Network, transaction: &Transaction) -> Result<(u64, u64)> {
        let budget = Budget::for_transaction(transaction.raw.len());
        let allowed = budget.fuel;
        self.store.set_fuel(allowed)?;
        self.store.data_mut().budget = budget;
        let writes = (self.exports).call_apply(&mut self.store, network, transaction)?;

        let imports = self.store.data_mut();
        for write in writes {
            let value_bytes = write.value.as_ref().map_or(0, Vec::len);
            ensure!(
                write.key.len() <= limits::KEY_BYTES && value_bytes <= limits::VALUE_BYTES,
                "it wrote a key of {} bytes with a value of {value_bytes}; the limits are {} and {}",
                write.key.len(),
                limits::KEY_BYTES,
                limits::VALUE_BYTES
            );
            imports.budget.charge(write.key.len() + value_bytes)?;
            imports.written.insert(&write.key, write.value.as_deref());
        }
        Ok((allowed - self.store.get_fuel()?, allowed))
    }
}
