//! `plugin check`: replays a candidate into a scratch database, and compares.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use indicatif::HumanCount;
use itertools::{EitherOrBoth, Itertools};
use memo_sandbox::{Plugin, REJECTION_KIND};
use memo_store::{Stack, Store};

use super::{Message, OpenFolder, SendMessage, progress};
use crate::generations::{ConfirmedState, identity};
use crate::view::View;

const EXAMPLES: usize = 3;
const EXAMPLE_BYTES: usize = 120;
const CHANGES: [&str; 3] = ["added", "removed", "altered"];

/// By kind of key, and then as in `CHANGES`.
type Differences<'a> = BTreeMap<&'a str, [Tally; 3]>;

#[derive(Default)]
struct Tally {
    count: u64,
    examples: Vec<String>,
}

pub fn run(
    open: &OpenFolder,
    candidate: Arc<Plugin>,
    current: impl FnOnce(SendMessage) -> Result<Arc<View>>,
    send: SendMessage,
) -> Result<()> {
    send(Message::Output(manifest(&candidate)))?;
    // If the active plugin is stuck there is nothing to compare with, but its fix can still be checked.
    let current = match current(send) {
        Ok(view) => Some(view),
        Err(error) => {
            send(Message::Remark(format!("nothing is compared: {error:#}"))).map(|()| None)?
        }
    };
    let chain = match &current {
        Some(view) => view.chain.clone(),
        None => open
            .store
            .archive
            .chain()?
            .context("the data folder holds no blocks yet")?,
    };
    candidate.check_prefixes(chain.origin())?;

    let folder = tempfile::tempdir_in(&open.scratch)?;
    let store = Store::open(folder.path())?;
    let generation = store.state.create_generation(identity(&candidate))?;
    let mut replayed = ConfirmedState::open(store, candidate.clone(), generation)?;
    let started = Instant::now();
    replayed.advance_to_tip(&chain, |height| send(progress("checking", &chain, height)))?;
    let usage = candidate.usage();
    send(Message::Output(format!(
        "\nreplayed {} transactions in {:.1} s with {} fuel; the costliest used {:.1}% of its own\n",
        HumanCount(usage.transactions),
        started.elapsed().as_secs_f64(),
        HumanCount(usage.apply_fuel),
        usage.largest_share * 100.0
    )))?;

    let Some(current) = current else {
        return Ok(());
    };
    let plugins = [&*candidate, &current.plugin];
    let differences = compare(
        &current.confirmed,
        &replayed.view(&chain)?.confirmed,
        plugins,
    )?;
    send(Message::Output(report(&differences)?))?;
    match (
        identity(&candidate) == identity(&current.plugin),
        differences.is_empty(),
    ) {
        (true, false) => bail!(
            "its state version promises the writes of the active plugin, and they differ: raise it \
             before swapping"
        ),
        (true, true) => send(Message::Output("a swap would switch at once\n".into())),
        (false, _) => send(Message::Output("a swap would replay the archive\n".into())),
    }
}

fn manifest(plugin: &Plugin) -> String {
    let manifest = &plugin.manifest;
    let rows = [
        ("name", manifest.name.clone()),
        ("version", manifest.version.clone()),
        ("state version", manifest.state_version.to_string()),
        ("contract", manifest.contract_version.to_string()),
        ("prefixes", plugin.prefixes.to_hex().join(", ")),
        (
            "kinds of key",
            manifest.key_kinds.iter().map(|kind| &kind.name).join(", "),
        ),
        ("sha256", plugin.sha256.clone()),
    ];
    rows.map(|(label, value)| format!("{label:<15}{value}\n"))
        .concat()
}

fn compare<'a>(old: &Stack, new: &Stack, plugins: [&'a Plugin; 2]) -> Result<Differences<'a>> {
    let mut differences = Differences::new();
    let mut note = |change: usize, key: &[u8], value: &[u8]| {
        let kind = plugins
            .iter()
            .find_map(|plugin| plugin.kind_of(key))
            .unwrap_or("(unnamed)");
        let tally = &mut differences.entry(kind).or_default()[change];
        tally.count += 1;
        if tally.examples.len() < EXAMPLES {
            let value = value[..value.len().min(EXAMPLE_BYTES)].iter();
            let text: String = value
                .map(|&byte| {
                    if matches!(byte, b' '..=b'~') {
                        byte.into()
                    } else {
                        '.'
                    }
                })
                .collect();
            tally
                .examples
                .push(format!("{}  {text}", const_hex::encode(key)));
        }
    };
    old.rows().process_results(|old| {
        new.rows().process_results(|new| {
            for pair in old.merge_join_by(new, |(old, _), (new, _)| old.cmp(new)) {
                match pair {
                    EitherOrBoth::Right((key, value)) => note(0, &key, &value),
                    EitherOrBoth::Left((key, value)) => note(1, &key, &value),
                    EitherOrBoth::Both((_, old), (key, new)) if old != new => note(2, &key, &new),
                    EitherOrBoth::Both(..) => {}
                }
            }
        })
    })??;
    Ok(differences)
}

fn report(differences: &Differences) -> Result<String> {
    if differences.is_empty() {
        return Ok("\nno key would change, and there are no new rejections\n".into());
    }
    let row = |kind: &str, [a, b, c]: [String; 3]| format!("{kind:<28}{a:>12}{b:>12}{c:>12}\n");
    let mut text = format!("\n{}", row("kind of key", CHANGES.map(String::from)));
    for (kind, tallies) in differences {
        text += &row(
            kind,
            tallies
                .each_ref()
                .map(|tally| HumanCount(tally.count).to_string()),
        );
    }
    let rejections = differences
        .get(REJECTION_KIND)
        .map_or(0, |[added, ..]| added.count);
    writeln!(
        text,
        "\nnew rejections: {}\n\nexamples, as key and value:",
        HumanCount(rejections)
    )?;
    for (kind, tallies) in differences {
        for (change, tally) in CHANGES.iter().zip(tallies) {
            for example in &tally.examples {
                writeln!(text, "  {change} {kind}: {example}")?;
            }
        }
    }
    Ok(text + "\n")
}
