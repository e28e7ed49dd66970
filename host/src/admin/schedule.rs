//! Automatic backups. They are made only at the node's tip, so catching up never waits for one.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use tracing::info;

use crate::shutdown::Shutdown;
use crate::status::{Health, Status};
use crate::store::Database;

const WATCH_INTERVAL: Duration = Duration::from_millis(200);
const RETRY_INTERVAL: Duration = Duration::from_secs(60);

pub struct Schedule {
    /// Holds a backup per height.
    pub folder: PathBuf,
    /// Blocks between backups.
    pub epoch: u32,
    /// 0 keeps all.
    pub kept: usize,
}

impl Schedule {
    /// Returns on shutdown.
    pub fn run(&self, database: &Database, status: &Status, shutdown: &Shutdown) {
        let mut newest = self
            .heights()
            .ok()
            .and_then(|heights| heights.last().copied());
        let mut pause = WATCH_INTERVAL;
        while shutdown.sleep(std::mem::replace(&mut pause, WATCH_INTERVAL)) {
            let report = status.report();
            let (Health::Ok, Some(height)) = (report.status, report.height) else {
                continue;
            };
            let since = newest.or(report.start_height).unwrap_or(0);
            if height / self.epoch <= since / self.epoch {
                continue;
            }
            match self.back_up(database, height) {
                Ok(()) => {
                    status.backing_up.recovered("backups have resumed");
                    newest = Some(height);
                }
                Err(error) => {
                    status.backing_up.failed(format!("{error:#}"));
                    pause = RETRY_INTERVAL;
                }
            }
        }
    }

    fn back_up(&self, database: &Database, height: u32) -> Result<()> {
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
        database.back_up(&destination)?;
        info!("backed up to {}", destination.display());

        let heights = self.heights()?;
        for old in heights
            .iter()
            .rev()
            .skip(self.kept)
            .filter(|_| self.kept > 0)
        {
            // Renamed first, so that a crash leaves no half of a backup under its name.
            let doomed = self.folder.join(format!(".{old}.partial"));
            fs::rename(self.folder.join(old.to_string()), &doomed)?;
            fs::remove_dir_all(doomed)?;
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
