//! Has the archive scanned for the prefixes that a plugin's features add, ahead of its replay.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use memo_health::Shutdown;
use memo_primitives::{Origin, Prefixes};
use memo_store::Archive;
use tracing::info;

const LOOK_INTERVAL: Duration = Duration::from_millis(50);

/// What a swap needs of the follower.
pub trait Rescanner: Send + Sync {
    fn start_rescan(&self, archive: &Archive, origin: Origin) -> Result<()>;

    /// Not for one that lowers the start height, since another thread writes part of that.
    fn abandon_rescan(&self);

    fn rescan_failure(&self) -> Option<String>;
}

/// Returns once the archive holds what `wanted` keeps, or on `cancelled`. `progress` is told the
/// height that is next.
pub fn widen(
    (archive, rescanner): (&Archive, &dyn Rescanner),
    wanted: &Prefixes,
    cancelled: &Shutdown,
    progress: impl Fn(u32),
) -> Result<()> {
    let mut has_started = false;
    loop {
        // In this order, a rescan that has just ended shows in the chain.
        let rescan = archive.rescan()?;
        let chain = archive.chain()?.context("nothing is archived")?;
        let origin = chain.origin();
        match rescan {
            _ if origin.prefixes.cover(wanted) => return Ok(()),
            Some(rescan) => progress(rescan.next_height()),
            None if has_started => {
                bail!(
                    rescanner
                        .rescan_failure()
                        .unwrap_or("the rescan was given up".into())
                )
            }
            None => {
                ensure!(
                    chain.tip().is_some(),
                    "no block is archived yet: set PLUGIN_FEATURES, and start the host again"
                );
                let prefixes = origin.prefixes.with(wanted);
                info!(
                    "scanning from height {} for {prefixes}",
                    origin.start_height
                );
                rescanner.start_rescan(
                    archive,
                    Origin {
                        prefixes,
                        ..origin.clone()
                    },
                )?;
                has_started = true;
            }
        }
        if !cancelled.sleep(LOOK_INTERVAL) {
            return Ok(());
        }
    }
}
