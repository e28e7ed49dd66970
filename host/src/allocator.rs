//! Indexing is mostly small allocations, and glibc keeps much of what is freed.

use std::time::Duration;

use memo_health::Shutdown;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// mimalloc waits four times this before it returns a large block. By default that is four
/// seconds, in which a catch-up frees many write buffers.
const PURGE_DELAY_MS: std::ffi::c_long = 50;
const COLLECT_INTERVAL: Duration = Duration::from_millis(250);

pub fn configure() {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY_MS);
}

/// mimalloc returns freed memory only in passing, and so keeps much of what a swap has used.
pub fn return_freed_memory(shutdown: &Shutdown) {
    memo_index::lower_priority();
    while shutdown.sleep(COLLECT_INTERVAL) {
        mimalloc::collect(true);
    }
}
