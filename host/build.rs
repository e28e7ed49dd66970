//! Builds the default plugin and lists the web demo's assets, so that plain `cargo build` and
//! `cargo install` embed both.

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

    // The outer cargo holds the lock on its own target folder.
    let module = build_plugin(&workspace, &out_dir.join("target"))?;
    let component = wit_component::ComponentEncoder::default()
        .validate(true)
        .module(&module)?
        .encode()?;
    fs::write(out_dir.join("plugin.wasm"), component)?;

    let assets = workspace.join("web-demo/assets");
    println!("cargo::rerun-if-changed={}", assets.display());
    let entries = asset_entries(&assets, "")?;
    fs::write(out_dir.join("assets.rs"), format!("&[{entries}]"))?;

    println!("cargo::rerun-if-env-changed=ROCKSDB_LIB_DIR");
    if let Ok(folder) = env::var("ROCKSDB_LIB_DIR") {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
    }
    Ok(())
}

/// Rust source for the name and content of each file under `folder`, in a fixed order.
fn asset_entries(folder: &Path, prefix: &str) -> Result<String> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, name) = (entry.path(), entry.file_name().display().to_string());
        if name.starts_with('.') {
            continue;
        }
        let name = format!("{prefix}{name}");
        entries.push(if path.is_dir() {
            asset_entries(&path, &format!("{name}/"))?
        } else {
            format!("({name:?}, include_bytes!({path:?})),")
        });
    }
    entries.sort();
    Ok(entries.concat())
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
