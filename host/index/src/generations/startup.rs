//! Opens the generation that serves, with the plugin that the folder has chosen.

use std::sync::Arc;

use anyhow::{Context, Result};
use memo_sandbox::{Plugin, Sandbox, sha256};
use memo_store::{PluginRegistry, RegistryEntry, Store};
use tracing::{info, warn};

use super::confirmed::{ConfirmedState, identity};

pub fn open_active(store: &Store, sandbox: &Sandbox) -> Result<(ConfirmedState, PluginRegistry)> {
    let stored = store.plugins.registry()?;
    let (plugin, generation) = match &stored {
        Some(PluginRegistry { active, .. }) => {
            let plugin = active_plugin(store, sandbox, active)?;
            let generation = store.state.generation(active.generation)?;
            let generation = generation.filter(|it| it.identity == identity(&plugin));
            if generation.is_none() {
                info!("the state is rebuilt from the archive");
            }
            (plugin, generation)
        }
        None => (sandbox.load_built_in()?, None),
    };
    let generation =
        generation.map_or_else(|| store.state.create_generation(identity(&plugin)), Ok)?;

    let (previous, candidate) = stored
        .as_ref()
        .map(|it| (it.previous.clone(), it.candidate.clone()))
        .unzip();
    let registry = PluginRegistry {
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

/// Stores the plugin, so that a registry may name it.
pub fn entry(store: &Store, plugin: &Plugin, generation: u32) -> Result<RegistryEntry> {
    store.plugins.save_wasm(&plugin.sha256, &plugin.wasm)?;
    Ok(RegistryEntry {
        plugin_sha256: plugin.sha256.clone(),
        built_in: plugin.is_built_in,
        generation,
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
    let swap = registry
        .candidate
        .as_ref()
        .filter(|it| it.plugin_sha256 != active.plugin_sha256);
    let wasm = match swap {
        Some(candidate) if !candidate.built_in => store.plugins.wasm(candidate)?,
        Some(_) => sandbox.built_in_wasm().into(),
        None if active.built_in => sandbox.built_in_wasm().into(),
        None => return Ok(None),
    };
    (sha256(&wasm) != active.plugin_sha256)
        .then(|| sandbox.load(&wasm))
        .transpose()
}

/// An older built-in plugin keeps serving while the newer one replays, if it can still run.
fn active_plugin(store: &Store, sandbox: &Sandbox, entry: &RegistryEntry) -> Result<Plugin> {
    match store
        .plugins
        .wasm(entry)
        .and_then(|wasm| sandbox.load(&wasm))
    {
        Err(error) if entry.built_in => {
            warn!("the stored plugin is replaced by the built-in one: {error:#}");
            sandbox.load_built_in()
        }
        loaded => loaded.context(
            "cannot run the plugin that this data folder was swapped to; run the earlier memo-host \
             and `memo-host plugin swap --built-in` before upgrading",
        ),
    }
}
