//! `plugin swap`, `plugin rollback` and `plugin cancel`, as their operator sees them.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail, ensure};
use memo_sandbox::Plugin;

use super::running::{CommandRunner, watch};
use super::{Message, OpenFolder, SendMessage, progress};
use crate::generations::{Purpose, ReplayHandle};
use crate::update::Update;

const BUSY: &str =
    "another swap is under way: wait for it, or end it with `memo-host plugin cancel`";

pub fn swap(
    host: &CommandRunner,
    load: impl FnOnce() -> Result<Arc<Plugin>>,
    send: SendMessage,
) -> Result<()> {
    let _only_one = host.swapping.try_lock().context(BUSY)?;
    let (started, plugin) = (Instant::now(), load()?);
    let (name, version) = (&plugin.manifest.name, &plugin.manifest.version);
    let is_serving = || {
        host.served
            .get()
            .is_some_and(|view| view.plugin.sha256 == plugin.sha256)
    };
    let chain = host.chain()?;
    (plugin.check_prefixes(chain.origin()))
        .inspect_err(|_| host.wanted_prefixes.lock().clone_from(&plugin.prefixes))?;
    let handle = match under_way(host) {
        // One that was resumed after a restart has nobody watching it.
        Some(handle) if handle.plugin.sha256 == plugin.sha256 => handle,
        Some(_) => bail!(BUSY),
        None if is_serving() => {
            return send(Message::Output(format!(
                "{name} {version} is serving already\n"
            )));
        }
        None => {
            let handle = ReplayHandle::new(plugin.clone(), Purpose::Swap);
            host.indexer
                .send(Update::Swap(handle.clone()))
                .map_err(|_| anyhow!("the host is stopping"))?;
            handle
        }
    };
    let outcome = watch(|| match handle.outcome.get() {
        Some(Ok(())) => Ok(is_serving().then_some(())),
        Some(Err(reason)) => {
            bail!("the swap has ended, and the old plugin goes on serving: {reason}")
        }
        None => send(progress(
            "replaying",
            &host.chain()?,
            handle.report().height,
        ))
        .map(|()| None),
    });
    // This ends a swap that the operator has interrupted, and does nothing to one that is over.
    handle.cancel();
    outcome?;
    let (seconds, sha256) = (started.elapsed().as_secs_f64(), &plugin.sha256);
    send(Message::Output(format!(
        "{name} {version} is serving after {seconds:.1} s; sha256 {sha256}\n"
    )))
}

pub fn previous(OpenFolder { store, sandbox, .. }: &OpenFolder) -> Result<Arc<Plugin>> {
    let entry = store
        .plugins
        .registry()?
        .and_then(|registry| registry.previous);
    let entry =
        entry.context("there is no previous plugin: this data folder has never been swapped")?;
    let plugin = sandbox.load(&store.plugins.wasm(&entry)?);
    Ok(Arc::new(
        plugin.context("the previous plugin no longer runs")?,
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
