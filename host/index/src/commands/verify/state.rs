//! Holds the stored state to a replay of the archive.

use std::sync::Arc;

use anyhow::{Result, bail};
use itertools::Itertools;
use memo_store::Chain;

use super::report;
use crate::commands::differences::compare;
use crate::commands::{OpenFolder, SendMessage, progress};
use crate::generations::{ConfirmedState, identity, startup};

pub fn check(folder: &OpenFolder, chain: &Chain, send: SendMessage) -> Result<()> {
    let OpenFolder { store, sandbox, .. } = folder;
    let rebuilt = "is absent or outdated, and a host builds it from the archive";
    let Some(registry) = store.plugins.registry()? else {
        return report("state", rebuilt, send);
    };
    let Some(generation) = store.state.generation(registry.active.generation)? else {
        return report("state", rebuilt, send);
    };
    // The folder's own plugin would agree with any state that it has made.
    let own = sandbox
        .load_built_in()?
        .with_offered(&registry.active.features)?;
    let (is_own, is_built_in) = (
        identity(&own) == generation.identity,
        registry.active.built_in,
    );
    let plugin = Arc::new(match is_own {
        true => own,
        false => startup::load(store, sandbox, &registry.active)?,
    });
    plugin.check_prefixes(chain.origin())?;

    let mut held = ConfirmedState::open(store.clone(), plugin.clone(), generation)?;
    if !held.fits(chain)? {
        return report("state", rebuilt, send);
    }
    held.advance_to_tip(chain, |height| send(progress("indexing", chain, height)))?;
    let (_folder, replayed) = folder.replay(&plugin, chain, false, send)?;
    let differences = compare(
        &replayed.confirmed,
        &held.view(chain)?.confirmed,
        [&plugin; 2],
    )?;
    if !differences.is_empty() {
        let kinds = differences.iter().map(|(kind, tallies)| {
            format!("{kind}: {}", tallies.iter().map(|it| it.count).sum::<u64>())
        });
        bail!(
            "its state differs from a replay of its archive, in these kinds of key ({})",
            { kinds }.join(", ")
        );
    }
    let by = if is_own {
        "this binary's plugin"
    } else {
        "the folder's own plugin"
    };
    report(
        "state",
        &format!("equals a replay of the archive by {by}"),
        send,
    )?;

    if !is_built_in {
        let sha256 = &registry.active.plugin_sha256;
        let finding = format!(
            "{sha256} is not built in, and would answer every request. Unless you trust it, run `memo-host plugin swap --built-in`."
        );
        report("plugin", &finding, send)?;
    }
    let others = [registry.previous, registry.candidate]
        .into_iter()
        .flatten();
    if { others }.any(|it| it.generation != registry.active.generation) {
        report(
            "others",
            "the states for a rollback or an unfinished swap are not checked",
            send,
        )?;
    }
    Ok(())
}
