//! Compiles `memo-wasm`, generates its glue, and lists both with the wrapper's modules.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

const WASM_TARGET: &str = "wasm32-unknown-unknown";
/// The folders of `pkg/src` whose modules a page loads.
const MODULE_FOLDERS: [&str; 2] = ["decoder", "client"];
const ENTRIES: [&str; 2] = ["slim.js", "client.js"];

fn main() -> Result<()> {
    let workspace = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    for input in [
        "Cargo.toml",
        "decoder/core/Cargo.toml",
        "decoder/core/src",
        "pkg/wasm/Cargo.toml",
        "pkg/wasm/Cargo.lock",
        "pkg/wasm/bindgen",
        "pkg/wasm/src",
    ] {
        watch(&workspace.join(input));
    }

    compile(&workspace.canonicalize()?, &out_dir)?;
    println!("cargo::metadata=generated={}", out_dir.display());

    let mut files = vec![
        ("generated/glue.js".into(), out_dir.join("glue.js")),
        (
            "generated/memo-decoder.wasm".into(),
            out_dir.join("glue_bg.wasm"),
        ),
    ];
    files.extend(modules(&workspace.join("pkg/src"))?);
    files.sort();
    let mut table = String::new();
    for (name, path) in files {
        writeln!(table, "({name:?}, include_bytes!({path:?})),")?;
    }
    Ok(fs::write(out_dir.join("files.rs"), format!("&[{table}]"))?)
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

fn modules(source: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut modules = Vec::from(ENTRIES.map(|name| (name.to_owned(), source.join(name))));
    for folder in MODULE_FOLDERS {
        watch(&source.join(folder));
        for entry in fs::read_dir(source.join(folder))? {
            let entry = entry?;
            let name = format!("{folder}/{}", entry.file_name().display());
            if name.ends_with(".js") {
                modules.push((name, entry.path()));
            }
        }
    }
    Ok(modules)
}

fn compile(workspace: &Path, out_dir: &Path) -> Result<()> {
    // The outer cargo holds the lock on its own target folder. This one lies beside OUT_DIR's
    // parent, so that clippy and the build share it.
    let target_dir = out_dir.join("../../memo-js-target");
    // Panic messages would otherwise publish the builder's folders.
    let mut flags = format!("--remap-path-prefix={}=", workspace.display());
    if let Ok(home) = env::var("CARGO_HOME") {
        write!(flags, "\x1f--remap-path-prefix={home}=cargo")?;
    }
    let program = env::var("CARGO")?;
    let cargo = |subcommand: &str| {
        let mut command = Command::new(&program);
        command
            .current_dir(workspace.join("pkg/wasm"))
            .args([subcommand, "--quiet", "--target-dir"])
            .arg(&target_dir)
            // Flags and lints meant for the outer build must not reach this one.
            .env("CARGO_ENCODED_RUSTFLAGS", "")
            .env_remove("CARGO_BUILD_TARGET")
            .env_remove("RUSTC_WORKSPACE_WRAPPER");
        command
    };

    let built = cargo("build")
        .args(["--release", "--target", WASM_TARGET])
        .env("CARGO_ENCODED_RUSTFLAGS", flags)
        .status();
    ensure!(
        built.context("cannot run cargo")?.success(),
        "the bindings did not build; if their target is missing, run `rustup target add {WASM_TARGET}`"
    );
    let generated = cargo("run")
        .args(["--package", "memo-bindgen", "--"])
        .arg(target_dir.join(WASM_TARGET).join("release/memo_wasm.wasm"))
        .arg(out_dir)
        .status();
    ensure!(generated?.success(), "wasm-bindgen failed");
    Ok(())
}
