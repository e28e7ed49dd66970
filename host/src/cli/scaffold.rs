//! `plugin new`: the example plugin, as a crate of its own.

use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::print;
use crate::settings::paths;

const SOURCE: &str = include_str!("../../../decoder/example/src/lib.rs");
const CARGO_CONFIG: &str = r#"# This linker comes with Rust, and makes the module a component.
[target.wasm32-unknown-unknown]
linker = "wasm-component-ld"
"#;
const LONGEST_NAME: usize = 64;

#[derive(Args)]
pub struct Arguments {
    /// A new or empty folder, whose name becomes the plugin's
    #[arg(value_parser = paths::parser())]
    folder: PathBuf,

    /// This project's repository [default: the clone that this binary was built from]
    #[arg(long, value_name = "URL")]
    git: Option<String>,
}

pub fn run(Arguments { folder, git }: &Arguments) -> Result<()> {
    let name = crate_name(&path::absolute(folder)?)?;
    let is_vacant = fs::read_dir(folder).map_or(!folder.exists(), |mut it| it.next().is_none());
    ensure!(
        is_vacant,
        "{} is not empty, and nothing is overwritten: name a new folder",
        folder.display()
    );
    let repository = git.clone().map_or_else(own_clone, Ok)?;
    for (file, content) in [
        ("Cargo.toml", &*manifest(&name, &repository)),
        ("src/lib.rs", SOURCE),
        (".cargo/config.toml", CARGO_CONFIG),
        (".gitignore", "/target\n"),
    ] {
        let path = folder.join(file);
        (fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, content)))
        .with_context(|| format!("cannot write {}", path.display()))?;
    }
    print(&format!(
        "Made the plugin {name}, which adds bookmarks to Memo. Edit src/lib.rs, and then in {}:\n\n  \
         cargo test\n  \
         rustup target add wasm32-unknown-unknown\n  \
         cargo build --release --target wasm32-unknown-unknown\n  \
         memo-host plugin swap target/wasm32-unknown-unknown/release/{}.wasm --data-dir DATA",
        folder.display(),
        name.replace('-', "_"),
    ))
}

fn crate_name(folder: &Path) -> Result<String> {
    let last = folder
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let words = last
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|it| !it.is_empty());
    let name = Vec::from_iter(words).join("-");
    ensure!(
        name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.len() <= LONGEST_NAME,
        "{last:?} cannot name a crate: start the folder's name with a letter from a to z, and keep it within {LONGEST_NAME}"
    );
    ensure!(
        !["memo", "memo-plugin", "memo-decoder"].contains(&&*name.replace('_', "-")),
        "{name} is the name of a part of memo-host: choose another folder"
    );
    Ok(name)
}

fn own_clone() -> Result<String> {
    let clone = Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .filter(|it| it.join(".git").exists());
    let clone = clone.context("name this project's repository with --git URL")?;
    Ok(format!("file://{}", clone.display()))
}

fn manifest(name: &str, repository: &str) -> String {
    // JSON's strings are TOML's too.
    let repository = serde_json::Value::from(repository);
    format!(
        r#"[package]
name = "{name}"
version = "0.1.0"
edition = "2024"

[lib]
crate-type = ["cdylib"]

[dependencies]
memo-plugin = {{ git = {repository} }}

[profile.release]
lto = true
strip = true

# So that it builds inside another workspace too.
[workspace]
"#
    )
}
