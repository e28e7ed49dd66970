//! Files that only spare work after a restart.

use std::path::Path;
use std::{fs, io};

/// By rename, so that a kill leaves the old file or the new.
pub fn replace_file(path: &Path, content: &[u8]) -> io::Result<()> {
    let draft = path.with_extension("new");
    fs::write(&draft, content)?;
    fs::rename(draft, path)
}
