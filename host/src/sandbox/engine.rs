//! Configures wasmtime.

use std::path::Path;

use anyhow::Result;
use wasmtime::{Cache, CacheConfig, Config, Enabled, Engine, PoolingAllocationConfig, Strategy};

use super::limits;

/// Requests, and a few more for indexing.
const INSTANCES: u32 = (limits::CONCURRENT_REQUESTS
    + limits::CONCURRENT_CATCH_UPS
    + limits::CONCURRENT_RENEWALS) as u32
    + 8;
/// `wit-component` wraps a module in two small ones, which share a table.
const MODULES_PER_INSTANCE: u32 = 4;
/// So much of what a call has touched is reset by copying rather than by page faults, which cost
/// more. Where Linux cannot tell which pages those are (before 6.7), the first ones are copied.
const RESIDENT_BYTES: usize = 384 << 10;
/// The pool reserves 4 GiB of addresses for each instance, so that its code needs no bounds checks.
const POOL_ADDRESS_BYTES: u64 = (INSTANCES as u64 + 16) << 32;
/// Without the pool, a memory has this much room to grow before it is moved.
const GROWTH_BYTES: u64 = 16 << 20;

/// For a host that keeps running: optimised code, cached in `cache_folder`.
pub fn optimising(cache_folder: &Path) -> Result<Engine> {
    let mut cache = CacheConfig::new();
    cache.with_directory(cache_folder);
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(INSTANCES)
        .total_memories(INSTANCES)
        .total_core_instances(INSTANCES * MODULES_PER_INSTANCE)
        .total_tables(INSTANCES * MODULES_PER_INSTANCE)
        .max_memories_per_component(1)
        .max_core_instances_per_component(MODULES_PER_INSTANCE)
        .max_tables_per_component(MODULES_PER_INSTANCE)
        .max_memory_size(limits::MEMORY_BYTES)
        .table_elements(limits::TABLE_ELEMENTS)
        .pagemap_scan(Enabled::Auto)
        .table_keep_resident(RESIDENT_BYTES)
        .linear_memory_keep_resident(RESIDENT_BYTES);
    let mut config = common();
    config
        .cranelift_nan_canonicalization(true)
        .relaxed_simd_deterministic(true)
        .cache(Some(Cache::new(cache)?));
    if !lacks_address_space() {
        config.allocation_strategy(pool);
    }
    Ok(Engine::new(&config)?)
}

/// For one call: the single-pass compiler is quick enough to need no cache.
pub fn quick_starting() -> Result<Engine> {
    Ok(Engine::new(common().strategy(Strategy::Winch))?)
}

fn common() -> Config {
    let mut config = Config::new();
    config
        .consume_fuel(true)
        .max_wasm_stack(limits::STACK_BYTES)
        .wasm_backtrace_max_frames(None);
    if lacks_address_space() {
        config
            .memory_reservation(GROWTH_BYTES)
            .memory_reservation_for_growth(GROWTH_BYTES)
            .memory_guard_size(64 << 10);
    }
    config
}

/// As under `ulimit -v`.
fn lacks_address_space() -> bool {
    rlimit::Resource::AS
        .get_soft()
        .is_ok_and(|limit| limit < POOL_ADDRESS_BYTES)
}
