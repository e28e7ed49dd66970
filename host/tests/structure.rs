//! The compiler forbids a cycle between crates. This forbids one between a crate's modules.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

type Graph = BTreeMap<String, BTreeSet<String>>;

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// Of a file, or of all under a folder, without comments.
fn code(path: &Path) -> String {
    if path.is_dir() {
        return entries(path).iter().map(|path| code(path)).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let lines = text.lines().filter(|it| !it.trim_start().starts_with("//"));
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    (text.split(|c: char| !c.is_alphanumeric() && c != '_')).filter(|word| !word.is_empty())
}

/// The first name of each path after `prefix`: `a` and `c` for `crate::{a::{b}, c}`.
fn names_after<'a>(code: &'a str, prefix: &str) -> Vec<&'a str> {
    let mut names = Vec::new();
    for rest in code.split(prefix).skip(1) {
        names.extend(words(rest).next());
        let mut depth = 0;
        for (at, c) in rest.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (0, _) => break,
                (1, ',') => names.extend(words(rest[at..].split('}').next().unwrap()).next()),
                _ => {}
            }
        }
    }
    names
}

fn graph(source: &Path) -> Graph {
    let stem = |path: &PathBuf| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let (roots, modules): (Vec<_>, Vec<_>) =
        (entries(source).into_iter()).partition(|it| ["lib", "main", "bin"].contains(&&*stem(it)));
    let mut homes: BTreeMap<_, _> = modules.iter().map(|it| (stem(it), stem(it))).collect();
    let root: String = (roots.iter().filter(|it| it.is_file()).map(|it| code(it))).collect();
    for export in root.split("pub use ").skip(1) {
        let mut path = words(export.split(';').next().unwrap()).filter(|word| *word != "self");
        let module = path.next().unwrap();
        for name in path {
            homes.entry(name.into()).or_insert(module.into());
        }
    }
    let uses = |module: &PathBuf| {
        let (code, own) = (code(module), stem(module));
        let mut names = names_after(&code, "crate::");
        if module.is_file() {
            names.extend(names_after(&code, "\nuse super::"));
        }
        let used = names.into_iter().filter_map(|name| homes.get(name));
        used.filter(|it| **it != own).cloned().collect()
    };
    modules.iter().map(|it| (stem(it), uses(it))).collect()
}

/// Drops the modules that use none of the others, until only cycles and their users are left.
fn cycles(mut graph: Graph) -> Graph {
    loop {
        let before = graph.clone();
        graph.retain(|_, used| used.iter().any(|it| before.contains_key(it)));
        if graph.len() == before.len() {
            return graph;
        }
    }
}

#[test]
fn no_crate_has_modules_in_a_cycle() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut crates = ["host", "decoder"]
        .map(|it| entries(&workspace.join(it)))
        .concat();
    crates.extend(["host", "tests", "pkg/wasm"].map(|it| workspace.join(it)));
    let sources: Vec<_> = (crates
        .iter()
        .map(|it| it.join("src"))
        .filter(|it| it.is_dir()))
    .collect();
    assert!(sources.len() > 10);
    for source in sources {
        assert_eq!(cycles(graph(&source)), Graph::new(), "{source:?}");
    }
}

#[test]
fn a_cycle_is_found_through_a_list_and_a_re_export() {
    let source = tempfile::tempdir().unwrap();
    for (name, code) in [
        ("lib.rs", "pub use self::a::{Other, Thing};"),
        ("a.rs", "use crate::{c::{X, Y}, b};"),
        ("b.rs", "use crate::Thing;"),
        ("c.rs", "// crate::a"),
    ] {
        fs::write(source.path().join(name), code).unwrap();
    }
    assert!(cycles(graph(source.path())).keys().eq(["a", "b"]));
}
