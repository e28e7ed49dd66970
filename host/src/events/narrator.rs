//! Turns a [`Plan`] into events, a piece at a time, with the plugin's help.

use std::sync::Arc;

use anyhow::Result;
use serde_json::json;
use tracing::warn;

use super::frames::{PIECE_BYTES, RETRACTED};
use super::mark::{BLOCK_END, Mark, Place};
use super::plan::{self, Move, Pending, Plan};
use super::{Frames, Hindsight};
use crate::index::View;
use crate::sandbox::{Announcement, Context, Source, Transaction};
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

    /// Takes about a piece of frames off the start of `plan`. Where a confirmed action cannot be
    /// told, they are a `reset` instead.
    pub fn tell(&self, plan: &mut Plan) -> Frames {
        let mut frames = Frames::default();
        while frames.bytes() < PIECE_BYTES
            && let Some(next) = plan.pop_front()
        {
            match self.tell_part(next, &mut frames) {
                Ok(rest) => rest.into_iter().for_each(|rest| plan.push_front(rest)),
                Err(error) => {
                    warn!("subscribers are sent a reset: {error:#}");
                    *plan = plan::reset("the host could not tell of a block", &self.view);
                }
            }
        }
        frames
    }

    /// Returns what is left of the move.
    fn tell_part(&self, next: Move, frames: &mut Frames) -> Result<Option<Move>> {
        let partly = |block, place| {
            Some(Mark {
                block,
                partly: Some(place),
            })
        };
        Ok(match next {
            Move::Retract(block, before) => {
                let rest = self.tell_block(block, (0, before.0), true, frames, |place| {
                    (place < before).then(|| (RETRACTED, partly(block, place)))
                })?;
                rest.map(|rank| Move::Retract(block, (rank + 1, 0)))
            }
            Move::Confirm(block, from) => {
                let ranks = (from.0, u32::MAX);
                let rest = self.tell_block(block, ranks, false, frames, |(rank, output)| {
                    let after = (rank, output.saturating_add(1));
                    ((rank, output) >= from).then(|| ("confirmed", partly(block, after)))
                })?;
                rest.map(|rank| Move::Confirm(block, (rank, 0)))
            }
            Move::Finalize { by, from_rank } => {
                let Some(block) = plan::made_final_by(by, &self.view.chain)? else {
                    return Ok(None);
                };
                let rest = self.tell_block(block, (from_rank, u32::MAX), false, frames, |_| {
                    Some(("final", partly(by, BLOCK_END)))
                })?;
                rest.map(|from_rank| Move::Finalize { by, from_rank })
            }
            Move::Block(block) => {
                let time = u64::from(self.view.chain.header(block)?.time) * 1000;
                let data = json!({ "height": block.height, "hash": block.hash, "time": time });
                frames.push_notice("block", Some(block.into()), &data);
                None
            }
            Move::Reset(reason) => {
                *frames = Frames::default();
                (frames.outdates_filters, frames.is_reset) = (true, true);
                let tip = self.view.chain.tip();
                let (height, hash) = tip.map(|tip| (tip.height, tip.hash)).unzip();
                let data = json!({ "reason": reason, "height": height, "hash": hash });
                frames.push_notice("reset", self.tip(), &data);
                None
            }
            Move::Plugin => {
                frames.outdates_filters = true;
                frames.push_notice("plugin", None, &json!(self.view.plugin.report()));
                None
            }
            Move::Withdraw(gone) => self.tell_pending(gone, true, frames).map(Move::Withdraw),
            Move::Pend(new) => self.tell_pending(new, false, frames).map(Move::Pend),
        })
    }

    /// Tells of the transactions from one rank to another, latest first if they `are_retracted`.
    /// `label` gives an event's name and id, or leaves it out. Returns the rank to go on with.
    fn tell_block(
        &self,
        block: BlockId,
        (first, last): (u32, u32),
        are_retracted: bool,
        frames: &mut Frames,
        label: impl Fn(Place) -> Option<(&'static str, Option<Mark>)>,
    ) -> Result<Option<u32>> {
        let (chain, source) = (&self.view.chain, self.source(are_retracted));
        let header = chain.header(block)?;
        for transaction in chain.transactions(block, first..=last, are_retracted) {
            let transaction = Transaction::mined(transaction?, block.height, &header);
            if frames.bytes() >= PIECE_BYTES {
                return Ok(Some(transaction.rank));
            }
            let mut events = self.announce(&transaction, &source)?;
            events.sort_by_key(|event| event.output);
            if are_retracted {
                events.reverse();
            }
            for event in events {
                if let Some((name, id)) = label((transaction.rank, event.output)) {
                    frames.push_action(name, id, &event);
                }
            }
        }
        Ok(None)
    }

    /// Returns those that are left.
    fn tell_pending(
        &self,
        mut pending: Pending,
        are_retracted: bool,
        frames: &mut Frames,
    ) -> Option<Pending> {
        let (name, id) = match are_retracted {
            // They come before the chain's moves, so the client's place stays as it is.
            true => (RETRACTED, None),
            false => ("pending", self.tip()),
        };
        let source = self.source(are_retracted);
        while frames.bytes() < PIECE_BYTES {
            let shown = pending.next()?;
            let events = shown.events.get_or_init(|| {
                let txid = shown.txid;
                let warn = |error: &_| warn!("pending transaction {txid} has no events: {error:#}");
                let events = self.announce(&shown.transaction, &source);
                events.inspect_err(warn).ok().map(Arc::from)
            });
            match events {
                Some(events) => events
                    .iter()
                    .for_each(|event| frames.push_action(name, id, event)),
                None => frames.outdates_filters = true,
            }
        }
        Some(pending)
    }

    fn source(&self, for_retractions: bool) -> Arc<dyn Source> {
        match for_retractions {
            true => self.hindsight.clone(),
            false => self.view.clone(),
        }
    }

    fn announce(
        &self,
        transaction: &Transaction,
        source: &Arc<dyn Source>,
    ) -> Result<Vec<Announcement>> {
        (self.view.plugin).announce(source.clone(), &self.context, transaction)
    }

    fn tip(&self) -> Option<Mark> {
        self.view.chain.tip().map(Mark::from)
    }
}
