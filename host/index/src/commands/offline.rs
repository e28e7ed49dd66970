//! Commands on a data folder that no host has open.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use memo_sandbox::{BuiltIn, Sandbox};
use memo_store::{DataFolder, PluginRegistry, RegistryEntry, Store};

use super::{OpenFolder, ReadCommand, SendMessage, progress};
use crate::generations::{ConfirmedState, identity, startup};
use crate::view::View;

pub fn execute_offline(
    path: &Path,
    built_in: BuiltIn,
    reading: ReadCommand,
    send: SendMessage,
) -> Result<()> {
    let folder = DataFolder::claim_existing(path)?;
    let open = OpenFolder {
        store: Store::open(&folder.database())?,
        sandbox: Sandbox::new(built_in, &folder.compiled_plugins())?,
        scratch: folder.scratch(),
    };
    let outcome = open.read(reading, |send| view_at_tip(&open, send), send);
    outcome.and(open.store.close())
}

/// Indexes the rest of the archive, just as the host would at its next start.
fn view_at_tip(
    OpenFolder { store, sandbox, .. }: &OpenFolder,
    send: SendMessage,
) -> Result<Arc<View>> {
    let chain = store
        .archive
        .chain()?
        .context("the data folder holds no blocks yet")?;
    let (mut confirmed, registry) = startup::open_active(store, sandbox, None)?;
    if !confirmed.fits(&chain)? {
        let plugin = confirmed.plugin().clone();
        let generation = store.state.create_generation(identity(&plugin))?;
        let active = RegistryEntry {
            generation: generation.id,
            ..registry.active.clone()
        };
        store
            .plugins
            .save_registry(&PluginRegistry { active, ..registry })?;
        confirmed = ConfirmedState::open(store.clone(), plugin, generation)?;
    }
    confirmed.advance_to_tip(&chain, |height| send(progress("indexing", &chain, height)))?;
    Ok(Arc::new(confirmed.view(&chain)?))
}
