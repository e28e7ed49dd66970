//! An open database, as its parts.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::archive::Archive;
use crate::backups::Backups;
use crate::database::{Database, damage};
use crate::hidden::Hidden;
use crate::plugins::Plugins;
use crate::state::State;
use crate::watch::StorageWatch;

/// Its clones share one database.
#[derive(Clone)]
pub struct Store {
    pub archive: Archive,
    pub state: State,
    pub plugins: Plugins,
    pub backups: Backups,
    pub hidden: Hidden,
    database: Arc<Database>,
}

/// In bytes.
pub struct DiskUse {
    pub used: u64,
    pub free: u64,
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        let database = Database::open(path)?;
        Ok(Self {
            archive: Archive::new(database.clone()),
            state: State::open(database.clone())?,
            plugins: Plugins(database.clone()),
            backups: Backups(database.clone()),
            hidden: Hidden(database.clone()),
            database,
        })
    }

    /// Why the database is of no further use to this process.
    pub fn failure(&self) -> Option<&str> {
        self.database.damage.failure()
    }

    pub fn watch(&self) -> StorageWatch {
        StorageWatch::new(self.database.clone())
    }

    pub fn disk_use(&self) -> Result<DiskUse> {
        let files = fs::read_dir(self.database.db.path())?.flatten();
        let system = rustix::fs::statvfs(self.database.db.path())?;
        Ok(DiskUse {
            used: files
                .filter_map(|file| Some(file.metadata().ok()?.len()))
                .sum(),
            free: system.f_bavail * system.f_frsize,
        })
    }

    /// Makes all writes durable and stops RocksDB's threads, ahead of exit.
    pub fn close(&self) -> Result<()> {
        let synced = self.database.db.flush_wal(true);
        self.database.db.cancel_all_background_work(true);
        (synced.map_err(|error| damage::explain(error, self.database.db.path())))
            .context("cannot flush the database")
    }
}
