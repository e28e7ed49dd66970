//! Bundles the web page, and lists its files so that the binary embeds them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

/// What the bundler reads, from the top of the checkout.
const INPUTS: &[&str] = &[
    ".npmrc",
    "package.json",
    "package-lock.json",
    "pkg/scripts/licences.js",
    "pkg/src/client",
    "pkg/src/client.js",
    "pkg/src/decoder",
    "pkg/src/slim.js",
    "pkg/src/slp",
    "pkg/src/verify",
    "pkg/src/wallet",
    "web-demo/assets",
    "web-demo/build.js",
    "web-demo/index.html",
    "web-demo/src",
];
const WITHOUT_NODE: &str = "this host was built without Node 20.19 or later, so it has no web page; \
    its API is whole, and `make host` builds it with the page";

fn main() -> Result<()> {
    let checkout = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    // A build may not write to its source, so it works on a copy, which clippy and the build share.
    let copy = out_dir.join("../../memo-page");
    let site = out_dir.join("site");
    for folder in [copy.join("pkg"), copy.join("web-demo"), site.clone()] {
        _ = fs::remove_dir_all(folder);
    }
    for input in INPUTS {
        println!("cargo::rerun-if-changed={}", checkout.join(input).display());
        copy_all(&checkout.join(input), &copy.join(input))?;
    }

    if has_node() {
        bundle(&copy, &site)?;
    } else {
        println!("cargo::warning={WITHOUT_NODE}");
        println!("cargo::rerun-if-env-changed=PATH");
        copy_all(&copy.join("web-demo/assets"), &site.join("assets"))?;
        let script = format!("document.querySelector('p').textContent = {WITHOUT_NODE:?};");
        fs::write(site.join("assets/main.js"), script)?;
    }

    let mut table = String::new();
    for (name, path) in files_under(&site.join("assets"))? {
        table += &format!("({name:?}, include_bytes!({path:?})),");
    }
    Ok(fs::write(out_dir.join("assets.rs"), format!("&[{table}]"))?)
}

fn has_node() -> bool {
    let check = "process.exit(process.features.require_module ? 0 : 1)";
    let answers = |command: &mut Command| command.output().is_ok_and(|it| it.status.success());
    answers(Command::new("node").args(["-e", check]))
        && answers(Command::new("npm").arg("--version"))
}

fn bundle(copy: &Path, site: &Path) -> Result<()> {
    let generated = PathBuf::from(env::var("DEP_MEMO_JS_GENERATED")?);
    copy_all(&generated, &copy.join("pkg/src/generated"))?;
    let lock = fs::read(copy.join("package-lock.json"))?;
    let installed = copy.join("node_modules/.installed-lock");
    if fs::read(&installed).ok().as_ref() != Some(&lock) {
        let install = [
            "ci",
            "--omit=dev",
            "--ignore-scripts",
            "--no-audit",
            "--prefer-offline",
        ];
        run(Command::new("npm").args(install).current_dir(copy))
            .context("cannot install the page's libraries")?;
        fs::write(installed, lock)?;
    }
    run(Command::new("node")
        .arg(copy.join("web-demo/build.js"))
        .arg(site))
    .context("cannot bundle the page")
}

fn run(command: &mut Command) -> Result<()> {
    let output = command.output()?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(())
}

/// `from` is a file or a folder.
fn copy_all(from: &Path, to: &Path) -> Result<()> {
    for (name, path) in files_under(from)? {
        let target = if name.is_empty() {
            to.to_owned()
        } else {
            to.join(name)
        };
        fs::create_dir_all(target.parent().context("a file has a folder")?)?;
        fs::copy(path, target)?;
    }
    Ok(())
}

/// Each file's name under `root`, and its path, in a fixed order. Editors' hidden files are left out.
fn files_under(root: &Path) -> Result<Vec<(String, PathBuf)>> {
    let walk = WalkDir::new(root).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk
        .filter_entry(|it| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b"."))
    {
        let path = entry?.into_path();
        if path.is_file() {
            files.push((path.strip_prefix(root)?.display().to_string(), path));
        }
    }
    Ok(files)
}
