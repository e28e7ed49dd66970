//! Opens the generation that serves, with the plugin that the folder has chosen.

use std::sync::Arc;

use anyhow::{Context, Result};
use tracing::{info, warn};
use wasmtime::Engine;

use super::Confirmed;
use crate::sandbox::{self, DEFAULT_PLUGIN, Plugin};
use crate::store::{Database, Roster, Seat};

pub fn open_active(database: &Arc<Database>, engine: &Engine) -> Result<(Confirmed, Roster)> {
    let stored = database.roster()?;
    let (plugin, generation) = match &stored {
        Some(Roster { active, .. }) => {
            let plugin = active_plugin(database, engine, active)?;
            let generation = database.generation(active.generation)?;
            let generation = generation.filter(|it| it.identity == plugin.identity());
            if generation.is_none() {
                info!("the state is rebuilt from the archive");
            }
            (plugin, generation)
        }
        None => (Plugin::load(engine, DEFAULT_PLUGIN)?, None),
    };
    let generation =
        generation.map_or_else(|| database.create_generation(plugin.identity()), Ok)?;

    let (previous, candidate) = stored
        .as_ref()
        .map(|it| (it.previous.clone(), it.candidate.clone()))
        .unzip();
    let roster = Roster {
        active: Seat {
            built_in: stored.is_none_or(|stored| stored.active.built_in),
            ..seat(database, &plugin, generation.id)?
        },
        previous: previous.flatten(),
        candidate: candidate.flatten(),
    };
    database.save_roster(&roster)?;
    Ok((
        Confirmed::open(database.clone(), Arc::new(plugin), generation)?,
        roster,
    ))
}

/// Stores the plugin, so that a roster may name it.
pub fn seat(database: &Database, plugin: &Plugin, generation: u32) -> Result<Seat> {
    database.store_plugin(&plugin.sha256, &plugin.wasm)?;
    Ok(Seat {
        plugin_sha256: plugin.sha256.clone(),
        built_in: plugin.is_built_in(),
        generation,
    })
}

/// What should replace the active plugin: an interrupted swap's, or a newer built-in one.
pub fn successor(database: &Database, engine: &Engine, roster: &Roster) -> Result<Option<Plugin>> {
    let active = &roster.active;
    // A rebuild's candidate has the active plugin.
    let swap = roster
        .candidate
        .as_ref()
        .filter(|it| it.plugin_sha256 != active.plugin_sha256);
    let wasm = match swap {
        Some(candidate) if !candidate.built_in => database.plugin(candidate)?,
        Some(_) => DEFAULT_PLUGIN.into(),
        None if active.built_in => DEFAULT_PLUGIN.into(),
        None => return Ok(None),
    };
    (sandbox::sha256(&wasm) != active.plugin_sha256)
        .then(|| Plugin::load(engine, &wasm))
        .transpose()
}

/// An older built-in plugin keeps serving while the newer one replays, if it can still run.
fn active_plugin(database: &Database, engine: &Engine, seat: &Seat) -> Result<Plugin> {
    match database
        .plugin(seat)
        .and_then(|wasm| Plugin::load(engine, &wasm))
    {
        Err(error) if seat.built_in => {
            warn!("the stored plugin is replaced by the built-in one: {error:#}");
            Plugin::load(engine, DEFAULT_PLUGIN)
        }
        loaded => loaded.context(
            "cannot run the plugin that this data folder was swapped to; run the earlier memo-host \
             and `memo-host plugin swap --built-in` before upgrading",
        ),
    }
}
