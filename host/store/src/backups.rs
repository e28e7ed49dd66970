//! A backup is a data folder made from a RocksDB checkpoint, with a list of
//! checksums that `sha256sum --check` reads too.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use rocksdb::checkpoint::Checkpoint;
use sha2::{Digest, Sha256};

use crate::database::Database;
use crate::folder::{self, CHECKSUMS, DATABASE, DataFolder, FORMAT_FILE};

#[derive(Clone)]
pub struct Backups(pub(crate) Arc<Database>);

impl Backups {
    /// Makes the folder `destination`, whole or not at all.
    pub fn make(&self, destination: &Path) -> Result<()> {
        // Two backups to one name would clear each other's draft.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _lock = ONE_AT_A_TIME.lock();
        ensure!(
            is_vacant(destination)?,
            "{} already exists, and a backup overwrites nothing: name a new folder",
            destination.display()
        );
        let draft = fresh_draft(destination)?;
        let made = self
            .fill_backup(&draft)
            .and_then(|()| publish(&draft, destination));
        if made.is_err() {
            let _ = fs::remove_dir_all(&draft);
        }
        made.with_context(|| format!("cannot back up to {}", destination.display()))
    }

    /// Checks all of `source` before it writes anything to `data_dir`.
    pub fn restore(source: &Path, data_dir: &Path) -> Result<()> {
        let is_unused = || {
            ensure!(
                !DataFolder::has_database(data_dir),
                "{} already holds data, and a restore overwrites nothing: name a new --data-dir",
                data_dir.display()
            );
            Ok(())
        };
        is_unused()?;
        let files =
            verify(source).with_context(|| format!("cannot restore {}", source.display()))?;

        let folder = DataFolder::claim(data_dir)?;
        is_unused()?;
        let draft = fresh_draft(&folder.database())?;
        fs::create_dir(&draft)?;
        for name in files {
            let copy = draft.join(name.strip_prefix(DATABASE)?);
            (fs::copy(source.join(&name), &copy).and_then(|_| File::open(&copy)?.sync_all()))
                .with_context(|| format!("cannot write {}", copy.display()))?;
        }
        publish(&draft, &folder.database())
    }

    /// Fills `data_dir` from a backup, or from a data folder that no host has open. It changes nothing in
    /// `source`, and takes none of its compiled code.
    pub fn copy(source: &Path, data_dir: &Path) -> Result<()> {
        if Self::has_checksums(source) {
            return Self::restore(source, data_dir);
        }
        let _lock = DataFolder::hold_still(source)?;
        let database = DataFolder::claim(data_dir)?.database();
        fs::create_dir(&database)?;
        for file in fs::read_dir(source.join(DATABASE))? {
            let file = file?;
            ensure!(
                file.path().is_file(),
                "{} is no file",
                file.path().display()
            );
            // Unlike `fs::copy`, this leaves a read-only file's mode behind.
            let mut copy = File::create(database.join(file.file_name()))?;
            (File::open(file.path()).and_then(|mut it| io::copy(&mut it, &mut copy)))
                .with_context(|| format!("cannot copy {}", file.path().display()))?;
        }
        Ok(())
    }

    pub fn has_checksums(folder: &Path) -> bool {
        folder.join(CHECKSUMS).exists()
    }

    fn fill_backup(&self, draft: &Path) -> Result<()> {
        folder::create_private(draft)?;
        let alone = self.0.listing_tables.lock();
        Checkpoint::new(&self.0.db)?.create_checkpoint(draft.join(DATABASE))?;
        drop(alone);
        self.0.check_checkpoint(&draft.join(DATABASE))?;
        folder::write_format(draft)?;
        let mut checksums = File::create(draft.join(CHECKSUMS))?;
        let mut names = vec![PathBuf::from(FORMAT_FILE)];
        for file in fs::read_dir(draft.join(DATABASE))? {
            names.push(Path::new(DATABASE).join(file?.file_name()));
        }
        for name in names {
            writeln!(
                checksums,
                "{}  {}",
                sha256(&draft.join(&name))?,
                name.display()
            )?;
        }
        Ok(checksums.sync_all()?)
    }
}

/// Returns the database's files.
fn verify(source: &Path) -> Result<Vec<PathBuf>> {
    let checksums = fs::read_to_string(source.join(CHECKSUMS))
        .with_context(|| format!("it has no {CHECKSUMS}, so `memo-host backup` did not make it"))?;
    ensure!(folder::check_format(source)?, "it has no FORMAT file");
    let mut files = Vec::new();
    for line in checksums.lines() {
        let listed = line
            .split_once("  ")
            .map(|(sum, name)| (sum, PathBuf::from(name)));
        let is_own = |name: &Path| matches!(name.components().collect::<Vec<_>>()[..], [first, Component::Normal(_)] if first.as_os_str() == DATABASE);
        let (expected, name) = (listed.filter(|(_, name)| name == FORMAT_FILE || is_own(name)))
            .with_context(|| format!("its {CHECKSUMS} is damaged"))?;
        let found = sha256(&source.join(&name))
            .with_context(|| format!("{} is missing or unreadable", name.display()))?;
        ensure!(
            found == expected,
            "{} is damaged: its checksum differs",
            name.display()
        );
        files.extend(is_own(&name).then_some(name));
    }
    let present = fs::read_dir(source.join(DATABASE))?.count();
    ensure!(
        present == files.len(),
        "it has {present} files and its {CHECKSUMS} lists {}",
        files.len()
    );
    Ok(files)
}

fn is_vacant(path: &Path) -> Result<bool> {
    match fs::read_dir(path) {
        Ok(mut entries) => Ok(entries.next().is_none()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(true),
        Err(_) if path.is_file() => Ok(false),
        Err(error) => Err(error).with_context(|| format!("cannot use {}", path.display())),
    }
}

/// A hidden name beside `path`, cleared of what an interrupted run left there.
fn fresh_draft(path: &Path) -> Result<PathBuf> {
    let name = path
        .file_name()
        .context("the path does not end in a folder's name")?;
    let draft = path.with_file_name(format!(".{}.partial", name.display()));
    if draft.exists() {
        fs::remove_dir_all(&draft)?;
    }
    Ok(draft)
}

fn publish(draft: &Path, path: &Path) -> Result<()> {
    File::open(draft)?.sync_all()?;
    fs::rename(draft, path)?;
    Ok(File::open(path.join(".."))?.sync_all()?)
}

fn sha256(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher) = (
        BufReader::with_capacity(1 << 20, File::open(path)?),
        Sha256::new(),
    );
    while let chunk @ [_, ..] = file.fill_buf()? {
        let length = chunk.len();
        hasher.update(chunk);
        file.consume(length);
    }
    Ok(const_hex::encode(hasher.finalize()))
}
