//! The one RocksDB under the archive, the state and backups.
//!
//! Everything shares one write-ahead log, which is recovered in order, and which
//! is synced before any family gets a table. So after any crash the archive holds
//! at least the blocks that the state was built from.

pub mod damage;
pub mod families;
mod options;
mod snapshot;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use borsh::BorshDeserialize;
use parking_lot::Mutex;
use rocksdb::{
    BoundColumnFamily, Cache, ColumnFamilyDescriptor, DB, Options, ReadOptions, WriteBatch,
};
use tracing::warn;

use self::damage::{Damage, beyond_repair, explain, is_out_of_space};
use self::families::{FAMILIES, REPAIRS, family_name, generation_id};
pub use self::snapshot::{Cursor, Snapshot};

const CHECKPOINT_FILES: i32 = 64;

pub type Family<'a> = Arc<BoundColumnFamily<'a>>;

pub struct Database {
    pub db: DB,
    cache: Cache,
    pub damage: Damage,
    /// Held by a checkpoint and by an ingestion. A checkpoint lists the tables before it copies the
    /// log, so it could otherwise have a cursor without its table.
    pub listing_tables: Mutex<()>,
}

impl Database {
    pub fn open(path: &Path) -> Result<Arc<Self>> {
        damage::check_current(path)?;
        if !damage::is_suspected(path) {
            match Self::open_with(path, false) {
                Ok(database) => return Ok(Arc::new(database)),
                Err(error) if damage::is_damage(&error) => {}
                Err(error) => return Err(cannot_open(error, path)),
            }
        }
        repair(path)?;
        Ok(Arc::new(
            Self::open_with(path, false).map_err(|error| cannot_open(error, path))?,
        ))
    }

    fn open_with(path: &Path, is_lenient: bool) -> Result<Self, rocksdb::Error> {
        let cache = Cache::new_hyper_clock_cache(options::BLOCK_CACHE_BYTES, 0);

        let families = Self::family_names(path).into_iter().map(|name| {
            let mut options = options::for_family(&name, &cache);
            options.set_disable_auto_compactions(is_lenient);
            ColumnFamilyDescriptor::new(name, options)
        });
        let db = DB::open_cf_descriptors(&options::for_database(is_lenient)?, path, families)?;
        Ok(Self {
            db,
            cache,
            damage: Damage::new(path),
            listing_tables: Mutex::new(()),
        })
    }

    pub fn family_names(path: &Path) -> BTreeSet<String> {
        // A new database has no families to list.
        let listed = DB::list_cf(&Options::default(), path).unwrap_or_default();
        listed
            .into_iter()
            .chain(FAMILIES.map(String::from))
            .collect()
    }

    pub fn family(&self, name: &str) -> Result<Family<'_>> {
        (self.db.cf_handle(name)).with_context(|| format!("the database lacks \"{name}\""))
    }

    pub fn create_family(&self, name: &str) -> Result<()> {
        Ok(self
            .db
            .create_cf(name, &options::for_family(name, &self.cache))?)
    }

    pub fn write(&self, batch: WriteBatch) -> Result<()> {
        self.db
            .write(batch)
            .map_err(|error| self.damage.write_failed(error))
    }

    /// Also makes every earlier write durable.
    pub fn write_synced(&self, batch: WriteBatch) -> Result<()> {
        self.write(batch)?;
        (self.db.flush_wal(true)).map_err(|error| self.damage.write_failed(error))
    }

    /// For a table that is written outside the database.
    pub fn table_options(&self, family: &str) -> Result<Options> {
        Ok(options::unnamed(&options::for_family(family, &self.cache))?)
    }

    pub fn put(&self, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Result<()> {
        let mut batch = WriteBatch::default();
        batch.put(key, value);
        self.write(batch)
    }

    /// Passes on the outcome of a read of `generation`, and remembers damage.
    pub fn check_read<T>(&self, generation: u32, read: Result<T, rocksdb::Error>) -> Result<T> {
        let exists = || self.family(&family_name(generation)).is_ok();
        read.map_err(|error| self.damage.state_read_failed(error, generation, exists))
    }

    /// The same for a read of the archive.
    pub fn check_archive_read<T>(&self, read: Result<T, rocksdb::Error>) -> Result<T> {
        read.map_err(|error| self.damage.archive_read_failed(error))
    }

    /// Reads all of a checkpoint. It shares its tables with this database, and so any damage.
    pub fn check_checkpoint(&self, path: &Path) -> Result<()> {
        let (names, mut options) = (Self::family_names(path), Options::default());
        options.set_max_open_files(CHECKPOINT_FILES);
        let checkpoint =
            self.check_archive_read(DB::open_cf_for_read_only(&options, path, &names, false))?;
        names.iter().try_for_each(|name| {
            let read = read_through(&checkpoint, name);
            match generation_id(name) {
                Some(generation) => self
                    .check_read(generation, read)
                    .context("the state is damaged, and is to be rebuilt first"),
                None => self.check_archive_read(read),
            }
        })
    }

    pub fn repair_record<T: BorshDeserialize>(&self, key: &[u8]) -> Result<Option<T>> {
        let record = self.check_archive_read(self.db.get_cf(&self.family(REPAIRS)?, key))?;
        record.as_deref().map(decode).transpose()
    }

    pub fn generation_ids(&self) -> Result<impl Iterator<Item = u32>> {
        let names = DB::list_cf(&Options::default(), self.db.path())?;
        Ok((names.into_iter()).filter_map(|name| generation_id(&name)))
    }
    pub fn drop_generation(&self, id: u32) -> Result<()> {
        self.db.drop_cf(&family_name(id))?;
        self.damage.forget(id);
        let mut batch = WriteBatch::default();
        batch.delete(family_name(id));
        batch.delete_cf(&self.family(REPAIRS)?, family_name(id));
        self.write(batch)
    }
}

fn cannot_open(error: rocksdb::Error, path: &Path) -> anyhow::Error {
    damage::explain(error, path).context(format!("cannot open the database in {}", path.display()))
}

/// Reads everything, and drops each generation that cannot be read.
fn repair(path: &Path) -> Result<()> {
    warn!("checking the whole database for damage");
    let database = match Database::open_with(path, true) {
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
    damage::clear_suspicion(path);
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

pub fn decode<T: BorshDeserialize>(bytes: &[u8]) -> Result<T> {
    borsh::from_slice(bytes).context("the database holds a damaged record")
}
