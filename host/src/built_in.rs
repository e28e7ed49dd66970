//! The plugin that `build.rs` has built and compiled.

use memo_sandbox::BuiltIn;

static WASM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/plugin.wasm"));
static MACHINE_CODE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/plugin.cwasm"));

// SAFETY: the build script has made the one from the other, with this binary's wasmtime.
#[allow(unsafe_code)]
pub static BUILT_IN: BuiltIn = unsafe { BuiltIn::new(WASM, MACHINE_CODE) };
