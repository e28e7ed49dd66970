//! Turns a [`Move`] into the bytes of server-sent events.

use std::sync::Arc;

use anyhow::Result;
use axum::body::Bytes;
use serde_json::json;
use tracing::warn;

use super::mark::{BLOCK_END, Mark, Place};
use super::{Filter, Move};
use crate::index::{LAYERED_BLOCKS, Shown, View};
use crate::sandbox::{Context, Event, Transaction};
use crate::store::BlockId;

#[derive(Default)]
pub struct Frames {
    frames: Vec<Frame>,
    /// Something happened whose tags are not known, so no filter can be trusted.
    outdates_filters: bool,
    /// The frames end with a `reset`, which makes the rest of the chain's moves pointless.
    pub is_reset: bool,
}

struct Frame {
    /// `None` for the host's own events, which everyone gets.
    tags: Option<Vec<Vec<u8>>>,
    bytes: Bytes,
}

/// Tells what one view holds.
pub struct Narrator {
    pub view: Arc<View>,
    pub context: Context,
}

impl Frames {
    pub fn is_empty(&self) -> bool {
        self.frames.is_empty() && !self.outdates_filters
    }

    pub fn bytes(&self) -> usize {
        self.frames.iter().map(|frame| frame.bytes.len()).sum()
    }

    pub fn outdate(&self, filter: &Filter) -> bool {
        let mut tags = self.frames.iter().filter_map(|frame| frame.tags.as_deref());
        self.outdates_filters || tags.any(|tags| filter.is_outdated_by(tags))
    }

    pub fn passing(&self, filter: &Filter) -> impl Iterator<Item = Bytes> {
        let passes = |frame: &&Frame| frame.tags.as_deref().is_none_or(|tags| filter.passes(tags));
        self.frames
            .iter()
            .filter(passes)
            .map(|frame| frame.bytes.clone())
    }

    fn push(&mut self, name: &str, id: Option<Mark>, data: &str, tags: Option<&[Vec<u8>]>) {
        let id = id.map(|id| format!("id: {id}\n")).unwrap_or_default();
        // In JSON a line break is only ever white space, and here it would end the field.
        let data = data.replace(['\r', '\n'], " ");
        self.frames.push(Frame {
            tags: tags.map(<[_]>::to_vec),
            bytes: format!("event: {name}\n{id}data: {data}\n\n").into(),
        });
    }

    fn push_action(&mut self, name: &str, id: Option<Mark>, event: &Event) {
        self.push(name, id, &event.data, Some(&event.tags));
    }
}

impl Narrator {
    /// Where a confirmed action cannot be told, the frames are a `reset` instead.
    pub fn tell(&self, change: &Move) -> Frames {
        self.try_tell(change).unwrap_or_else(|error| {
            warn!("subscribers are sent a reset: {error:#}");
            self.reset("the host could not tell of a block")
        })
    }

    fn try_tell(&self, change: &Move) -> Result<Frames> {
        let (mut frames, chain) = (Frames::default(), &self.view.chain);
        let partly = |block, place| {
            Some(Mark {
                block,
                partly: Some(place),
            })
        };
        match *change {
            Move::Retract(block, before) => {
                for (place, event) in self.events_of(block)?.iter().rev() {
                    if *place < before {
                        frames.push_action("retracted", partly(block, *place), event);
                    }
                }
            }
            Move::Confirm(block, from) => {
                for ((rank, output), event) in self.events_of(block)? {
                    if (rank, output) >= from {
                        let after = (rank, output.saturating_add(1));
                        frames.push_action("confirmed", partly(block, after), &event);
                    }
                }
                if let Some(height) = block.height.checked_sub(LAYERED_BLOCKS)
                    && let Some(settled) = chain.at(height)?
                {
                    for (_, event) in self.events_of(settled)? {
                        frames.push_action("final", partly(block, BLOCK_END), &event);
                    }
                }
                self.push_block(&mut frames, block)?;
            }
            Move::Shrink => chain
                .tip()
                .map_or(Ok(()), |tip| self.push_block(&mut frames, tip))?,
            Move::Reset(ref reason) => return Ok(self.reset(reason)),
            Move::Plugin => {
                frames.outdates_filters = true;
                frames.push(
                    "plugin",
                    None,
                    &json!(self.view.plugin.report()).to_string(),
                    None,
                );
            }
            // They come before the chain's moves, so the client's place stays as it is.
            Move::Withdraw(ref gone) => self.push_pending(&mut frames, "retracted", None, gone),
            Move::Pend(ref new) => self.push_pending(&mut frames, "pending", self.tip(), new),
        }
        Ok(frames)
    }

    fn reset(&self, reason: &str) -> Frames {
        let mut frames = Frames {
            outdates_filters: true,
            is_reset: true,
            ..Frames::default()
        };
        let tip = self.view.chain.tip();
        let (height, hash) = tip.map(|tip| (tip.height, tip.hash)).unzip();
        let data = json!({ "reason": reason, "height": height, "hash": hash });
        frames.push("reset", self.tip(), &data.to_string(), None);
        frames
    }

    fn push_block(&self, frames: &mut Frames, block: BlockId) -> Result<()> {
        let time = u64::from(self.view.chain.header(block)?.time) * 1000;
        let data = json!({ "height": block.height, "hash": block.hash, "time": time });
        frames.push("block", Some(block.into()), &data.to_string(), None);
        Ok(())
    }

    fn push_pending(
        &self,
        frames: &mut Frames,
        name: &str,
        id: Option<Mark>,
        shown: &[Arc<Shown>],
    ) {
        for shown in shown {
            let events = shown.events.get_or_init(|| {
                let events = self.announce(&shown.transaction);
                let warn = |error: &_| {
                    warn!(
                        "pending transaction {} has no events: {error:#}",
                        shown.txid
                    )
                };
                events.inspect_err(warn).ok().map(Arc::from)
            });
            match events {
                Some(events) => events
                    .iter()
                    .for_each(|event| frames.push_action(name, id, event)),
                None => frames.outdates_filters = true,
            }
        }
    }

    fn events_of(&self, id: BlockId) -> Result<Vec<(Place, Event)>> {
        let (block, mut events) = (self.view.chain.block(id)?, Vec::new());
        for transaction in block.transactions {
            let transaction = Transaction::mined(transaction, id.height, &block.header);
            let own = self.announce(&transaction)?.into_iter();
            events.extend(own.map(|event| ((transaction.rank, event.output), event)));
        }
        events.sort_by_key(|&(place, _)| place);
        Ok(events)
    }

    fn announce(&self, transaction: &Transaction) -> Result<Vec<Event>> {
        self.view
            .plugin
            .announce(self.view.clone(), &self.context, transaction)
    }

    fn tip(&self) -> Option<Mark> {
        self.view.chain.tip().map(Mark::from)
    }
}
