//! Opens RocksDB.
//!
//! Everything shares one write-ahead log, which is recovered in order, and which
//! RocksDB syncs before it flushes any family. So after any crash the archive holds
//! at least the blocks that STATE was built from.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use borsh::BorshDeserialize;
use parking_lot::Mutex;
use rocksdb::{
    BlockBasedOptions, BoundColumnFamily, Cache, ColumnFamilyDescriptor, DB, DBCompressionType,
    LogLevel, Options, SliceTransform,
};

use super::archive::FAMILIES;
use super::{compaction, damage};

/// Small records under names: the origin, the tip and the generations.
pub(super) const META: &str = "default";
/// Height to hash, along the active chain.
pub(super) const CHAIN: &str = "chain";
/// Headers and kept transactions, orphaned ones too.
pub(super) const BLOCKS: &str = "blocks";
/// Where a txid has been mined.
pub(super) const TXIDS: &str = "txids";
pub(super) const TXID_PREFIX_LENGTH: usize = 8;
/// The keys in `BLOCKS` of transactions that lack a spent output.
pub(super) const GAPS: &str = "gaps";
/// Small records about filling those gaps.
pub(super) const REPAIRS: &str = "repairs";

/// Pinned, so that a newer RocksDB does not change the files by itself.
const TABLE_FORMAT_VERSION: i32 = 6;
const BLOCK_CACHE_BYTES: usize = 48 << 20;
const MEMTABLE_BYTES: usize = 32 << 20;
const ALL_MEMTABLES_BYTES: usize = 48 << 20;
/// Bounds the log that a start after a crash has to replay.
const LOG_BYTES: u64 = 128 << 20;

pub(super) type Family<'a> = Arc<BoundColumnFamily<'a>>;

pub struct Database {
    pub(super) db: DB,
    cache: Cache,
    /// Generations in which a read has met damage.
    pub(super) damaged: Mutex<BTreeSet<u32>>,
    pub(super) archive_damage: OnceLock<String>,
    pub(super) failure: OnceLock<String>,
}

/// In bytes.
pub struct DiskUse {
    pub used: u64,
    pub free: u64,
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
        damage::repair(path)?;
        Ok(Arc::new(
            Self::open_with(path, false).map_err(|error| cannot_open(error, path))?,
        ))
    }

    /// Without looking at its tables, some of which may be missing or damaged.
    pub(super) fn open_leniently(path: &Path) -> Result<Self, rocksdb::Error> {
        Self::open_with(path, true)
    }

    fn open_with(path: &Path, is_lenient: bool) -> Result<Self, rocksdb::Error> {
        let cache = Cache::new_hyper_clock_cache(BLOCK_CACHE_BYTES, 0);
        // The binding has no setters for these. Space is not reserved ahead, so that a nearly
        // full disk stays usable, and files do not name the machine.
        let unnamed = "allow_fallocate=false;db_host_id=";
        let mut options = Options::default().get_options_from_string(unnamed)?;
        options.set_paranoid_checks(!is_lenient);
        options.create_if_missing(true);
        options.create_missing_column_families(true);
        options.set_db_write_buffer_size(ALL_MEMTABLES_BYTES);
        options.set_max_total_wal_size(LOG_BYTES);
        options.set_max_open_files(512);
        // It is held for each run that is being merged.
        options.set_compaction_readahead_size(256 << 10);
        options.set_log_level(LogLevel::Warn);
        options.set_keep_log_file_num(3);

        let families = Self::family_names(path).into_iter().map(|name| {
            let mut options = family_options(&name, &cache);
            options.set_disable_auto_compactions(is_lenient);
            ColumnFamilyDescriptor::new(name, options)
        });
        let db = DB::open_cf_descriptors(&options, path, families)?;
        Ok(Self {
            db,
            cache,
            damaged: Mutex::default(),
            archive_damage: OnceLock::new(),
            failure: OnceLock::new(),
        })
    }

    pub(super) fn family_names(path: &Path) -> BTreeSet<String> {
        // A new database has no families to list.
        let listed = DB::list_cf(&Options::default(), path).unwrap_or_default();
        listed
            .into_iter()
            .chain(FAMILIES.map(String::from))
            .collect()
    }

    pub fn disk_use(&self) -> Result<DiskUse> {
        let files = fs::read_dir(self.db.path())?.flatten();
        let system = rustix::fs::statvfs(self.db.path())?;
        Ok(DiskUse {
            used: files
                .filter_map(|file| Some(file.metadata().ok()?.len()))
                .sum(),
            free: system.f_bavail * system.f_frsize,
        })
    }

    /// Makes all writes durable and stops RocksDB's threads, ahead of exit.
    pub fn close(&self) -> Result<()> {
        let synced = self.db.flush_wal(true);
        self.db.cancel_all_background_work(true);
        (synced.map_err(|error| damage::explain(error, self.db.path())))
            .context("cannot flush the database")
    }

    pub(super) fn family(&self, name: &str) -> Result<Family<'_>> {
        (self.db.cf_handle(name)).with_context(|| format!("the database lacks \"{name}\""))
    }

    pub(super) fn create_family(&self, name: &str) -> Result<()> {
        Ok(self
            .db
            .create_cf(name, &family_options(name, &self.cache))?)
    }
}

fn cannot_open(error: rocksdb::Error, path: &Path) -> anyhow::Error {
    damage::explain(error, path).context(format!("cannot open the database in {}", path.display()))
}

fn family_options(name: &str, cache: &Cache) -> Options {
    let mut table = BlockBasedOptions::default();
    table.set_format_version(TABLE_FORMAT_VERSION);
    table.set_block_cache(cache);
    // A smaller index, in which a search misses the processor's cache less often.
    table.set_index_block_restart_interval(8);
    // Or they would be held besides, and grow with the chain.
    table.set_cache_index_and_filter_blocks(true);
    table.set_pin_l0_filter_and_index_blocks_in_cache(true);
    // Or a new table is rewritten for its deleted keys as soon as a view is dropped, which unshares
    // it from backups. The binding has no setter for this.
    let mut options = Options::default()
        .get_options_from_string("bottommost_file_compaction_delay=86400")
        .expect("RocksDB knows this option");
    options.set_write_buffer_size(MEMTABLE_BYTES);
    options.set_compression_type(DBCompressionType::Lz4);
    match name {
        // Their keys are read only where they exist, so a filter would save nothing.
        META | CHAIN | GAPS | REPAIRS => {}
        BLOCKS => table.set_block_size(16 << 10),
        TXIDS => {
            table.set_bloom_filter(10.0, false);
            table.set_whole_key_filtering(false);
            options.set_prefix_extractor(SliceTransform::create_fixed_prefix(TXID_PREFIX_LENGTH));
            options.set_memtable_prefix_bloom_ratio(0.02);
        }
        _ => {
            options = (options.get_options_from_string(compaction::WHILE_FILLING))
                .expect("RocksDB knows these options");
            table.set_bloom_filter(10.0, false);
            options.set_memtable_whole_key_filtering(true);
            options.set_memtable_prefix_bloom_ratio(0.02);
        }
    }
    options.set_block_based_table_factory(&table);
    options
}

pub(super) fn decode<T: BorshDeserialize>(bytes: &[u8]) -> Result<T> {
    borsh::from_slice(bytes).context("the database holds a damaged record")
}
