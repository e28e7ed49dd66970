//! Which plugins the folder holds, and the generation of each. The registry is written at once, so
//! a crash leaves the whole old one or the whole new one.

use std::sync::Arc;

use anyhow::{Context, Result};
use borsh::{BorshDeserialize, BorshSerialize};
use rocksdb::WriteBatch;

use crate::database::families::FEATURES;
use crate::database::{Database, decode};

const REGISTRY_KEY: &[u8] = b"roster";
const PLUGIN_PREFIX: &str = "plugin-";

#[derive(Clone, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct RegistryEntry {
    pub plugin_sha256: String,
    /// Whether the plugin came with the binary, so that a newer binary replaces it.
    pub built_in: bool,
    /// Two plugins that promise the same writes share one.
    pub generation: u32,
    /// Those that are on, in order.
    #[borsh(skip)]
    pub features: Vec<String>,
}

impl RegistryEntry {
    /// Whether both name one file with the same features.
    pub fn is_same(&self, other: &Self) -> bool {
        (&self.plugin_sha256, &self.features) == (&other.plugin_sha256, &other.features)
    }
}

#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub struct PluginRegistry {
    pub active: RegistryEntry,
    /// What a rollback returns to.
    pub previous: Option<RegistryEntry>,
    /// A swap that is under way.
    pub candidate: Option<RegistryEntry>,
    /// The features that the settings last asked for and got. `None` while they wait for others.
    #[borsh(skip)]
    pub setting: Option<Vec<String>>,
}

/// The fields that the registry's own record has no room for: its `setting`, and its entries'.
type StoredFeatures = (Option<Vec<String>>, Vec<Vec<String>>);

impl PluginRegistry {
    fn entries(&self) -> impl Iterator<Item = &RegistryEntry> {
        [&self.active]
            .into_iter()
            .chain(&self.previous)
            .chain(&self.candidate)
    }
}

#[derive(Clone)]
pub struct Plugins(pub(crate) Arc<Database>);

impl Plugins {
    pub fn registry(&self) -> Result<Option<PluginRegistry>> {
        // One snapshot, since commands read while the indexer writes.
        let snapshot = self.0.db.snapshot();
        let Some(record) = snapshot.get(REGISTRY_KEY)? else {
            return Ok(None);
        };
        let mut registry: PluginRegistry = decode(&record)?;
        let stored = snapshot.get_cf(&self.0.family(FEATURES)?, REGISTRY_KEY)?;
        let none = (Some(Vec::new()), Vec::new());
        let (setting, features): StoredFeatures = stored.as_deref().map_or(Ok(none), decode)?;
        registry.setting = setting;
        let others = registry.previous.iter_mut().chain(&mut registry.candidate);
        for (entry, features) in [&mut registry.active]
            .into_iter()
            .chain(others)
            .zip(features)
        {
            entry.features = features;
        }
        Ok(Some(registry))
    }

    /// To be called before a registry names it.
    pub fn save_wasm(&self, sha256: &str, wasm: &[u8]) -> Result<()> {
        self.0.put(plugin_key(sha256), wasm)
    }

    pub fn wasm(&self, entry: &RegistryEntry) -> Result<Vec<u8>> {
        let wasm = self.0.db.get(plugin_key(&entry.plugin_sha256))?;
        wasm.with_context(|| format!("the database lacks plugin {}", entry.plugin_sha256))
    }

    /// Stores `registry`, and drops every plugin and generation that it does not name.
    pub fn save_registry(&self, registry: &PluginRegistry) -> Result<()> {
        let mut batch = WriteBatch::default();
        for entry in self.registry()?.iter().flat_map(PluginRegistry::entries) {
            if registry
                .entries()
                .all(|kept| kept.plugin_sha256 != entry.plugin_sha256)
            {
                batch.delete(plugin_key(&entry.plugin_sha256));
            }
        }
        batch.put(REGISTRY_KEY, borsh::to_vec(registry)?);
        let features = registry.entries().map(|it| it.features.clone());
        let stored: StoredFeatures = (registry.setting.clone(), features.collect());
        batch.put_cf(
            &self.0.family(FEATURES)?,
            REGISTRY_KEY,
            borsh::to_vec(&stored)?,
        );
        self.0.write(batch)?;
        // Dropping a family is durable at once, so the switch must be too.
        self.0.db.flush_wal(true)?;
        (self.0.generation_ids()?)
            .filter(|&id| registry.entries().all(|entry| entry.generation != id))
            .try_for_each(|id| self.0.drop_generation(id))
    }
}

fn plugin_key(sha256: &str) -> String {
    format!("{PLUGIN_PREFIX}{sha256}")
}
