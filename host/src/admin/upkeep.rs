//! What is done only at the node's tip, so that catching up never waits for it.

use std::time::Duration;

use tracing::{debug, info};

use super::Schedule;
use crate::shutdown::Shutdown;
use crate::status::{Health, Status};
use crate::store::{Compactor, Database};

const WATCH_INTERVAL: Duration = Duration::from_millis(200);

/// Returns on shutdown.
pub fn keep_up(mut backups: Schedule, database: &Database, status: &Status, shutdown: &Shutdown) {
    let (mut looked_at, mut compactor) = (None, Compactor::default());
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
            match compactor.compact(database, generation) {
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
