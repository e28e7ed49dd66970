//! `plugin check`: replays a candidate into a scratch database, and compares.

use std::fmt::Write;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use indicatif::HumanCount;
use itertools::Itertools;
use memo_sandbox::{Plugin, REJECTION_KIND};

use super::differences::{CHANGES, Differences, compare};
use super::{Message, OpenFolder, SendMessage};
use crate::generations::identity;
use crate::view::View;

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

    let started = Instant::now();
    let (_folder, replayed) = open.replay(&candidate, &chain, true, send)?;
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
    let differences = compare(&current.confirmed, &replayed.confirmed, plugins)?;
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
        ("prefixes", plugin.prefixes.to_string()),
        ("features", features(plugin)),
        (
            "kinds of key",
            manifest.key_kinds.iter().map(|kind| &kind.name).join(", "),
        ),
        ("sha256", plugin.sha256.clone()),
    ];
    rows.map(|(label, value)| format!("{label:<15}{value}\n"))
        .concat()
}

fn features(plugin: &Plugin) -> String {
    let state = |name| {
        if plugin.features().contains(name) {
            "on"
        } else {
            "off"
        }
    };
    let mut offered = plugin
        .offered
        .iter()
        .map(|name| format!("{name} ({})", state(name)));
    match plugin.offered.is_empty() {
        true => "none".into(),
        false => offered.join(", "),
    }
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
