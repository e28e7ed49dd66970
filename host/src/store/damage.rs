//! What happens when the disk is full or its files are damaged. Damaged state
//! is rebuilt from the archive; a damaged archive needs a backup.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use rocksdb::{DB, ErrorKind, Options, ReadOptions, WriteBatch};
use tracing::warn;

use super::ReadError;
use super::database::Database;
use super::state::{family_name, generation_id};

const CHECKPOINT_FILES: i32 = 64;

impl Database {
    /// After a failed write RocksDB takes no more, unless the cause was a full disk.
    pub(super) fn write(&self, batch: WriteBatch) -> Result<()> {
        self.db.write(batch).map_err(|error| {
            let path = self.db.path();
            if is_out_of_space(&error) {
                return explain(error, path).context("cannot write to the database");
            }
            let reason = if error.kind() == ErrorKind::Corruption {
                self.suspect();
                format!(
                    "the database is damaged ({error}): start the host again, and it will rebuild \
                     what it can"
                )
            } else {
                format!(
                    "cannot write to the database in {} ({}): check the disk, and start the host \
                     again",
                    path.display(),
                    cause_of(&error)
                )
            };
            self.give_up(reason.clone());
            anyhow!(reason)
        })
    }

    pub(super) fn put(&self, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Result<()> {
        let mut batch = WriteBatch::default();
        batch.put(key, value);
        self.write(batch)
    }

    /// Passes on the outcome of a read of `generation`, and remembers damage.
    pub(super) fn vet<T>(&self, generation: u32, read: Result<T, rocksdb::Error>) -> Result<T> {
        read.map_err(|error| {
            let is_repairable = is_damage(&error);
            if is_repairable {
                let mut damaged = self.damaged.lock();
                // A view may outlive its generation, whose damage has gone with it.
                if self.family(&family_name(generation)).is_ok() && damaged.insert(generation) {
                    self.suspect();
                }
            }
            anyhow!(ReadError {
                message: cause_of(&error),
                is_repairable
            })
        })
    }

    /// Passes on the outcome of a read of the archive, with the remedy for damage.
    pub(super) fn vet_archive<T>(&self, read: Result<T, rocksdb::Error>) -> Result<T> {
        read.map_err(|error| {
            let message = if is_damage(&error) {
                self.suspect();
                let message = beyond_repair(error, self.db.path()).to_string();
                self.archive_damage.get_or_init(|| message.clone());
                message
            } else {
                cause_of(&error)
            };
            anyhow!(ReadError {
                message,
                is_repairable: false
            })
        })
    }

    /// Reads all of a checkpoint. It shares its tables with this database, and so any damage.
    pub(super) fn vet_checkpoint(&self, path: &Path) -> Result<()> {
        let (names, mut options) = (Self::family_names(path), Options::default());
        options.set_max_open_files(CHECKPOINT_FILES);
        let checkpoint =
            self.vet_archive(DB::open_cf_for_read_only(&options, path, &names, false))?;
        names.iter().try_for_each(|name| {
            let read = read_through(&checkpoint, name);
            match generation_id(name) {
                Some(generation) => self
                    .vet(generation, read)
                    .context("the state is damaged, and is to be rebuilt first"),
                None => self.vet_archive(read),
            }
        })
    }

    /// With its remedy, once a read has met any.
    pub fn archive_damage(&self) -> Option<&str> {
        self.archive_damage.get().map(String::as_str)
    }

    pub fn is_damaged(&self, generation: u32) -> bool {
        self.damaged.lock().contains(&generation)
    }

    pub(super) fn forget_damage(&self, generation: u32) {
        let mut damaged = self.damaged.lock();
        if damaged.remove(&generation) && damaged.is_empty() && self.archive_damage().is_none() {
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

/// RocksDB takes a folder without `CURRENT` for a new one, and deletes the tables in it.
pub(super) fn check_current(path: &Path) -> Result<()> {
    let mut files = fs::read_dir(path).into_iter().flatten().flatten();
    let holds_data = |file: PathBuf| {
        file.extension()
            .is_some_and(|it| it == "sst" || it == "log")
    };
    if !path.join("CURRENT").exists() && files.any(|file| holds_data(file.path())) {
        bail!(beyond_repair("its CURRENT file is missing", path));
    }
    Ok(())
}

/// Reads everything, and drops each generation that cannot be read.
pub(super) fn repair(path: &Path) -> Result<()> {
    warn!("checking the whole database for damage");
    let database = match Database::open_leniently(path) {
        Err(error) if is_out_of_space(&error) => bail!(explain(error, path)),
        opened => opened.map_err(|error| beyond_repair(error, path))?,
    };
    let mut damaged = Vec::new();
    for name in Database::family_names(path) {
        if let Err(error) = read_through(&database.db, &name) {
            damaged.push(generation_id(&name).ok_or_else(|| beyond_repair(error, path))?);
        }
    }
    for id in damaged {
        warn!("generation {id} of the state is damaged, and is dropped");
        database.drop_generation(id)?;
    }
    let _ = fs::remove_file(marker(path));
    Ok(())
}

/// RocksDB checks each block of a table as it reads it.
fn read_through(db: &DB, family: &str) -> Result<(), rocksdb::Error> {
    let Some(family) = db.cf_handle(family) else {
        return Ok(());
    };
    let mut options = ReadOptions::default();
    options.set_total_order_seek(true);
    options.fill_cache(false);
    let mut cursor = db.raw_iterator_cf_opt(&family, options);
    cursor.seek_to_first();
    while cursor.valid() {
        cursor.next();
    }
    cursor.status()
}

fn beyond_repair(cause: impl AsRef<str>, path: &Path) -> anyhow::Error {
    anyhow!(
        "the archive in {} is damaged ({}): fill a new --data-dir with `memo-host restore`, or \
         index into one afresh",
        path.display(),
        cause_of(&cause)
    )
}

fn cause_of(error: &impl AsRef<str>) -> String {
    error.as_ref().replace("IO error: ", "")
}

pub(super) fn is_damage(error: &rocksdb::Error) -> bool {
    error.kind() == ErrorKind::Corruption || error.as_ref().contains("No such file")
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::{Layer, Stack, testing};

    #[test]
    fn a_view_of_a_dropped_generation_raises_no_new_suspicion() {
        let (_folder, database, generation) = testing::empty_state();
        let mut rng = fastrand::Rng::with_seed(1);
        let value: Vec<_> = (0..10_000).map(|_| rng.u8(..)).collect();
        let writes = [(&b"key"[..], Some(&*value))];
        database.commit(&generation, writes).unwrap();
        let family = database.family(&family_name(generation.id)).unwrap();
        database.db.flush_cf(&family).unwrap();
        let name = &database.db.live_files().unwrap()[0].name;
        let table = database.db.path().join(name.trim_start_matches('/'));
        let mut bytes = fs::read(&table).unwrap();
        bytes[100] ^= 1;
        fs::write(table, bytes).unwrap();

        let view = Stack::new(database.state(&generation).unwrap());
        let is_suspected_after_a_read = || {
            assert!(view.get(&Layer::default(), b"key").is_err());
            is_suspected(database.db.path())
        };
        assert!(is_suspected_after_a_read());
        database.drop_generation(generation.id).unwrap();
        assert!(!is_suspected_after_a_read());
        assert!(!database.is_damaged(generation.id));
    }
}
