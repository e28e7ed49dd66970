//! Opens the generation that serves, with the plugin that the folder has chosen.

use std::sync::Arc;

use anyhow::{Context, Result};
use memo_sandbox::{Plugin, Sandbox, sha256};
use memo_store::{PluginRegistry, RegistryEntry, Store};
use tracing::{info, warn};

use super::confirmed::{ConfirmedState, identity};

/// A folder without blocks takes the features in `setting` at once.
pub fn open_active(
    store: &Store,
    sandbox: &Sandbox,
    setting: Option<&[String]>,
) -> Result<(ConfirmedState, PluginRegistry)> {
    let stored = store.plugins.registry()?;
    let mut plugin = match &stored {
        Some(registry) => active_plugin(store, sandbox, &registry.active)?,
        None => sandbox.load_built_in()?,
    };
    if let Some(setting) = setting
        && store.archive.chain()?.is_none_or(|it| it.tip().is_none())
    {
        plugin = with_setting(&plugin, setting)?;
    }
    let mut generation = None;
    if let Some(PluginRegistry { active, .. }) = &stored {
        generation = store.state.generation(active.generation)?;
        generation = generation.filter(|it| it.identity == identity(&plugin));
        if generation.is_none() {
            info!("the state is rebuilt from the archive");
        }
    }
    let generation =
        generation.map_or_else(|| store.state.create_generation(identity(&plugin)), Ok)?;

    let (previous, candidate) = stored
        .as_ref()
        .map(|it| (it.previous.clone(), it.candidate.clone()))
        .unzip();
    let registry = PluginRegistry {
        setting: stored.as_ref().and_then(|it| it.setting.clone()),
        active: RegistryEntry {
            built_in: stored.is_none_or(|stored| stored.active.built_in),
            ..entry(store, &plugin, generation.id)?
        },
        previous: previous.flatten(),
        candidate: candidate.flatten(),
    };
    store.plugins.save_registry(&registry)?;
    Ok((
        ConfirmedState::open(store.clone(), Arc::new(plugin), generation)?,
        registry,
    ))
}

pub fn with_setting(plugin: &Plugin, setting: &[String]) -> Result<Plugin> {
    (plugin.with_features(setting)).context("PLUGIN_FEATURES cannot be met")
}

pub fn load(store: &Store, sandbox: &Sandbox, entry: &RegistryEntry) -> Result<Plugin> {
    sandbox
        .load(&store.plugins.wasm(entry)?)?
        .with_offered(&entry.features)
}

/// Stores the plugin, so that a registry may name it.
pub fn entry(store: &Store, plugin: &Plugin, generation: u32) -> Result<RegistryEntry> {
    store.plugins.save_wasm(&plugin.sha256, &plugin.wasm)?;
    Ok(RegistryEntry {
        plugin_sha256: plugin.sha256.clone(),
        built_in: plugin.is_built_in,
        generation,
        features: plugin.features().into(),
    })
}

/// What should replace the active plugin: an interrupted swap's, or a newer built-in one.
pub fn successor(
    store: &Store,
    sandbox: &Sandbox,
    registry: &PluginRegistry,
) -> Result<Option<Plugin>> {
    let active = &registry.active;
    // A rebuild's candidate has the active plugin.
    let swap = registry.candidate.as_ref().filter(|it| !it.is_same(active));
    let wasm = match swap {
        Some(candidate) if !candidate.built_in => store.plugins.wasm(candidate)?,
        Some(_) => sandbox.built_in_wasm().into(),
        None if active.built_in => sandbox.built_in_wasm().into(),
        None => return Ok(None),
    };
    let features = &swap.unwrap_or(active).features;
    (sha256(&wasm) != active.plugin_sha256 || *features != active.features)
        .then(|| sandbox.load(&wasm)?.with_offered(features))
        .transpose()
}

/// An older built-in plugin keeps serving while the newer one replays, if it can still run.
fn active_plugin(store: &Store, sandbox: &Sandbox, entry: &RegistryEntry) -> Result<Plugin> {
    match load(store, sandbox, entry) {
        Err(error) if entry.built_in => {
            warn!("the stored plugin is replaced by the built-in one: {error:#}");
            sandbox.load_built_in()?.with_offered(&entry.features)
        }
        loaded => loaded.context(
            "cannot run the plugin that this data folder was swapped to; run the earlier memo-host \
             and `memo-host plugin swap --built-in` before upgrading",
        ),
    }
}
