//! Turns a [`Plan`] into events, a piece at a time, with the plugin's help.

use std::sync::Arc;

use anyhow::Result;
use memo_primitives::BlockId;
use memo_sandbox::{Context, Event, StateReader, Transaction};
use serde_json::json;
use tracing::warn;

use super::frames::{FINAL, Frames, PIECE_BYTES, RETRACTED};
use super::id::{BLOCK_END, EventId, Place};
use super::plan::{self, Pending, Plan, PlanItem};
use super::retractions::RetractionSource;
use crate::view::View;

/// Renders the actions that one view holds, and the retractions of those that it has lost.
pub struct EventRenderer {
    pub view: Arc<View>,
    retractions: Arc<RetractionSource>,
    context: Context,
}

impl EventRenderer {
    pub fn new(retractions: RetractionSource, context: Context) -> Self {
        Self {
            view: retractions.view().clone(),
            retractions: Arc::new(retractions),
            context,
        }
    }

    /// Takes about a piece of frames off the start of `plan`. Where a confirmed action cannot be
    /// rendered, they are a `reset` instead.
    pub fn render(&self, plan: &mut Plan) -> Frames {
        let mut frames = Frames::default();
        // What is pending starts a piece, so that all subscribers' pieces of it are the same.
        while frames.bytes() < PIECE_BYTES
            && let Some(next) =
                plan.pop_front_if(|it| frames.is_empty() || !matches!(it, PlanItem::Pend(_)))
        {
            let next = plan::unfold(next, plan, &self.view.chain);
            match next.and_then(|next| self.render_part(next, &mut frames)) {
                Ok(rest) => rest.into_iter().for_each(|rest| plan.push_front(rest)),
                Err(error) => {
                    warn!("subscribers are sent a reset: {error:#}");
                    *plan = plan::reset("the host could not tell of a block", &self.view);
                }
            }
        }
        frames
    }

    /// Returns what is left of the item.
    fn render_part(&self, next: PlanItem, frames: &mut Frames) -> Result<Option<PlanItem>> {
        let partly = |block, place| {
            Some(EventId {
                block,
                partly: Some(place),
            })
        };
        Ok(match next {
            PlanItem::Retract(block, before) => {
                let rest = self.render_block(block, (0, before.0), true, frames, |place| {
                    (place < before).then(|| (RETRACTED, partly(block, place)))
                })?;
                rest.map(|rank| PlanItem::Retract(block, (rank + 1, 0)))
            }
            PlanItem::Confirm(block, from) => {
                let ranks = (from.0, u32::MAX);
                let rest = self.render_block(block, ranks, false, frames, |(rank, output)| {
                    let after = (rank, output.saturating_add(1));
                    ((rank, output) >= from).then(|| ("confirmed", partly(block, after)))
                })?;
                rest.map(|rank| PlanItem::Confirm(block, (rank, 0)))
            }
            PlanItem::Finalize { by, from_rank } => {
                let Some(block) = plan::made_final_by(by, &self.view.chain)? else {
                    return Ok(None);
                };
                let rest =
                    self.render_block(block, (from_rank, u32::MAX), false, frames, |_| {
                        Some((FINAL, partly(by, BLOCK_END)))
                    })?;
                rest.map(|from_rank| PlanItem::Finalize { by, from_rank })
            }
            PlanItem::Block(block) => {
                let time = u64::from(self.view.chain.header(block)?.time) * 1000;
                let data = json!({ "height": block.height, "hash": block.hash, "time": time });
                frames.push_notice("block", Some(block.into()), &data);
                None
            }
            PlanItem::Reset(reason) => {
                *frames = Frames::default();
                (frames.invalidates_filters, frames.is_reset) = (true, true);
                let tip = self.view.chain.tip();
                let (height, hash) = tip.map(|tip| (tip.height, tip.hash)).unzip();
                let data = json!({ "reason": reason, "height": height, "hash": hash });
                frames.push_notice("reset", self.tip(), &data);
                None
            }
            PlanItem::Blocks(_) => None,
            PlanItem::Plugin => {
                frames.invalidates_filters = true;
                frames.push_notice("plugin", None, &json!(self.view.plugin.report()));
                None
            }
            PlanItem::Withdraw(gone) => self
                .render_pending(gone, true, frames)
                .map(PlanItem::Withdraw),
            PlanItem::Pend(new) => self.render_pending(new, false, frames).map(PlanItem::Pend),
        })
    }

    /// Renders the transactions from one rank to another, latest first if they `are_retracted`.
    /// `label` gives an event's name and id, or leaves it out. Returns the rank to go on with.
    fn render_block(
        &self,
        block: BlockId,
        (first, last): (u32, u32),
        are_retracted: bool,
        frames: &mut Frames,
        label: impl Fn(Place) -> Option<(&'static str, Option<EventId>)>,
    ) -> Result<Option<u32>> {
        let (chain, state) = (&self.view.chain, self.state(are_retracted));
        let header = chain.header(block)?;
        for transaction in chain.transactions(block, first..=last, are_retracted) {
            let transaction = Transaction::mined(transaction?, block.height, &header);
            if frames.bytes() >= PIECE_BYTES {
                return Ok(Some(transaction.rank));
            }
            let mut events = self.announce(&transaction, &state)?;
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
    fn render_pending(
        &self,
        mut pending: Pending,
        are_retracted: bool,
        frames: &mut Frames,
    ) -> Option<Pending> {
        let (name, id) = match are_retracted {
            // They come before the chain's events, so the client's place stays as it is.
            true => (RETRACTED, None),
            false => ("pending", self.tip()),
        };
        let state = self.state(are_retracted);
        while frames.bytes() < PIECE_BYTES {
            let shown = pending.next()?;
            if self.view.block_list.hides(&shown.transaction) {
                continue;
            }
            let events = shown.events.get_or_init(|| {
                let txid = shown.txid;
                let warn = |error: &_| warn!("pending transaction {txid} has no events: {error:#}");
                let events = self.announce(&shown.transaction, &state);
                events.inspect_err(warn).ok().map(Arc::from)
            });
            match events {
                Some(events) => events
                    .iter()
                    .for_each(|event| frames.push_action(name, id, event)),
                None => frames.invalidates_filters = true,
            }
        }
        Some(pending)
    }

    fn state(&self, for_retractions: bool) -> Arc<dyn StateReader> {
        match for_retractions {
            true => self.retractions.clone(),
            false => self.view.clone(),
        }
    }

    fn announce(
        &self,
        transaction: &Transaction,
        state: &Arc<dyn StateReader>,
    ) -> Result<Vec<Event>> {
        if self.view.block_list.hides(transaction) {
            return Ok(Vec::new());
        }
        (self.view.plugin).announce(state.clone(), &self.context, transaction)
    }

    fn tip(&self) -> Option<EventId> {
        self.view.chain.tip().map(EventId::from)
    }
}
