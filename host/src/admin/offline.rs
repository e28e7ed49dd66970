//! Commands on a data folder that no host has open.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::{Reading, Store, Tell, progress};
use crate::index::{Confirmed, View, startup};
use crate::sandbox::engine;
use crate::store::{DataFolder, Database, Roster, Seat};

pub fn execute(path: &Path, reading: Reading, tell: Tell) -> Result<()> {
    let folder = DataFolder::claim_existing(path)?;
    let store = Store {
        database: Database::open(&folder.database())?,
        engine: engine::optimising(&folder.compiled_plugins())?,
        scratch: folder.scratch(),
    };
    let outcome = store.read(reading, |tell| view_at_tip(&store, tell), tell);
    outcome.and(store.database.close())
}

/// Does what the host would have done next, so it leaves nothing that a start would not.
fn view_at_tip(
    Store {
        database, engine, ..
    }: &Store,
    tell: Tell,
) -> Result<Arc<View>> {
    let chain = database
        .chain()?
        .context("the data folder holds no blocks yet")?;
    let (mut confirmed, roster) = startup::open_active(database, engine)?;
    if !confirmed.fits(&chain)? {
        let plugin = confirmed.plugin().clone();
        let generation = database.create_generation(plugin.identity())?;
        let active = Seat {
            generation: generation.id,
            ..roster.active.clone()
        };
        database.save_roster(&Roster { active, ..roster })?;
        confirmed = Confirmed::open(database.clone(), plugin, generation)?;
    }
    confirmed.advance_to_tip(&chain, |height| tell(progress("indexing", &chain, height)))?;
    Ok(Arc::new(confirmed.view(&chain)?))
}
