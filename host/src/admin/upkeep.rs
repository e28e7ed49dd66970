//! What is done only at the node's tip, so that catching up never waits for it.

use std::time::Duration;

use tracing::{debug, info};

use super::Schedule;
use crate::shutdown::Shutdown;
use crate::status::{Health, Status};
use crate::store::Database;

const WATCH_INTERVAL: Duration = Duration::from_millis(200);

/// Returns on shutdown.
pub fn keep_up(mut backups: Schedule, database: &Database, status: &Status, shutdown: &Shutdown) {
    let mut looked_at = None;
    while shutdown.sleep(WATCH_INTERVAL) {
        let report = status.report();
        let (Health::Ok, Some(height)) = (report.status, report.height) else {
            continue;
        };
        // First, or a backup's hard links would keep the tables that it replaces.
        if let Ok(Some(roster)) = database.roster()
            && let now = (roster.active.generation, height)
            && looked_at.replace(now) != Some(now)
        {
            match database.compact_if_scattered(roster.active.generation) {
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
