//! Turns a [`Move`] into events, with the plugin's help.

use std::sync::Arc;

use anyhow::Result;
use serde_json::json;
use tracing::warn;

use super::frames::RETRACTED;
use super::mark::{BLOCK_END, Mark, Place};
use super::{Frames, Hindsight, Move};
use crate::index::{LAYERED_BLOCKS, Shown, View};
use crate::sandbox::{Context, Event, Source, Transaction};
use crate::store::BlockId;

/// Tells what one view holds, and what it no longer does.
pub struct Narrator {
    pub view: Arc<View>,
    hindsight: Arc<Hindsight>,
    context: Context,
}

impl Narrator {
    pub fn new(hindsight: Hindsight, context: Context) -> Self {
        Self {
            view: hindsight.view().clone(),
            hindsight: Arc::new(hindsight),
            context,
        }
    }

    /// Where a confirmed action cannot be told, the frames are a `reset` instead.
    pub fn tell(&self, change: &Move) -> Frames {
        self.try_tell(change).unwrap_or_else(|error| {
            warn!("subscribers are sent a reset: {error:#}");
            self.reset("the host could not tell of a block")
        })
    }

    fn try_tell(&self, change: &Move) -> Result<Frames> {
        let (mut frames, chain) = (Frames::default(), &self.view.chain);
        let (present, past): (Arc<dyn Source>, Arc<dyn Source>) =
            (self.view.clone(), self.hindsight.clone());
        let partly = |block, place| {
            Some(Mark {
                block,
                partly: Some(place),
            })
        };
        match *change {
            Move::Retract(block, before) => {
                for (place, event) in self.events_of(block, &past)?.iter().rev() {
                    if *place < before {
                        frames.push_action(RETRACTED, partly(block, *place), event);
                    }
                }
            }
            Move::Confirm(block, from) => {
                for ((rank, output), event) in self.events_of(block, &present)? {
                    if (rank, output) >= from {
                        let after = (rank, output.saturating_add(1));
                        frames.push_action("confirmed", partly(block, after), &event);
                    }
                }
                if let Some(height) = block.height.checked_sub(LAYERED_BLOCKS)
                    && let Some(settled) = chain.at(height)?
                {
                    for (_, event) in self.events_of(settled, &present)? {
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
                frames.push_notice("plugin", None, &json!(self.view.plugin.report()));
            }
            // They come before the chain's moves, so the client's place stays as it is.
            Move::Withdraw(ref gone) => return Ok(self.pending(RETRACTED, None, gone, &past)),
            Move::Pend(ref new) => return Ok(self.pending("pending", self.tip(), new, &present)),
        }
        Ok(frames)
    }

    fn reset(&self, reason: &str) -> Frames {
        let mut frames = Frames::default();
        (frames.outdates_filters, frames.is_reset) = (true, true);
        let tip = self.view.chain.tip();
        let (height, hash) = tip.map(|tip| (tip.height, tip.hash)).unzip();
        let data = json!({ "reason": reason, "height": height, "hash": hash });
        frames.push_notice("reset", self.tip(), &data);
        frames
    }

    fn push_block(&self, frames: &mut Frames, block: BlockId) -> Result<()> {
        let time = u64::from(self.view.chain.header(block)?.time) * 1000;
        let data = json!({ "height": block.height, "hash": block.hash, "time": time });
        frames.push_notice("block", Some(block.into()), &data);
        Ok(())
    }

    fn pending(
        &self,
        name: &str,
        id: Option<Mark>,
        shown: &[Arc<Shown>],
        source: &Arc<dyn Source>,
    ) -> Frames {
        let mut frames = Frames::default();
        for shown in shown {
            let events = shown.events.get_or_init(|| {
                let txid = shown.txid;
                let warn = |error: &_| warn!("pending transaction {txid} has no events: {error:#}");
                let events = self.announce(&shown.transaction, source);
                events.inspect_err(warn).ok().map(Arc::from)
            });
            match events {
                Some(events) => events
                    .iter()
                    .for_each(|event| frames.push_action(name, id, event)),
                None => frames.outdates_filters = true,
            }
        }
        frames
    }

    fn events_of(&self, id: BlockId, source: &Arc<dyn Source>) -> Result<Vec<(Place, Event)>> {
        let (block, mut events) = (self.view.chain.block(id)?, Vec::new());
        for transaction in block.transactions {
            let transaction = Transaction::mined(transaction, id.height, &block.header);
            let own = self.announce(&transaction, source)?.into_iter();
            events.extend(own.map(|event| ((transaction.rank, event.output), event)));
        }
        events.sort_by_key(|&(place, _)| place);
        Ok(events)
    }

    fn announce(&self, transaction: &Transaction, source: &Arc<dyn Source>) -> Result<Vec<Event>> {
        (self.view.plugin).announce(source.clone(), &self.context, transaction)
    }

    fn tip(&self) -> Option<Mark> {
        self.view.chain.tip().map(Mark::from)
    }
}
