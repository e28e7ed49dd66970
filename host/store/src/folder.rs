//! Claims the data folder, before RocksDB touches anything in it.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

/// Goes up whenever an older host could not read what this one writes.
pub const FORMAT: u32 = 1;

pub(super) const FORMAT_FILE: &str = "FORMAT";
/// Only a backup has this file.
pub(super) const CHECKSUMS: &str = "SHA256SUMS";
const LOCK_FILE: &str = "LOCK";
pub(super) const DATABASE: &str = "db";
const SCRATCH: &str = "scratch";
const BACKUPS: &str = "backups";
const COMPILED_PLUGINS: &str = "compiled";

/// No other host can open the folder while this value lives.
pub struct DataFolder {
    path: PathBuf,
    _lock: File,
}

impl DataFolder {
    pub fn claim(path: &Path) -> Result<Self> {
        let unusable = || unusable(path);
        create_private(path).with_context(unusable)?;
        let path = path.canonicalize().with_context(unusable)?;
        let has_format = check_format(&path)?;
        // Opening it would change its files, and so fail their checksums.
        ensure!(
            !path.join(CHECKSUMS).exists(),
            "{} is a backup: fill a new --data-dir from it with `memo-host restore`",
            path.display()
        );

        let lock = File::create(path.join(LOCK_FILE)).with_context(unusable)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => bail!(
                "another memo-host is using the data folder {}, as a host or for a command such as `export`: stop it, or use another --data-dir",
                path.display()
            ),
            Err(TryLockError::Error(error)) => return Err(error).with_context(unusable),
        }
        if !has_format {
            write_format(&path).with_context(unusable)?;
        }
        create_private(&path.join(COMPILED_PLUGINS)).with_context(unusable)?;
        // Left by a command that was killed, if it is there at all.
        let _ = fs::remove_dir_all(path.join(SCRATCH));
        create_private(&path.join(SCRATCH)).with_context(unusable)?;
        Ok(Self { path, _lock: lock })
    }

    /// For a command that must not leave a new folder behind a mistyped name.
    pub fn claim_existing(path: &Path) -> Result<Self> {
        ensure!(
            check_format(path)? && Self::has_database(path),
            "{} holds no index: name a data folder with --data-dir",
            path.display()
        );
        // New files would be this user's, and could lock the host out.
        ensure!(
            fs::metadata(path.join(DATABASE))?.uid() == rustix::process::geteuid().as_raw(),
            "{} belongs to another user: run this as the user that runs the host",
            path.display()
        );
        Self::claim(path)
    }

    /// Keeps hosts out of a folder while the result lives, and writes nothing there.
    pub(super) fn hold_still(path: &Path) -> Result<Option<File>> {
        ensure!(
            check_format(path)? && Self::has_database(path),
            "{} is neither a data folder nor a backup",
            path.display()
        );
        let lock = File::open(path.join(LOCK_FILE)).ok();
        ensure!(
            lock.as_ref().is_none_or(|it| it.try_lock_shared().is_ok()),
            "another memo-host is using the data folder {}",
            path.display()
        );
        Ok(lock)
    }

    pub fn has_database(path: &Path) -> bool {
        path.join(DATABASE).exists()
    }

    pub fn scratch(&self) -> PathBuf {
        self.path.join(SCRATCH)
    }

    pub fn backups(&self) -> PathBuf {
        self.path.join(BACKUPS)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn database(&self) -> PathBuf {
        self.path.join(DATABASE)
    }

    /// Holds machine code, so only the host's user may write there.
    pub fn compiled_plugins(&self) -> PathBuf {
        self.path.join(COMPILED_PLUGINS)
    }
}

pub(super) fn create_private(path: &Path) -> std::io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Refuses another format, and returns whether the folder has one yet.
pub(super) fn check_format(folder: &Path) -> Result<bool> {
    let format = read_format(folder).with_context(|| unusable(folder))?;
    ensure!(
        format.is_none_or(|format| format == FORMAT),
        "the data folder {} has format {} and this memo-host reads format {FORMAT}: upgrade \
         memo-host, or use another --data-dir",
        folder.display(),
        format.unwrap_or_default(),
    );
    Ok(format.is_some())
}

fn unusable(folder: &Path) -> String {
    format!(
        "cannot use {} as the data folder; choose another --data-dir",
        folder.display()
    )
}

fn read_format(folder: &Path) -> Result<Option<u32>> {
    match fs::read_to_string(folder.join(FORMAT_FILE)) {
        Ok(text) => Ok(Some(
            (text.trim().parse()).context("its FORMAT file does not hold a number")?,
        )),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            ensure!(
                !folder.join(DATABASE).exists(),
                "it has a database but no FORMAT file"
            );
            Ok(None)
        }
        Err(error) => Err(error.into()),
    }
}

/// By rename, so that a crash cannot leave the file empty.
pub(super) fn write_format(folder: &Path) -> std::io::Result<()> {
    let draft = folder.join(FORMAT_FILE).with_extension("new");
    let mut file = File::create(&draft)?;
    writeln!(file, "{FORMAT}")?;
    file.sync_all()?;
    fs::rename(draft, folder.join(FORMAT_FILE))?;
    File::open(folder)?.sync_all()
}
