//! `verify`: rechecks a folder that someone else has filled. It works on a copy, which it may change.

mod archive;
mod sample;
mod state;

use std::sync::Arc;

use anyhow::{Context, Result};
use memo_source::Source;

use super::{Message, OpenFolder, SendMessage};

/// How many blocks to compare in full, and with what.
pub struct Sample {
    pub source: Arc<dyn Source>,
    pub blocks: usize,
}

const OFFLINE: &str = "Headers do not show offline that the archive's transactions are their blocks', or all of them. \
    To compare blocks, name a node with the RPC_ settings, or peers with PEER or --public.";

/// Fails with the first fault.
pub fn verify(folder: &OpenFolder, sample: Option<Sample>, send: SendMessage) -> Result<()> {
    let chain = folder
        .store
        .archive
        .chain()?
        .filter(|it| it.tip().is_some());
    let chain = chain.context("it holds no blocks")?;
    let filled = archive::check(&chain, send)?;
    state::check(folder, &chain, send)?;
    if folder.store.archive.rescan()?.is_some() {
        report(
            "rescan",
            "is unfinished, and what it has fetched is not checked",
            send,
        )?;
    }
    match sample {
        Some(sample) => sample::check(&chain, &sample, &filled, send),
        None => report("blocks", &format!("not compared. {OFFLINE}"), send),
    }
}

fn report(part: &str, finding: &str, send: SendMessage) -> Result<()> {
    send(Message::Output(format!("{part:<9}{finding}\n")))
}
