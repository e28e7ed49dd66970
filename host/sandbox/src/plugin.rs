//! A loaded plugin, and its exports. Each call gets a fresh instance.

use std::fmt;
use std::sync::Arc;

use anyhow::{Context as _, Result, bail, ensure};
use itertools::Itertools;
use memo_health::METRICS;
use memo_primitives::{Origin, Prefixes};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use wasmtime::component::{Component, HasSelf, Linker};

use crate::contract::types::{Context, Manifest, Network, Request, Response, Transaction};
use crate::imports::Access;
use crate::instance::{Instance, Linked};
use crate::limits::{self, Budget};
use crate::state::StateReader;
use crate::tags::{Event, Filter};
use crate::{contract, validate};

/// The kind of key in which a plugin records what it would not index.
pub const REJECTION_KIND: &str = "rejection";

/// The kind of key under which a plugin reads the operator's block list.
const BLOCK_LIST_KIND: &str = "block list";

pub struct Plugin {
    pub(crate) linked: Linked,
    /// The features that may be turned on.
    pub offered: Vec<String>,
    pub manifest: Manifest,
    pub prefixes: Prefixes,
    /// Its part of the GraphQL schema, if it has one.
    pub schema: Option<Arc<str>>,
    pub sha256: String,
    pub wasm: Arc<[u8]>,
    /// Whether it is the one that came with this binary.
    pub is_built_in: bool,
    /// Whether its handlers may be given several blocks at once.
    pub takes_runs: bool,
    block_list_prefix: Option<Vec<u8>>,
    pub(crate) usage: Mutex<Usage>,
}

/// Since the plugin was loaded.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub transactions: u64,
    /// This and the share are only of transactions that were applied singly.
    pub apply_fuel: u64,
    /// The most that one transaction has used of its own fuel, from 0 to 1.
    pub largest_share: f64,
}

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
    /// Those that are on.
    #[serde(default)]
    pub features: Vec<String>,
}

impl Plugin {
    pub(crate) fn new(component: &Component, wasm: &[u8], is_built_in: bool) -> Result<Self> {
        let engine = component.engine();
        validate::check_imports(engine, component)?;
        let mut linker = Linker::new(engine);
        contract::Plugin::add_to_linker::<_, HasSelf<_>>(&mut linker, |imports| imports)?;
        let component = (linker
            .instantiate_pre(component)
            .and_then(contract::PluginPre::new))
        .map_err(|error| one_line("it does not fit the contract", error))?;
        let features = Arc::default();
        Self::describe(
            Linked {
                component,
                features,
            },
            wasm.into(),
            is_built_in,
        )
    }

    /// The same file with just these features on.
    pub fn with_features(&self, features: &[String]) -> Result<Self> {
        if let Some(unknown) = features.iter().find(|it| !self.offered.contains(it)) {
            let Manifest { name, version, .. } = &self.manifest;
            let offered = match self.offered.is_empty() {
                true => "none".into(),
                false => self.offered.join(", "),
            };
            bail!("plugin {name} {version} has no feature {unknown:?}: it offers {offered}");
        }
        let linked = Linked {
            features: features.iter().cloned().sorted().dedup().collect(),
            ..self.linked.clone()
        };
        Self::describe(linked, self.wasm.clone(), self.is_built_in)
    }

    /// As [`Self::with_features`], but it passes over those that it does not offer.
    pub fn with_offered(self, features: &[String]) -> Result<Self> {
        let known = features.iter().filter(|it| self.offered.contains(it));
        match Vec::from_iter(known.cloned()) {
            known if known == self.features() => Ok(self),
            known => self.with_features(&known),
        }
    }

    fn describe(linked: Linked, wasm: Arc<[u8]>, is_built_in: bool) -> Result<Self> {
        let means = || (Access::Nothing, Budget::for_transaction(0));
        let ask = || -> Result<(Manifest, Vec<String>, _, String, bool)> {
            let (access, budget) = means();
            let Instance { mut store, exports } = linked.instantiate(access, budget)?;
            Ok((
                exports.call_describe(&mut store)?,
                linked.call_optional(contract::LIST_FEATURES, means(), ())?,
                linked.call_optional(contract::FOLLOWED_PREFIXES, means(), ())?,
                linked.call_optional(contract::SCHEMA, means(), ())?,
                linked.call_optional(contract::TAKES_RUNS, means(), ())?,
            ))
        };
        let (manifest, offered, followed, schema, takes_runs) =
            ask().context("it failed to describe itself")?;
        let kept = manifest.prefixes.clone();
        let prefixes = Prefixes { kept, followed };
        validate::check_manifest(&manifest)?;
        validate::check_features(&offered)?;
        validate::check_followed(&prefixes)?;
        Ok(Self {
            linked,
            offered,
            prefixes,
            schema: (!schema.is_empty()).then(|| schema.into()),
            block_list_prefix: (manifest
                .key_kinds
                .iter()
                .find(|kind| kind.name == BLOCK_LIST_KIND))
            .map(|kind| kind.prefix.clone()),
            manifest,
            sha256: sha256(&wasm),
            wasm,
            is_built_in,
            takes_runs,
            usage: Mutex::default(),
        })
    }

    /// Those that are on, in order.
    pub fn features(&self) -> &[String] {
        &self.linked.features
    }

    /// Whether both are one file with the same features.
    pub fn is_same(&self, other: &Self) -> bool {
        self.sha256 == other.sha256 && self.features() == other.features()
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
            self.prefixes,
            archive.prefixes
        );
        Ok(())
    }

    /// As [`Self::check_prefixes`], but not for those that its features add.
    pub fn check_own_prefixes(&self, archive: &Origin) -> Result<()> {
        self.with_features(&[])?.check_prefixes(archive)
    }

    pub fn report(&self) -> PluginReport {
        PluginReport {
            name: self.manifest.name.clone(),
            version: self.manifest.version.clone(),
            state_version: self.manifest.state_version,
            sha256: self.sha256.clone(),
            features: self.features().into(),
        }
    }

    pub fn query(
        &self,
        state: Arc<dyn StateReader>,
        context: &Context,
        request: &Request,
    ) -> Result<Response> {
        let Instance { mut store, exports } = self
            .linked
            .instantiate(Access::Read(state), Budget::for_request())?;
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
        let Instance { mut store, exports } = self
            .linked
            .instantiate(Access::Read(state), Budget::for_announcement())?;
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
        let Instance { mut store, exports } = self
            .linked
            .instantiate(Access::Read(state), Budget::for_request())?;
        let outcome = exports.call_subscribe(&mut store, context, request)?;
        outcome
            .as_ref()
            .map_or_else(limits::check_reply, limits::check_subscription)?;
        Ok(outcome.map(Filter::from))
    }

    /// The host's JSON about coins with what the plugin adds to it, if it adds anything.
    pub fn amend(
        &self,
        state: Arc<dyn StateReader>,
        (context, request): (&Context, &Request),
        body: &str,
    ) -> Result<Option<String>> {
        let means = (Access::Read(state), Budget::for_request());
        (self.linked).call_optional(contract::AMEND, means, (context, request, body))
    }

    /// The plugin's JSON for a raw transaction, or its reason for having none.
    pub fn decode(&self, network: Network, raw: &Vec<u8>) -> Result<Result<String, String>> {
        let Instance { mut store, exports } = self
            .linked
            .instantiate(Access::Nothing, Budget::for_transaction(raw.len()))?;
        Ok(exports.call_decode(&mut store, network, raw)?)
    }
}

/// As logs and commands name it.
impl fmt::Display for Plugin {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.report().fmt(out)
    }
}

impl fmt::Display for PluginReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.name, self.version)?;
        if !self.features.is_empty() {
            write!(out, " with {}", self.features.join(", "))?;
        }
        Ok(())
    }
}
