//! Says why a file cannot be a plugin, in terms that its author can act on.

use anyhow::{Result, bail, ensure};
use memo_primitives::Prefixes;
use wasmtime::Engine;
use wasmtime::component::Component;

use crate::contract::VERSION;
use crate::contract::types::Manifest;
use crate::limits;

const PACKAGE: &str = "memo:plugin/";
const NAME_BYTES: usize = 64;
const PREFIXES: usize = 32;
const PREFIX_BYTES: usize = 64;
const KEY_KINDS: usize = 512;
const FEATURES: usize = 32;

pub fn check_file(wasm: &[u8]) -> Result<()> {
    ensure!(
        wasm.len() <= limits::FILE_BYTES,
        "it is over the limit of {} MiB",
        limits::FILE_BYTES >> 20
    );
    match wasm {
        [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => bail!(
            "it is a core WASM module, and a plugin is a component: link it with \
             `-C linker=wasm-component-ld`, or run `wasm-tools component new` on it"
        ),
        [0, b'a', b's', b'm', ..] => Ok(()),
        _ => bail!("it is not a WASM file"),
    }
}

pub fn check_imports(engine: &Engine, component: &Component) -> Result<()> {
    for (name, _) in component.component_type().imports(engine) {
        // The world's own types are imported under bare names.
        if !name.contains(':') {
            continue;
        }
        let Some((_, version)) = name
            .strip_prefix(PACKAGE)
            .and_then(|rest| rest.split_once('@'))
        else {
            bail!(
                "it imports {name}, and the sandbox offers only {PACKAGE}state, {PACKAGE}archive and \
                 {PACKAGE}features: build it without std, for wasm32-unknown-unknown"
            );
        };
        if !version.starts_with(&format!("{VERSION}.")) {
            return Err(other_version(version));
        }
    }
    Ok(())
}

pub fn check_manifest(manifest: &Manifest) -> Result<()> {
    if manifest.contract_version != VERSION {
        return Err(other_version(manifest.contract_version));
    }
    let kinds = manifest.key_kinds.iter().map(|kind| &kind.name);
    // They end up on operators' terminals.
    let is_label =
        |text: &String| (1..=NAME_BYTES).contains(&text.len()) && !text.contains(char::is_control);
    ensure!(
        [&manifest.name, &manifest.version]
            .into_iter()
            .chain(kinds)
            .all(is_label),
        "its name, version and names of keys must each be 1 to {NAME_BYTES} bytes of plain text"
    );
    let prefixes = &manifest.prefixes;
    ensure!(
        (1..=PREFIXES).contains(&prefixes.len())
            && prefixes
                .iter()
                .all(|prefix| (1..=PREFIX_BYTES).contains(&prefix.len())),
        "it must have 1 to {PREFIXES} prefixes, of 1 to {PREFIX_BYTES} bytes each"
    );
    ensure!(
        manifest.key_kinds.len() <= KEY_KINDS,
        "it names over {KEY_KINDS} kinds of key"
    );
    Ok(())
}

pub fn check_features(features: &[String]) -> Result<()> {
    let is_plain = |it: u8| it.is_ascii_lowercase() || it.is_ascii_digit() || it == b'-';
    let is_name = |it: &String| (1..=NAME_BYTES).contains(&it.len()) && it.bytes().all(is_plain);
    ensure!(
        features.len() <= FEATURES && features.iter().all(is_name),
        "it may have {FEATURES} features, each named by 1 to {NAME_BYTES} lower-case letters, digits and -"
    );
    Ok(())
}

pub fn check_followed(Prefixes { kept, followed }: &Prefixes) -> Result<()> {
    ensure!(
        followed.len() <= PREFIXES && followed.iter().all(|it| kept.contains(it)),
        "each prefix whose spends it follows must be one of its manifest's"
    );
    Ok(())
}

fn other_version(version: impl std::fmt::Display) -> anyhow::Error {
    anyhow::anyhow!(
        "it is written for contract version {version}, and this host has version {VERSION}"
    )
}
