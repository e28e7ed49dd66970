//! The example plugin and the hostile one, built from source.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use flate2::read::GzDecoder;

const TARGET: &str = "wasm32-unknown-unknown";

/// Memo with bookmarks.
pub fn example() -> &'static [u8] {
    static WASM: LazyLock<Vec<u8>> = LazyLock::new(|| build("memo-bookmarks"));
    &WASM
}

/// The built-in plugin of the first release, for `memo:plugin@1.0.0`.
pub fn first_release() -> Vec<u8> {
    let mut wasm = Vec::new();
    let packed = &include_bytes!("../data/format-1/plugin.wasm.gz")[..];
    GzDecoder::new(packed)
        .read_to_end(&mut wasm)
        .expect("it is gzip");
    wasm
}

/// `script` is words such as `apply=loop`; `tests/hostile` lists them.
pub fn hostile(script: &str) -> Vec<u8> {
    static WASM: LazyLock<Vec<u8>> = LazyLock::new(|| build("memo-hostile"));
    let blank = format!("SCRIPT:{}", ".".repeat(script.len().max(1)));
    patched(&WASM, &blank, &format!("SCRIPT:{script:.<1}"))
}

/// With each `old` overwritten by `new`, which is as long.
#[track_caller]
pub fn patched(wasm: &[u8], old: &str, new: &str) -> Vec<u8> {
    let mut changed = wasm.to_vec();
    let windows = wasm.windows(old.len()).enumerate();
    let places: Vec<_> = windows
        .filter(|(_, bytes)| *bytes == old.as_bytes())
        .collect();
    assert!(!places.is_empty(), "the plugin has no {old:?}");
    for (start, _) in places {
        changed[start..][..old.len()].copy_from_slice(new.as_bytes());
    }
    changed
}

fn build(package: &str) -> Vec<u8> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let target_dir =
        env::var_os("CARGO_TARGET_DIR").map_or(workspace.join("target"), PathBuf::from);
    // The cargo that runs a test may hold the lock on the usual folder.
    let target_dir = target_dir.join("test-plugins");
    let output = Command::new(env!("CARGO"))
        .current_dir(&workspace)
        .args([
            "rustc",
            "--locked",
            "--package",
            package,
            "--profile",
            "plugin",
        ])
        .args(["--target", TARGET, "--crate-type", "cdylib", "--target-dir"])
        .arg(&target_dir)
        .args(["--", "-C", "linker=wasm-component-ld"])
        .output()
        .expect("cargo should run");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let file = format!("{TARGET}/plugin/{}.wasm", package.replace('-', "_"));
    fs::read(workspace.join(target_dir).join(file)).expect("cargo should have left the plugin")
}
