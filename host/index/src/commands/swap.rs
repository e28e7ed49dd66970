//! `plugin swap`, `rollback`, `enable`, `disable` and `cancel`, as their operator sees them.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail, ensure};
use memo_sandbox::Plugin;

use super::running::{CommandRunner, watch};
use super::{Message, OpenFolder, SendMessage, progress};
use crate::generations::{Purpose, ReplayHandle, ReplayReport, Rescanner, startup};
use crate::update::Update;

const BUSY: &str =
    "another swap is under way: wait for it, or end it with `memo-host plugin cancel`";

pub fn swap(
    host: &CommandRunner,
    load: impl FnOnce(SendMessage) -> Result<Arc<Plugin>>,
    send: SendMessage,
) -> Result<()> {
    let _only_one = host.swapping.try_lock().context(BUSY)?;
    let (started, plugin) = (Instant::now(), load(send)?);
    let is_serving = || {
        host.served
            .get()
            .is_some_and(|view| view.plugin.is_same(&plugin))
    };
    let chain = host.chain()?;
    (plugin.check_own_prefixes(chain.origin()))
        .inspect_err(|_| host.wanted_prefixes.lock().clone_from(&plugin.prefixes))?;
    let handle = match under_way(host) {
        // One that was resumed after a restart has nobody watching it.
        Some(handle) if handle.plugin.is_same(&plugin) => handle,
        Some(_) => bail!(BUSY),
        None if is_serving() => {
            return send(Message::Output(format!("{plugin} is serving already\n")));
        }
        None => {
            let handle = ReplayHandle::new(plugin.clone(), Purpose::Swap);
            host.indexer
                .send(Update::Swap(handle.clone()))
                .map_err(|_| anyhow!("the host is stopping"))?;
            handle
        }
    };
    let mut last_failure = None;
    let outcome = watch(|| match handle.outcome.get() {
        Some(Ok(())) => Ok(is_serving().then_some(())),
        Some(Err(reason)) => {
            bail!("the swap has ended, and the old plugin goes on serving: {reason}")
        }
        None => {
            let ReplayReport {
                height, scanning, ..
            } = handle.report();
            let failure = scanning.and_then(|_| host.follower.rescan_failure());
            if let Some(reason) = failure.filter(|it| last_failure.as_ref() != Some(it)) {
                send(Message::Remark(format!(
                    "waiting: {}",
                    last_failure.insert(reason)
                )))?;
            }
            let doing = scanning.map_or("replaying", |_| "scanning");
            send(progress(doing, &host.chain()?, scanning.or(height))).map(|()| None)
        }
    });
    // This ends a swap that the operator has interrupted, and does nothing to one that is over.
    handle.cancel();
    outcome?;
    let (seconds, sha256) = (started.elapsed().as_secs_f64(), &plugin.sha256);
    send(Message::Output(format!(
        "{plugin} is serving after {seconds:.1} s; sha256 {sha256}\n"
    )))
}

pub fn previous(OpenFolder { store, sandbox, .. }: &OpenFolder) -> Result<Arc<Plugin>> {
    let entry = store
        .plugins
        .registry()?
        .and_then(|registry| registry.previous);
    let entry =
        entry.context("there is no previous plugin: this data folder has never been swapped")?;
    let plugin = startup::load(store, sandbox, &entry);
    Ok(Arc::new(
        plugin.context("the previous plugin no longer runs")?,
    ))
}

/// The plugin that serves, with these features turned on or off.
pub fn turned(host: &CommandRunner, names: &[String], on: bool) -> Result<Arc<Plugin>> {
    let view = host
        .served
        .get()
        .context("nothing is indexed yet: the node has not answered")?;
    // This also refuses an unknown name that is to be turned off.
    let plugin = view
        .plugin
        .with_features(&[view.plugin.features(), names].concat())?;
    let features = plugin
        .features()
        .iter()
        .filter(|it| on || !names.contains(it));
    Ok(Arc::new(
        plugin.with_features(&Vec::from_iter(features.cloned()))?,
    ))
}

pub fn cancel(host: &CommandRunner, send: SendMessage) -> Result<()> {
    let handle = under_way(host).context("no swap is under way")?;
    handle.cancel();
    ensure!(
        handle.outcome.wait().is_err(),
        "the swap was complete: undo it with `memo-host plugin rollback`"
    );
    send(Message::Output("the swap is cancelled\n".into()))
}

fn under_way(host: &CommandRunner) -> Option<Arc<ReplayHandle>> {
    host.replays
        .current()
        .filter(|handle| handle.purpose == Purpose::Swap)
}
