//! Compaction and automatic backups. They run only at the source's tip, so that catching up never
//! waits for them.

mod backups;

use std::time::Duration;

use memo_health::Shutdown;
use memo_store::{Compactor, Store};
use tracing::{debug, info};

pub use self::backups::Schedule;
use crate::status::{Health, Monitor};

const WATCH_INTERVAL: Duration = Duration::from_millis(200);

/// Returns on shutdown.
pub fn run(mut backups: Schedule, store: &Store, monitor: &Monitor, shutdown: &Shutdown) {
    let (mut looked_at, mut compactor) = (None, Compactor::new(store.state.clone()));
    while shutdown.sleep(WATCH_INTERVAL) {
        let report = monitor.report();
        let (Health::Ok, Some(height)) = (report.status, report.height) else {
            continue;
        };
        // Before the backup, whose hard links would keep the replaced tables on disk.
        if let Ok(Some(registry)) = store.plugins.registry()
            && let generation = registry.active.generation
            && looked_at.replace((generation, height)) != Some((generation, height))
        {
            match compactor.compact(generation) {
                _ if shutdown.is_requested() => return,
                Ok(true) => info!("the state is compacted"),
                Ok(false) => {}
                // A failed compaction only slows reads, and the indexer reports a full disk.
                Err(error) => debug!("cannot compact the state: {error:#}"),
            }
        }
        backups.back_up_if_due(store, (report.start_height, height));
    }
}
