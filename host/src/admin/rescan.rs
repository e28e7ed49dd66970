//! `rescan`: asks the follower for a wider archive, and watches it being filled.

use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::running::{Running, watch};
use super::{Message, Tell, progress};
use crate::sandbox::Plugin;
use crate::store::{Origin, Widening};

pub fn run(
    host: &Running,
    plugin: Option<&Plugin>,
    start_height: Option<u32>,
    tell: Tell,
) -> Result<()> {
    let (database, chain) = (&host.store.database, host.chain()?);
    ensure!(
        chain.tip().is_some(),
        "no block is archived yet, so there is nothing to scan again"
    );
    let archived = chain.origin();
    let wanted = plugin.map_or_else(
        || host.status.wanted_prefixes(),
        |plugin| plugin.prefixes.clone(),
    );
    let lowest = start_height.or(host.start_height).unwrap_or(u32::MAX);
    let mut origin = Origin {
        start_height: archived.start_height.min(lowest),
        prefixes: archived.prefixes.with(&wanted),
        ..archived.clone()
    };

    match database.widening()? {
        Some(under_way) if under_way.origin.covers(&origin) => origin = under_way.origin,
        Some(_) => bail!("another rescan is under way: `memo-host rescan` waits for it"),
        None if archived.covers(&origin) => {
            let remark =
                "the archive lacks nothing; give a plugin's file or a lower --start-block-height";
            return tell(Message::Remark(remark.into()));
        }
        None => {
            host.status.rescanning.recovered("rescanning again");
            database.widen(
                &Widening {
                    origin: origin.clone(),
                    cursor: None,
                },
                &[],
            )?;
            let _ = host.follower.try_send(());
        }
    }

    let mut last_trouble = None;
    watch(|| {
        let (widening, chain) = (database.widening()?, host.chain()?);
        let trouble = host.status.rescanning.lasting(Duration::ZERO);
        let Some(widening) = widening else {
            ensure!(
                chain.origin().covers(&origin),
                trouble.unwrap_or("the rescan has ended".into())
            );
            return Ok(Some(()));
        };
        let trouble = trouble.or_else(|| host.status.node_link.lasting(Duration::ZERO));
        if let Some(reason) = trouble.filter(|reason| last_trouble.as_ref() != Some(reason)) {
            tell(Message::Remark(format!(
                "waiting: {}",
                last_trouble.insert(reason)
            )))?;
        }
        let height = widening.cursor.map(|block| block.height);
        tell(progress(
            "scanning",
            &chain.with_origin(widening.origin),
            height,
        ))
        .map(|()| None)
    })?;
    if origin.start_height < archived.start_height {
        host.view_at_tip(tell)?;
    }
    let (prefixes, start) = (origin.prefixes.to_hex().join(", "), origin.start_height);
    tell(Message::Output(format!(
        "the archive holds scripts that start {prefixes}, from height {start}\n"
    )))
}
