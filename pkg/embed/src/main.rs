//! `memo-js FOLDER` writes the WASM and its glue to `FOLDER/generated`.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let folder = env::args_os().nth(1).map(PathBuf::from);
    let folder = folder.ok_or_else(|| io::Error::other("usage: memo-js FOLDER"))?;
    fs::create_dir_all(folder.join("generated"))?;
    for (path, content) in memo_js::FILES {
        if path.starts_with("generated/") {
            fs::write(folder.join(path), content)?;
        }
    }
    Ok(())
}
