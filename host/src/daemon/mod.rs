//! `memo-host run`: builds the parts, joins them, and runs them under one supervisor.

mod keys;
mod progress;
pub mod sources;
mod startup;
mod supervisor;

use std::net::SocketAddr;

use anyhow::Result;
use indicatif::MultiProgress;
use memo_index::Index;
use memo_sandbox::Sandbox;
use memo_serve::{admin, http};

use self::supervisor::Supervisor;
use crate::built_in::BUILT_IN;
use crate::settings::Settings;

pub fn run(settings: &Settings, bars: &MultiProgress) -> Result<()> {
    let folder = startup::claim_folder(settings)?;
    let port = startup::listen(SocketAddr::new(settings.bind, settings.port))?;
    let store = startup::open_store(&folder, settings)?;
    let mut supervisor = Supervisor::new(store.clone())?;
    let shutdown = supervisor.shutdown();

    let (source, coins) = sources::build(settings, (&folder, &store), &shutdown)?;
    let sandbox = Sandbox::new(BUILT_IN, &folder.compiled_plugins())?;
    let (index, workers) = Index::open(
        (&folder, store),
        sandbox,
        (source, coins.clone()),
        settings.for_index(),
        shutdown.clone(),
    )?;
    let socket = admin::listen(folder.path())?;
    startup::announce(port.local_addr()?, &folder);

    // In the order in which a transaction passes them.
    supervisor.spawn("listener", workers.listener)?;
    supervisor.spawn("follower", workers.follower)?;
    supervisor.spawn("mempool", workers.tracker)?;
    supervisor.spawn_awaited("indexer", workers.indexer, {
        let index = index.clone();
        move || index.stop()
    })?;
    supervisor.spawn("events", workers.events)?;

    supervisor.spawn("backfill", workers.backfill)?;
    supervisor.spawn("maintenance", workers.maintenance)?;
    supervisor.spawn("priority", workers.priority)?;
    if let Some(coins) = coins {
        supervisor.spawn("coins", move || {
            coins.run();
            Ok(())
        })?;
    }
    supervisor.spawn("allocator", {
        let shutdown = shutdown.clone();
        move || {
            crate::allocator::return_freed_memory(&shutdown);
            Ok(())
        }
    })?;
    supervisor.spawn("admin", {
        let index = index.clone();
        move || admin::serve(&socket, &index)
    })?;
    supervisor.spawn("progress", {
        let (index, bars) = (index.clone(), bars.clone());
        move || progress::show(&index, &bars, &shutdown)
    })?;

    let outcome = supervisor.run(http::serve(port, index, settings.max_subscribers as usize));
    let _ = bars.clear();
    outcome
}
