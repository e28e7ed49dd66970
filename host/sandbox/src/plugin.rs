//! A loaded plugin, and its exports. Each call gets a fresh instance.

use std::any::Any;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use itertools::Itertools;
use memo_health::METRICS;
use memo_primitives::{Origin, Prefixes};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use wasmtime::Store;
use wasmtime::component::{Component, HasSelf, Linker};

use crate::contract::types::{Context, Manifest, Network, Request, Response, Transaction};
use crate::imports::{Access, Imports};
use crate::limits::{self, Budget};
use crate::state::{StateReader, StateWriter};
use crate::tags::{Event, Filter};
use crate::{contract, validate};

/// The kind of key in which a plugin records what it would not index.
pub const REJECTION_KIND: &str = "rejection";

/// The kind of key under which a plugin reads the operator's block list.
const BLOCK_LIST_KIND: &str = "block list";

pub struct Plugin {
    linked: contract::PluginPre<Imports>,
    pub manifest: Manifest,
    pub prefixes: Prefixes,
    pub sha256: String,
    pub wasm: Box<[u8]>,
    /// Whether it is the one that came with this binary.
    pub is_built_in: bool,
    block_list_prefix: Option<Vec<u8>>,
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
pub struct PluginFailure(String);

pub fn sha256(wasm: &[u8]) -> String {
    const_hex::encode(Sha256::digest(wasm))
}

/// Some of wasmtime's messages run over many lines.
pub fn one_line(what: &str, error: wasmtime::Error) -> anyhow::Error {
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
    pub(crate) fn new(component: &Component, wasm: &[u8], is_built_in: bool) -> Result<Self> {
        let engine = component.engine();
        validate::check_imports(engine, component)?;
        let mut linker = Linker::new(engine);
        contract::Plugin::add_to_linker::<_, HasSelf<_>>(&mut linker, |imports| imports)?;
        let linked = (linker
            .instantiate_pre(component)
            .and_then(contract::PluginPre::new))
        .map_err(|error| one_line("it does not fit the contract", error))?;

        let manifest = Instance::new(&linked, Access::Nothing, Budget::for_transaction(0))
            .and_then(|mut it| Ok(it.exports.call_describe(&mut it.store)?))
            .context("it failed to describe itself")?;
        validate::check_manifest(&manifest)?;
        Ok(Self {
            linked,
            prefixes: Prefixes(manifest.prefixes.clone()),
            block_list_prefix: (manifest
                .key_kinds
                .iter()
                .find(|kind| kind.name == BLOCK_LIST_KIND))
            .map(|kind| kind.prefix.clone()),
            manifest,
            sha256: sha256(wasm),
            wasm: wasm.into(),
            is_built_in,
            usage: Mutex::default(),
        })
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

    pub fn rejection_prefixes(&self) -> impl Iterator<Item = &[u8]> {
        let kinds = self.manifest.key_kinds.iter();
        (kinds.filter(|kind| kind.name == REJECTION_KIND)).map(|kind| &*kind.prefix)
    }

    /// `None` for a plugin that takes no notice of the list.
    pub fn block_list_prefix(&self) -> Option<&[u8]> {
        self.block_list_prefix.as_deref()
    }

    /// Fails unless the archive was scanned for all that the plugin wants.
    pub fn check_prefixes(&self, archive: &Origin) -> Result<()> {
        ensure!(
            archive.prefixes.cover(&self.prefixes),
            "the plugin wants scripts that start {}, and the archive holds only {}: fetch them \
             with `memo-host rescan FILE`, then try again",
            self.prefixes.to_hex().join(", "),
            archive.prefixes.to_hex().join(", ")
        );
        Ok(())
    }

    pub fn report(&self) -> PluginReport {
        PluginReport {
            name: self.manifest.name.clone(),
            version: self.manifest.version.clone(),
            state_version: self.manifest.state_version,
            sha256: self.sha256.clone(),
        }
    }

    /// Returns `state` with the writes of `transactions`, made by one fresh instance.
    ///
    /// Callers pass one whole block, so even a plugin that remembers things
    /// between transactions gives the same writes on every host.
    pub fn apply<S: StateWriter>(
        &self,
        network: Network,
        state: S,
        transactions: impl IntoIterator<Item = Transaction>,
    ) -> Result<S> {
        let mut transactions = (transactions.into_iter())
            .filter(|transaction| self.prefixes.match_transaction(&transaction.raw))
            .peekable();
        if transactions.peek().is_none() {
            return Ok(state);
        }
        let fuel = METRICS.fuel.with_label_values(&["apply"]);
        let access = Access::Write(Box::new(state));
        let mut instance = Instance::new(&self.linked, access, Budget::for_transaction(0))?;
        for transaction in transactions {
            let (used, allowed) = instance.apply(network, &transaction).map_err(|error| {
                if instance.store.data().read_failed {
                    return error.context("cannot read the state");
                }
                let txid: Vec<u8> = transaction.txid.iter().rev().copied().collect();
                error.context(PluginFailure(const_hex::encode(txid)))
            })?;
            fuel.inc_by(used);
            let usage = &mut *self.usage.lock();
            usage.transactions += 1;
            usage.apply_fuel += used;
            usage.largest_share = usage.largest_share.max(used as f64 / allowed as f64);
        }
        let Access::Write(state) = instance.store.into_data().access else {
            unreachable!("an instance keeps its access");
        };
        Ok(*(state as Box<dyn Any>)
            .downcast()
            .expect("it is the state that was given"))
    }

    pub fn query(
        &self,
        state: Arc<dyn StateReader>,
        context: &Context,
        request: &Request,
    ) -> Result<Response> {
        let Instance { mut store, exports } =
            Instance::new(&self.linked, Access::Read(state), Budget::for_request())?;
        let response = exports.call_query(&mut store, context, request);
        let used = store.data().budget.fuel - store.get_fuel()?;
        METRICS.fuel.with_label_values(&["query"]).inc_by(used);
        let response = response?;
        limits::check_reply(&response)?;
        Ok(response)
    }

    pub fn announce(
        &self,
        state: Arc<dyn StateReader>,
        context: &Context,
        transaction: &Transaction,
    ) -> Result<Vec<Event>> {
        if !self.prefixes.match_transaction(&transaction.raw) {
            return Ok(Vec::new());
        }
        let Instance { mut store, exports } = Instance::new(
            &self.linked,
            Access::Read(state),
            Budget::for_announcement(),
        )?;
        let events = exports.call_announce(&mut store, context, transaction)?;
        limits::check_events(&events, transaction.raw.len())?;
        Ok(events.into_iter().map(Event::from).collect())
    }

    pub fn subscribe(
        &self,
        state: Arc<dyn StateReader>,
        context: &Context,
        request: &Request,
    ) -> Result<Result<Filter, Response>> {
        let Instance { mut store, exports } =
            Instance::new(&self.linked, Access::Read(state), Budget::for_request())?;
        let outcome = exports.call_subscribe(&mut store, context, request)?;
        outcome
            .as_ref()
            .map_or_else(limits::check_reply, limits::check_subscription)?;
        Ok(outcome.map(Filter::from))
    }

    /// The plugin's JSON for a raw transaction, or its reason for having none.
    pub fn decode(&self, network: Network, raw: &Vec<u8>) -> Result<Result<String, String>> {
        let Instance { mut store, exports } = Instance::new(
            &self.linked,
            Access::Nothing,
            Budget::for_transaction(raw.len()),
        )?;
        Ok(exports.call_decode(&mut store, network, raw)?)
    }
}

struct Instance {
    store: Store<Imports>,
    exports: contract::Plugin,
}

impl Instance {
    fn new(linked: &contract::PluginPre<Imports>, access: Access, budget: Budget) -> Result<Self> {
        let fuel = budget.fuel;
        let mut store = Store::new(
            linked.engine(),
            Imports {
                access,
                budget,
                read_failed: false,
            },
        );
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
            if let Access::Write(state) = &mut imports.access {
                state.write(&write.key, write.value.as_deref());
            }
        }
        Ok((allowed - self.store.get_fuel()?, allowed))
    }
}
