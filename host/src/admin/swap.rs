//! `plugin swap`, `plugin rollback` and `plugin cancel`, as their operator sees them.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::running::{Running, watch};
use super::{Message, Store, Tell, progress};
use crate::index::{Purpose, Ticket, Update};
use crate::sandbox::Plugin;

const BUSY: &str =
    "another swap is under way: wait for it, or end it with `memo-host plugin cancel`";

pub fn swap(host: &Running, load: impl FnOnce() -> Result<Arc<Plugin>>, tell: Tell) -> Result<()> {
    let _only_one = host.swapping.try_lock().context(BUSY)?;
    let (started, plugin) = (Instant::now(), load()?);
    let (name, version) = (&plugin.manifest.name, &plugin.manifest.version);
    let is_serving = || {
        host.status
            .view()
            .is_some_and(|view| view.plugin.sha256 == plugin.sha256)
    };
    let chain = host.chain()?;
    if !chain.origin().prefixes.cover(&plugin.prefixes) {
        host.status.want_prefixes(&plugin.prefixes);
        bail!(plugin.lacks(chain.origin()));
    }

    let ticket = match under_way(host) {
        // One that was resumed after a restart has nobody watching it.
        Some(ticket) if ticket.plugin.sha256 == plugin.sha256 => ticket,
        Some(_) => bail!(BUSY),
        None if is_serving() => {
            return tell(Message::Output(format!(
                "{name} {version} is serving already\n"
            )));
        }
        None => {
            let ticket = Ticket::new(plugin.clone(), Purpose::Swap);
            host.indexer
                .send(Update::Swap(ticket.clone()))
                .map_err(|_| anyhow!("the host is stopping"))?;
            ticket
        }
    };
    let outcome = watch(|| match ticket.outcome.get() {
        Some(Ok(())) => Ok(is_serving().then_some(())),
        Some(Err(reason)) => {
            bail!("the swap has ended, and the old plugin goes on serving: {reason}")
        }
        None => tell(progress(
            "replaying",
            &host.chain()?,
            ticket.report().height,
        ))
        .map(|()| None),
    });
    // If the operator has interrupted it. Otherwise it is over anyway.
    ticket.cancel();
    outcome?;
    let (seconds, sha256) = (started.elapsed().as_secs_f64(), &plugin.sha256);
    tell(Message::Output(format!(
        "{name} {version} is serving after {seconds:.1} s; sha256 {sha256}\n"
    )))
}

pub fn previous(
    Store {
        database, engine, ..
    }: &Store,
) -> Result<Arc<Plugin>> {
    let seat = database.roster()?.and_then(|roster| roster.previous);
    let seat =
        seat.context("there is no previous plugin: this data folder has never been swapped")?;
    let plugin = Plugin::load(engine, &database.plugin(&seat)?);
    Ok(Arc::new(
        plugin.context("the previous plugin no longer runs")?,
    ))
}

pub fn cancel(host: &Running, tell: Tell) -> Result<()> {
    let ticket = under_way(host).context("no swap is under way")?;
    ticket.cancel();
    ensure!(
        ticket.outcome.wait().is_err(),
        "the swap was complete: undo it with `memo-host plugin rollback`"
    );
    tell(Message::Output("the swap is cancelled\n".into()))
}

fn under_way(host: &Running) -> Option<Arc<Ticket>> {
    host.status
        .replay()
        .filter(|ticket| ticket.purpose == Purpose::Swap)
}
