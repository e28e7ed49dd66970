//! The settings that decide what machine code a plugin becomes. The host's build script includes
//! this file, since an engine loads only code that was compiled with its own settings.

use wasmtime::Config;

pub fn config() -> Config {
    let mut config = Config::new();
    config
        .consume_fuel(true)
        .cranelift_nan_canonicalization(true)
        .relaxed_simd_deterministic(true);
    config
}
