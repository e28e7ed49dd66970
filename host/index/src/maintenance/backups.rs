//! Automatic backups.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use memo_health::Outage;
use memo_store::Store;
use tracing::info;

const RETRY_INTERVAL: Duration = Duration::from_secs(60);

pub struct Schedule {
    /// Holds a backup per height.
    folder: PathBuf,
    /// Blocks between backups, and 0 for none.
    epoch: u32,
    /// 0 keeps all.
    kept: usize,
    newest: Option<u32>,
    not_before: Instant,
    pub health: Arc<Outage>,
}

impl Schedule {
    pub fn new(folder: PathBuf, epoch: u32, kept: usize) -> Self {
        let mut schedule = Self {
            folder,
            epoch,
            kept,
            newest: None,
            not_before: Instant::now(),
            health: Arc::default(),
        };
        schedule.newest = schedule.heights().unwrap_or_default().pop();
        schedule
    }

    pub(super) fn back_up_if_due(
        &mut self,
        store: &Store,
        (start_height, height): (Option<u32>, u32),
    ) {
        let since = self.newest.or(start_height).unwrap_or(0);
        let is_due = height.checked_div(self.epoch) > since.checked_div(self.epoch);
        if !is_due || Instant::now() < self.not_before {
            return;
        }
        match self.back_up(store, height) {
            Ok(()) => {
                self.health.recovered("backups have resumed");
                self.newest = Some(height);
            }
            Err(error) => {
                self.health.failed(format!("{error:#}"));
                self.not_before = Instant::now() + RETRY_INTERVAL;
            }
        }
    }

    fn back_up(&self, store: &Store, height: u32) -> Result<()> {
        fs::create_dir_all(&self.folder)
            .with_context(|| format!("cannot back up to {}", self.folder.display()))?;
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            if path
                .extension()
                .is_some_and(|extension| extension == "partial")
            {
                fs::remove_dir_all(path)?;
            }
        }
        let destination = self.folder.join(height.to_string());
        store.backups.make(&destination)?;
        info!("backed up to {}", destination.display());

        let heights = self.heights()?;
        for old in heights
            .iter()
            .rev()
            .skip(self.kept)
            .filter(|_| self.kept > 0)
        {
            // Renamed first, so that a crash leaves no half of a backup under its name.
            let renamed = self.folder.join(format!(".{old}.partial"));
            fs::rename(self.folder.join(old.to_string()), &renamed)?;
            fs::remove_dir_all(renamed)?;
        }
        Ok(())
    }

    /// Ascending.
    fn heights(&self) -> Result<Vec<u32>> {
        let names = fs::read_dir(&self.folder)?
            .flatten()
            .map(|entry| entry.file_name());
        let mut heights: Vec<_> = names
            .filter_map(|name| name.to_str()?.parse().ok())
            .collect();
        heights.sort_unstable();
        Ok(heights)
    }
}
