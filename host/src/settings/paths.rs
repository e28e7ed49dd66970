//! Paths as people write them where no shell expands them: in `.env`, a unit, or `--flag=~/path`.

use std::env;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::{PathBufValueParser, TypedValueParser};

const HOME_NAMES: [&str; 3] = ["~", "$HOME", "${HOME}"];

pub fn parser() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| expand(&path))
}

/// The first release took `~` for a folder's name, and what it stored there is still used.
pub fn data_dir_parser() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        let is_used = |path: &Path| path.join("FORMAT").exists();
        match expand(&path) {
            Ok(expanded) if is_used(&expanded) || !is_used(&path) => Ok(expanded),
            Err(error) if !is_used(&path) => Err(error),
            _ => Ok(path),
        }
    })
}

/// The host moves into its data folder, so a relative path would come to mean another file.
pub fn absolute_parser() -> impl TypedValueParser<Value = PathBuf> {
    parser().try_map(path::absolute)
}

pub fn is_unexpanded(path: &Path) -> bool {
    HOME_NAMES.iter().any(|name| path.starts_with(name))
}

fn expand(path: &Path) -> Result<PathBuf> {
    let Some(rest) = (HOME_NAMES.iter()).find_map(|name| path.strip_prefix(name).ok()) else {
        ensure!(
            !path.to_string_lossy().starts_with(['~', '$']),
            "only ~ and $HOME are expanded here: write the path out, or start it with ./"
        );
        return Ok(path.into());
    };
    let home = env::home_dir().context("this user has no home folder: write the path out")?;
    Ok(home.join(rest))
}
