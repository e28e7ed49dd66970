//! How RocksDB is tuned.

use rocksdb::{BlockBasedOptions, Cache, DBCompressionType, LogLevel, Options, SliceTransform};

use super::families::{
    BLOCKS, CHAIN, FEATURES, GAPS, HIDDEN, META, REPAIRS, TXID_PREFIX_LENGTH, TXIDS,
};

/// Pinned, so that a newer RocksDB does not change the files by itself.
const TABLE_FORMAT_VERSION: i32 = 6;
/// A larger cache makes pages no faster.
pub const BLOCK_CACHE_BYTES: usize = 48 << 20;
const MEMTABLE_BYTES: usize = 16 << 20;
const ALL_MEMTABLES_BYTES: usize = 32 << 20;
/// Bounds the log that a start after a crash has to replay.
const LOG_BYTES: u64 = 128 << 20;

/// Compaction for a generation that is being filled. Leveled compaction takes twice as long.
///
/// Handlers seldom read it, so merging waits for 64 sorted runs: merging at twelve took a third more
/// processor time than not merging at all. Merging may get only spare processor time, so writes stall
/// only when it is far behind. No table is rewritten for its age, because backups share the old one
/// by a hard link. Tables are small, since a filter is built and read whole.
const WHILE_FILLING: &str = "compaction_style=kCompactionStyleUniversal;\
    target_file_size_base=16777216;ttl=0;periodic_compaction_seconds=0;\
    level0_file_num_compaction_trigger=64;\
    level0_slowdown_writes_trigger=200;\
    level0_stop_writes_trigger=250;\
    compaction_options_universal=\
        {size_ratio=30;min_merge_width=4;max_size_amplification_percent=100000}";

/// A lenient database opens though tables are missing or damaged.
pub fn for_database(is_lenient: bool) -> Result<Options, rocksdb::Error> {
    let mut options = unnamed(&Options::default())?;
    options.set_paranoid_checks(!is_lenient);
    options.create_if_missing(true);
    options.create_missing_column_families(true);
    options.set_db_write_buffer_size(ALL_MEMTABLES_BYTES);
    options.set_max_total_wal_size(LOG_BYTES);
    options.set_max_open_files(512);
    // This much is held for each run that is being merged.
    options.set_compaction_readahead_size(256 << 10);
    options.set_log_level(LogLevel::Warn);
    options.set_keep_log_file_num(3);

    Ok(options)
}

/// The binding has no setters for these. Space is not reserved ahead, so that a nearly full disk
/// stays usable, and files do not name the machine.
pub fn unnamed(options: &Options) -> Result<Options, rocksdb::Error> {
    options
        .clone()
        .get_options_from_string("allow_fallocate=false;db_host_id=")
}

pub fn for_family(name: &str, cache: &Cache) -> Options {
    let mut table = BlockBasedOptions::default();
    table.set_format_version(TABLE_FORMAT_VERSION);
    table.set_block_cache(cache);
    // A smaller index, in which a search misses the processor's cache less often.
    table.set_index_block_restart_interval(8);
    // Otherwise they are held outside the cache, and grow with the chain.
    table.set_cache_index_and_filter_blocks(true);
    table.set_pin_l0_filter_and_index_blocks_in_cache(true);
    // Without this delay, dropping a view makes RocksDB rewrite new tables to purge deleted keys,
    // and backups then share no files with it. The binding has no setter for it.
    let mut options = Options::default()
        .get_options_from_string("bottommost_file_compaction_delay=86400")
        .expect("RocksDB knows this option");
    options.set_write_buffer_size(MEMTABLE_BYTES);
    // On every level: leaving the upper runs uncompressed would save a catch-up only 5%.
    options.set_compression_type(DBCompressionType::Lz4);
    match name {
        // Their keys are read only where they exist, so a filter would save nothing.
        META | CHAIN | GAPS | REPAIRS | HIDDEN | FEATURES => {}
        BLOCKS => table.set_block_size(16 << 10),
        TXIDS => {
            table.set_bloom_filter(10.0, false);
            table.set_whole_key_filtering(false);
            options.set_prefix_extractor(SliceTransform::create_fixed_prefix(TXID_PREFIX_LENGTH));
            options.set_memtable_prefix_bloom_ratio(0.02);
        }
        _ => {
            options = (options.get_options_from_string(WHILE_FILLING))
                .expect("RocksDB knows these options");
            table.set_bloom_filter(10.0, false);
            options.set_memtable_whole_key_filtering(true);
            options.set_memtable_prefix_bloom_ratio(0.02);
        }
    }
    options.set_block_based_table_factory(&table);
    options
}
