//! Optional test data that lives beside the checkout.

use std::io::Write;
use std::path::{Path, PathBuf};

/// The path of `relative` under `../shared`, or `None` after announcing that the test is skipped.
///
/// # Panics
/// If the path is missing and the variable `CI` is set: there, a skip would hide lost coverage.
pub fn shared(relative: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../shared")
        .join(relative);
    if path.exists() {
        return Some(path);
    }
    assert!(
        std::env::var_os("CI").is_none(),
        "../shared/{relative} is missing, and CI must not skip the tests that read it"
    );
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    // The harness captures `eprintln!`, but not writes to the handle itself.
    let _ = writeln!(
        std::io::stderr(),
        "skipped {test}: ../shared/{relative} is missing"
    );
    None
}
