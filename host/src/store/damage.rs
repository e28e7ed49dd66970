//! What happens when the disk is full or its files are damaged. Damaged state
//! is rebuilt from the archive; a damaged archive needs a backup.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use rocksdb::{ErrorKind, ReadOptions, WriteBatch};
use tracing::warn;

use super::database::Database;
use super::state::generation_id;

/// RocksDB takes no more writes after it has met damage by itself.
#[derive(Debug, thiserror::Error)]
#[error("the database is damaged ({0}): start the host again, and it will rebuild what it can")]
pub struct Damaged(rocksdb::Error);

impl Database {
    pub(super) fn write(&self, batch: WriteBatch) -> Result<()> {
        self.db.write(batch).map_err(|error| {
            if error.kind() != ErrorKind::Corruption {
                return explain(error, self.db.path()).context("cannot write to the database");
            }
            self.suspect();
            Damaged(error).into()
        })
    }

    /// Passes on the outcome of a read of `generation`, and remembers damage.
    pub(super) fn vet<T>(&self, generation: u32, read: Result<T, rocksdb::Error>) -> Result<T> {
        if read
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::Corruption)
            && self.damaged.lock().insert(generation)
        {
            self.suspect();
        }
        Ok(read?)
    }

    pub fn is_damaged(&self, generation: u32) -> bool {
        self.damaged.lock().contains(&generation)
    }

    pub(super) fn forget_damage(&self, generation: u32) {
        let mut damaged = self.damaged.lock();
        if damaged.remove(&generation) && damaged.is_empty() {
            let _ = fs::remove_file(marker(self.db.path()));
        }
    }

    /// Makes the next start read every file.
    fn suspect(&self) {
        // Without the marker, the damage is only met again.
        let _ = fs::write(marker(self.db.path()), "");
    }
}

pub(super) fn is_suspected(path: &Path) -> bool {
    marker(path).exists()
}

/// Reads everything, and drops each generation that cannot be read.
pub(super) fn repair(path: &Path) -> Result<()> {
    warn!("checking the whole database for damage");
    let beyond_repair = |error| {
        anyhow!(
            "the archive in {} is damaged ({error}): fill a new --data-dir with `memo-host restore`, \
             or index into one afresh",
            path.display()
        )
    };
    let database = match Database::open_leniently(path) {
        Err(error) if is_out_of_space(&error) => bail!(explain(error, path)),
        opened => opened.map_err(beyond_repair)?,
    };
    let mut damaged = Vec::new();
    for name in Database::family_names(path) {
        let mut options = ReadOptions::default();
        options.set_total_order_seek(true);
        options.fill_cache(false);
        let mut cursor = database
            .db
            .raw_iterator_cf_opt(&database.family(&name)?, options);
        cursor.seek_to_first();
        while cursor.valid() {
            cursor.next();
        }
        if let Err(error) = cursor.status() {
            damaged.push(generation_id(&name).ok_or_else(|| beyond_repair(error))?);
        }
    }
    for id in damaged {
        warn!("generation {id} of the state is damaged, and is dropped");
        database.drop_generation(id)?;
    }
    let _ = fs::remove_file(marker(path));
    Ok(())
}

pub(super) fn explain(error: rocksdb::Error, path: &Path) -> anyhow::Error {
    match is_out_of_space(&error) {
        true => anyhow!(
            "the disk of {} is full: indexing goes on once there is room",
            path.display()
        ),
        false => error.into(),
    }
}

/// RocksDB's C interface gives only the text.
pub(super) fn is_out_of_space(error: &rocksdb::Error) -> bool {
    error.as_ref().contains("No space left on device")
}

fn marker(database: &Path) -> PathBuf {
    database.with_extension("damaged")
}
