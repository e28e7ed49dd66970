//! Builds the default plugin and compiles it to machine code, so that plain `cargo build` and
//! `cargo install` embed both, and a first start compiles nothing.

#[path = "sandbox/src/codegen.rs"]
mod codegen;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

const WASM_TARGET: &str = "wasm32-unknown-unknown";

fn main() -> Result<()> {
    let workspace = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("..");
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    for input in [
        "Cargo.toml",
        "Cargo.lock",
        "decoder/core/Cargo.toml",
        "decoder/core/src",
        "decoder/plugin/Cargo.toml",
        "decoder/plugin/src",
        "decoder/wit",
    ] {
        let input = workspace.join(input);
        println!("cargo::rerun-if-changed={}", input.display());
    }

    // The outer cargo holds the lock on its own target folder. This one lies beside OUT_DIR's
    // parent, so that clippy and the build share it.
    let module = build_plugin(&workspace, &out_dir.join("../../memo-plugin-target"))?;
    let component = wit_component::ComponentEncoder::default()
        .validate(true)
        .module(&module)?
        .encode()?;
    fs::write(out_dir.join("plugin.cwasm"), compile(&component)?)?;
    fs::write(out_dir.join("plugin.wasm"), component)?;

    println!("cargo::rerun-if-env-changed=ROCKSDB_LIB_DIR");
    if let Ok(folder) = env::var("ROCKSDB_LIB_DIR") {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
    }
    Ok(())
}

/// A processor that cannot run this code has the plugin compiled anew at its first start.
fn compile(component: &[u8]) -> Result<Vec<u8>> {
    let (mut config, target) = (codegen::config(), env::var("TARGET")?);
    config.target(&target)?;
    if target.starts_with("x86_64") {
        // SAFETY: wasmtime refuses to load code that uses features which the processor lacks.
        #[allow(unsafe_code)]
        unsafe {
            config.cranelift_flag_enable("x86-64-v3")
        };
    }
    Ok(wasmtime::Engine::new(&config)?.precompile_component(component)?)
}

fn build_plugin(workspace: &Path, target_dir: &Path) -> Result<Vec<u8>> {
    let status = Command::new(env::var("CARGO")?)
        .current_dir(workspace)
        .args(["rustc", "--quiet", "--package", "memo-plugin", "--lib"])
        .args(["--crate-type", "cdylib", "--features", "export"])
        .args(["--profile", "plugin", "--target", WASM_TARGET])
        .arg("--target-dir")
        .arg(target_dir)
        // Flags and lints meant for the native build must not reach the WASM one.
        .env("CARGO_ENCODED_RUSTFLAGS", "")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()
        .context("cannot run cargo")?;
    ensure!(
        status.success(),
        "the plugin did not build; if its target is missing, run `rustup target add {WASM_TARGET}`"
    );
    let module = target_dir.join(WASM_TARGET).join("plugin/memo_plugin.wasm");
    fs::read(&module).with_context(|| format!("cannot read {}", module.display()))
}
