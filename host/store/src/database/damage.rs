//! Classifies RocksDB's errors, and remembers damage. Damaged state is rebuilt from the archive;
//! a damaged archive needs a backup.

use std::collections::BTreeSet;
use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, anyhow, bail};
use parking_lot::Mutex;
use rocksdb::ErrorKind;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ReadError {
    pub message: String,
    /// It met damaged state, which a rebuild replaces.
    pub is_repairable: bool,
}

/// What has gone wrong with one open database.
pub struct Damage {
    path: PathBuf,
    generations: Mutex<BTreeSet<u32>>,
    archive: OnceLock<String>,
    failure: OnceLock<String>,
}

impl Damage {
    pub fn new(database: &Path) -> Self {
        Self {
            path: database.into(),
            generations: Mutex::default(),
            archive: OnceLock::new(),
            failure: OnceLock::new(),
        }
    }

    /// After a failed write RocksDB takes no more, unless the cause was a full disk.
    pub fn write_failed(&self, error: rocksdb::Error) -> anyhow::Error {
        let path = &self.path;
        if is_out_of_space(&error) {
            return explain(error, path).context("cannot write to the database");
        }
        let reason = if error.kind() == ErrorKind::Corruption {
            self.mark_suspect();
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
    }

    /// A view may outlive its generation. `exists` keeps a dropped one from counting as damaged.
    pub fn state_read_failed(
        &self,
        error: rocksdb::Error,
        generation: u32,
        exists: impl FnOnce() -> bool,
    ) -> anyhow::Error {
        let is_repairable = is_damage(&error);
        if is_repairable {
            let mut damaged = self.generations.lock();
            if exists() && damaged.insert(generation) {
                self.mark_suspect();
            }
        }
        let message = cause_of(&error);
        anyhow!(ReadError {
            message,
            is_repairable
        })
    }

    pub fn archive_read_failed(&self, error: rocksdb::Error) -> anyhow::Error {
        let message = if is_damage(&error) {
            self.mark_suspect();
            let message = beyond_repair(error, &self.path).to_string();
            self.archive.get_or_init(|| message.clone());
            message
        } else {
            cause_of(&error)
        };
        anyhow!(ReadError {
            message,
            is_repairable: false
        })
    }

    /// The damage that a read of the archive has met, with its remedy.
    pub fn in_archive(&self) -> Option<&str> {
        self.archive.get().map(String::as_str)
    }

    pub fn in_generation(&self, generation: u32) -> bool {
        self.generations.lock().contains(&generation)
    }

    pub fn forget(&self, generation: u32) {
        let mut damaged = self.generations.lock();
        if damaged.remove(&generation) && damaged.is_empty() && self.in_archive().is_none() {
            clear_suspicion(&self.path);
        }
    }

    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    pub fn give_up(&self, reason: String) {
        self.failure.get_or_init(|| reason);
    }

    /// Makes the next start read every file.
    fn mark_suspect(&self) {
        // If the marker cannot be written, the next process meets the damage by itself.
        let _ = fs::write(marker(&self.path), "");
    }
}

pub fn is_suspected(path: &Path) -> bool {
    marker(path).exists()
}

pub fn clear_suspicion(path: &Path) {
    let _ = fs::remove_file(marker(path));
}

/// RocksDB takes a folder without `CURRENT` for a new one, and deletes the tables in it.
pub fn check_current(path: &Path) -> Result<()> {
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

/// Damage that no replay can mend.
#[derive(Debug)]
pub struct DamagedArchive {
    pub cause: String,
    path: PathBuf,
}

impl fmt::Display for DamagedArchive {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "the archive in {} is damaged ({}): fill a new --data-dir with `memo-host restore`, or \
             index into one afresh",
            self.path.display(),
            self.cause
        )
    }
}

pub fn beyond_repair(cause: impl AsRef<str>, path: &Path) -> anyhow::Error {
    anyhow!(DamagedArchive {
        cause: cause_of(&cause),
        path: path.into()
    })
}

fn cause_of(error: &impl AsRef<str>) -> String {
    error.as_ref().replace("IO error: ", "")
}

pub fn is_damage(error: &rocksdb::Error) -> bool {
    error.kind() == ErrorKind::Corruption || error.as_ref().contains("No such file")
}

pub fn explain(error: rocksdb::Error, path: &Path) -> anyhow::Error {
    match is_out_of_space(&error) {
        true => anyhow!(
            "the disk of {} is full: indexing goes on once there is room",
            path.display()
        ),
        false => error.into(),
    }
}

/// RocksDB's C interface gives only the text.
pub fn is_out_of_space(error: &rocksdb::Error) -> bool {
    error.as_ref().contains("No space left on device")
}

fn marker(database: &Path) -> PathBuf {
    database.with_extension("damaged")
}
