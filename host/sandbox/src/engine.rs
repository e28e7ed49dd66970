//! Configures wasmtime, and turns files into plugins.

use std::path::Path;

use anyhow::Result;
use tracing::info;
use wasmtime::component::Component;
use wasmtime::{Cache, CacheConfig, Config, Enabled, Engine, PoolingAllocationConfig};

use crate::plugin::{Plugin, one_line};
use crate::{codegen, limits, validate};

/// Requests, and a few more for indexing.
const INSTANCES: u32 = (limits::CONCURRENT_REQUESTS
    + limits::CONCURRENT_CATCH_UPS
    + limits::CONCURRENT_RENEWALS
    + limits::CONCURRENT_LOOKUPS.0
    + limits::CONCURRENT_LOOKUPS.1) as u32
    + 8;
/// `wit-component` wraps a module in two small ones, which share a table.
const MODULES_PER_INSTANCE: u32 = 4;
/// Up to this many bytes of the memory that a call has touched are reset by copying, which is
/// cheaper than page faults. Linux before 6.7 cannot tell the touched pages, so the first are
/// copied.
const RESIDENT_BYTES: usize = 384 << 10;
/// The pool reserves 4 GiB of addresses for each instance, so that its code needs no bounds checks.
const POOL_ADDRESS_BYTES: u64 = (INSTANCES as u64 + 16) << 32;
/// Without the pool, a memory has this much room to grow before it is moved.
const GROWTH_BYTES: u64 = 16 << 20;

/// The plugin that comes with the binary.
#[derive(Clone, Copy)]
pub struct BuiltIn {
    wasm: &'static [u8],
    machine_code: &'static [u8],
}

#[derive(Clone)]
pub struct Sandbox {
    engine: Engine,
    built_in: BuiltIn,
}

impl BuiltIn {
    /// # Safety
    ///
    /// `machine_code` must be what wasmtime has compiled from `wasm`. It is run unchecked.
    #[allow(unsafe_code)]
    pub const unsafe fn new(wasm: &'static [u8], machine_code: &'static [u8]) -> Self {
        Self { wasm, machine_code }
    }
}

impl Sandbox {
    /// For a host that keeps running. What it compiles is cached in `cache_folder`.
    pub fn new(built_in: BuiltIn, cache_folder: &Path) -> Result<Self> {
        let (mut config, mut cache) = (common(), CacheConfig::new());
        cache.with_directory(cache_folder);
        config.cache(Some(Cache::new(cache)?));
        if !lacks_address_space() {
            config.allocation_strategy(pool());
        }
        let engine = Engine::new(&config)?;
        Ok(Self { engine, built_in })
    }

    /// For a command that makes one call, and has no data folder.
    pub fn without_cache(built_in: BuiltIn) -> Result<Self> {
        let engine = Engine::new(&common())?;
        Ok(Self { engine, built_in })
    }

    pub fn built_in_wasm(&self) -> &'static [u8] {
        self.built_in.wasm
    }

    pub fn load_built_in(&self) -> Result<Plugin> {
        let BuiltIn { wasm, machine_code } = self.built_in;
        // SAFETY: `BuiltIn::new` requires that wasmtime made it.
        #[allow(unsafe_code)]
        let loaded = unsafe { Component::deserialize(&self.engine, machine_code) };
        // The embedded code does not load under `ulimit -v`, or on an x86 processor without AVX2.
        let component = loaded.or_else(|_| {
            info!("compiling the built-in plugin for this machine, unless it is cached");
            self.compile(wasm)
        })?;
        Plugin::new(&component, wasm, true)
    }

    pub fn load(&self, wasm: &[u8]) -> Result<Plugin> {
        if wasm == self.built_in.wasm {
            return self.load_built_in();
        }
        validate::check_file(wasm)?;
        Plugin::new(&self.compile(wasm)?, wasm, false)
    }

    fn compile(&self, wasm: &[u8]) -> Result<Component> {
        // With threads that end, since the allocator keeps what an idle thread has used.
        let pool = rayon::ThreadPoolBuilder::new().thread_name(|_| "compile".into());
        let compile =
            |pool: &rayon::ThreadPool| pool.install(|| Component::new(&self.engine, wasm));
        (pool.build_scoped(rayon::ThreadBuilder::run, compile)?)
            .map_err(|error| one_line("it does not compile", error))
    }
}

fn pool() -> PoolingAllocationConfig {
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
    pool
}

fn common() -> Config {
    let mut config = codegen::config();
    config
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
