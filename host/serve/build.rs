//! Lists the web page's assets, so that the binary embeds them.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;

fn main() -> Result<()> {
    let assets = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../web-demo/assets");
    println!("cargo::rerun-if-changed={}", assets.display());
    let (entries, out_dir) = (asset_entries(&assets, "")?, env::var("OUT_DIR")?);
    Ok(fs::write(
        PathBuf::from(out_dir).join("assets.rs"),
        format!("&[{entries}]"),
    )?)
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
