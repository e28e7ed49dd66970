//! What is done only at the node's tip, so that catching up never waits for it.

use std::time::Duration;

use anyhow::Result;
use tracing::{debug, info};

use super::Schedule;
use crate::shutdown::Shutdown;
use crate::status::{Health, Status};
use crate::store::Database;

const WATCH_INTERVAL: Duration = Duration::from_millis(200);

/// Returns on shutdown.
pub fn keep_up(mut backups: Schedule, database: &Database, status: &Status, shutdown: &Shutdown) {
    let (mut looked_at, mut settled) = (None, None);
    while shutdown.sleep(WATCH_INTERVAL) {
        let report = status.report();
        let (Health::Ok, Some(height)) = (report.status, report.height) else {
            continue;
        };
        // First, or a backup's hard links would keep the tables that it replaces.
        if let Ok(Some(roster)) = database.roster()
            && let generation = roster.active.generation
            && looked_at.replace((generation, height)) != Some((generation, height))
        {
            match compact(database, generation, &mut settled) {
                _ if shutdown.is_requested() => return,
                Ok(true) => info!("the state is compacted"),
                Ok(false) => {}
                // It costs only speed, and indexing reports a full disk.
                Err(error) => debug!("cannot compact the state: {error:#}"),
            }
        }
        backups.back_up_if_due(database, status, (report.start_height, height));
    }
}

/// `settled` is the generation that has the options for the tip.
fn compact(database: &Database, generation: u32, settled: &mut Option<u32>) -> Result<bool> {
    Database::put_readers_before_compaction()?;
    let compacted = database.compact_if_scattered(generation)?;
    // Afterwards, or RocksDB would begin to merge the same runs by itself.
    if *settled != Some(generation) {
        database.keep_runs_few(generation)?;
        *settled = Some(generation);
    }
    Ok(compacted)
}
