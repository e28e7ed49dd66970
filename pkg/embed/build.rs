//! Compiles the package's WASM modules, generates their glue, and lists them with the wrapper's modules.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

const WASM_TARGET: &str = "wasm32-unknown-unknown";
/// The folders of `pkg/src` whose modules a page loads.
const MODULE_FOLDERS: [&str; 2] = ["decoder", "client"];
const ENTRIES: [&str; 2] = ["slim.js", "client.js"];

struct Module {
    package: &'static str,
    profile: &'static str,
    cfgs: &'static [&'static str],
    glue: &'static str,
    file: &'static str,
}

/// WASM has no wide product of 64 bits, so 32-bit limbs are twice as fast, and smaller. Modules of
/// one profile share these, or each would compile the other's libraries again.
const SMALL_CFGS: &[&str] = &[r#"cpubits="32""#, r#"sha2_backend_soft="compact""#];

const MODULES: [Module; 3] = [
    Module {
        package: "memo-wasm",
        profile: "release",
        cfgs: &[],
        glue: "glue",
        file: "memo-decoder.wasm",
    },
    Module {
        package: "memo-verifier",
        profile: "small",
        cfgs: SMALL_CFGS,
        glue: "verifier",
        file: "memo-verifier.wasm",
    },
    Module {
        package: "memo-slp",
        profile: "small",
        cfgs: SMALL_CFGS,
        glue: "slp",
        file: "memo-slp.wasm",
    },
];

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
        "pkg/wasm/runtime.rs",
        "pkg/wasm/slp",
        "pkg/wasm/src",
        "pkg/wasm/verifier",
    ] {
        watch(&workspace.join(input));
    }

    let mut files = Vec::new();
    let generated = out_dir.join("generated");
    for module @ Module { glue, file, .. } in &MODULES {
        compile(module, &workspace.canonicalize()?, &generated)?;
        fs::rename(
            generated.join(format!("{glue}_bg.wasm")),
            generated.join(file),
        )?;
        for name in [
            format!("{glue}.js"),
            format!("{glue}.d.ts"),
            file.to_string(),
        ] {
            files.push((format!("generated/{name}"), generated.join(name)));
        }
    }
    println!("cargo::metadata=generated={}", generated.display());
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

fn compile(module: &Module, workspace: &Path, generated: &Path) -> Result<()> {
    // The outer cargo holds the lock on its own target folder. This one lies beside OUT_DIR's
    // parent, so that clippy and the build share it.
    let target_dir = Path::new(&env::var("OUT_DIR")?).join("../../memo-js-target");
    // Panic messages would otherwise publish the builder's folders.
    let mut flags = format!("--remap-path-prefix={}=", workspace.display());
    if let Ok(home) = env::var("CARGO_HOME") {
        write!(flags, "\x1f--remap-path-prefix={home}=cargo")?;
    }
    for cfg in module.cfgs {
        write!(flags, "\x1f--cfg={cfg}")?;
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
        .args([
            "--package",
            module.package,
            "--profile",
            module.profile,
            "--target",
            WASM_TARGET,
        ])
        .env("CARGO_ENCODED_RUSTFLAGS", flags)
        .status();
    ensure!(
        built.context("cannot run cargo")?.success(),
        "the bindings did not build; if their target is missing, run `rustup target add {WASM_TARGET}`"
    );
    let wasm = format!(
        "{WASM_TARGET}/{}/{}.wasm",
        module.profile,
        module.package.replace('-', "_")
    );
    let bound = cargo("run")
        .args(["--package", "memo-bindgen", "--"])
        .arg(target_dir.join(wasm))
        .arg(generated)
        .arg(module.glue)
        .status();
    ensure!(bound?.success(), "wasm-bindgen failed");
    Ok(())
}
