//! Indexing is mostly small allocations, and glibc keeps much of what is freed.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// mimalloc waits four times this before it returns a large block. By default that is four
/// seconds, in which a catch-up frees many write buffers.
const PURGE_DELAY_MS: std::ffi::c_long = 50;

pub fn configure() {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY_MS);
}
