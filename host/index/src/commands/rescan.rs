//! `rescan`: asks the follower for a wider archive, and watches it being filled.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use memo_primitives::Origin;
use memo_sandbox::Plugin;

use super::running::{CommandRunner, watch};
use super::{Message, SendMessage, progress};
use crate::generations::Rescanner;

pub fn run(
    host: &CommandRunner,
    plugin: Option<&Plugin>,
    start_height: Option<u32>,
    send: SendMessage,
) -> Result<()> {
    let (store, chain) = (&host.folder.store, host.chain()?);
    ensure!(
        chain.tip().is_some(),
        "no block is archived yet, so there is nothing to scan again"
    );
    let archived = chain.origin();
    let wanted = plugin.map_or_else(
        || host.wanted_prefixes.lock().clone(),
        |plugin| plugin.prefixes.clone(),
    );
    let lowest = start_height.or(host.start_height).unwrap_or(u32::MAX);
    let mut origin = Origin {
        start_height: archived.start_height.min(lowest),
        prefixes: archived.prefixes.with(&wanted),
        ..archived.clone()
    };

    match store.archive.rescan()? {
        Some(under_way) if under_way.origin.covers(&origin) => origin = under_way.origin,
        Some(_) => bail!("another rescan is under way: `memo-host rescan` waits for it"),
        None if archived.covers(&origin) => {
            let remark =
                "the archive lacks nothing; give a plugin's file or a lower --start-block-height";
            return send(Message::Remark(remark.into()));
        }
        None => host.follower.start_rescan(&store.archive, origin.clone())?,
    }

    let mut last_failure = None;
    watch(|| {
        let (rescan, chain) = (store.archive.rescan()?, host.chain()?);
        let failure = host.follower.rescan_failure();
        let Some(rescan) = rescan else {
            ensure!(
                chain.origin().covers(&origin),
                failure.unwrap_or("the rescan has ended".into())
            );
            return Ok(Some(()));
        };
        let failure = failure.or_else(|| host.source.failing_for(Duration::ZERO));
        if let Some(reason) = failure.filter(|reason| last_failure.as_ref() != Some(reason)) {
            send(Message::Remark(format!(
                "waiting: {}",
                last_failure.insert(reason)
            )))?;
        }
        let height = rescan.cursor.map(|block| block.height);
        send(progress(
            "scanning",
            &chain.with_origin(rescan.origin),
            height,
        ))
        .map(|()| None)
    })?;
    if origin.start_height < archived.start_height {
        host.view_at_tip(send)?;
    }
    let (prefixes, start) = (&origin.prefixes, origin.start_height);
    send(Message::Output(format!(
        "the archive holds scripts that start {prefixes}, from height {start}\n"
    )))
}
