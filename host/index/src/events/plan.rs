//! What a client must be sent to get from what it knows to a view.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use memo_primitives::BlockId;
use memo_store::Chain;

use super::id::{BLOCK_END, BLOCK_START, EventId, Place, Resume};
use crate::generations::LAYERED_BLOCKS;
use crate::view::{ShownTransaction, View};

/// A client further behind than this many blocks, about a week's, gets a `reset`.
const RESUME_DEPTH: u32 = 1000;
/// A plan with more items than this, or more mined transactions, is a long one.
const SHORT_PLAN: usize = 100;

pub type Plan = VecDeque<PlanItem>;

pub enum PlanItem {
    /// The actions of an orphaned block that lie before a place.
    Retract(BlockId, Place),
    /// A block's actions from a place on.
    Confirm(BlockId, Place),
    /// The actions that a block makes final.
    Finalize {
        by: BlockId,
        from_rank: u32,
    },
    /// The `block` event.
    Block(BlockId),
    /// All that these heights bring. There may be too many to list.
    Blocks(Range<u32>),
    Reset(String),
    Plugin,
    /// They have left the mempool unmined.
    Withdraw(Pending),
    Pend(Pending),
}

/// Walks a list that it shares with the view, since each new subscriber has one.
#[derive(Clone)]
pub struct Pending {
    list: imbl::Vector<Arc<ShownTransaction>>,
    pub next: usize,
}

impl From<imbl::Vector<Arc<ShownTransaction>>> for Pending {
    fn from(list: imbl::Vector<Arc<ShownTransaction>>) -> Self {
        Self { list, next: 0 }
    }
}

impl Iterator for Pending {
    type Item = Arc<ShownTransaction>;

    fn next(&mut self) -> Option<Arc<ShownTransaction>> {
        let shown = self.list.get(self.next)?.clone();
        self.next += 1;
        Some(shown)
    }
}

/// For a client that has just connected, and so holds nothing pending.
pub fn catch_up(Resume { from, is_unlimited }: Resume, to: &View) -> Result<Plan> {
    let mut plan = Plan::new();
    if let Some(from) = from
        && let Err(reason) = along_chain(from, is_unlimited, &to.chain, &mut plan)?
    {
        return Ok(reset(&reason, to));
    }
    plan.push_back(PlanItem::Pend(to.pending.shown.clone().into()));
    Ok(plan)
}

pub fn reset(reason: &str, to: &View) -> Plan {
    let pending = to.pending.shown.clone();
    [
        PlanItem::Reset(reason.into()),
        PlanItem::Pend(pending.into()),
    ]
    .into()
}

/// For the clients that are connected.
pub fn between(from: &View, to: &View) -> Result<Plan> {
    if from.chain.revision() != to.chain.revision() {
        return Ok(reset("authors that were unverified have been settled", to));
    }
    if from.block_list_version != to.block_list_version {
        return Ok(reset("the operator has changed what is hidden", to));
    }
    let mut plan = Plan::new();
    if !from.plugin.is_same(&to.plugin) {
        plan.push_back(PlanItem::Plugin);
    }
    let mut withdrawn = imbl::Vector::new();
    for shown in from.pending.without(&to.pending) {
        if to.chain.find(shown.txid)?.is_none() {
            withdrawn.push_front(shown);
        }
    }
    plan.push_back(PlanItem::Withdraw(withdrawn.into()));
    if let Some(tip) = from.chain.tip()
        && let Err(reason) = along_chain(tip.into(), false, &to.chain, &mut plan)?
    {
        return Ok(reset(&reason, to));
    }
    plan.push_back(PlanItem::Pend(to.pending.without(&from.pending).into()));
    Ok(plan)
}

pub fn is_long(plan: &Plan, chain: &Chain) -> Result<bool> {
    if plan.len() > SHORT_PLAN || plan.iter().any(|it| matches!(it, PlanItem::Blocks(_))) {
        return Ok(true);
    }
    let mut count = 0;
    for next in plan {
        let block = match *next {
            PlanItem::Retract(block, _) | PlanItem::Confirm(block, _) => Some(block),
            PlanItem::Finalize { by, .. } => made_final_by(by, chain)?,
            _ => None,
        };
        if let Some(block) = block {
            let transactions = chain.transactions(block, 0..=u32::MAX, false);
            count += transactions.take(SHORT_PLAN + 1 - count).count();
        }
    }
    Ok(count > SHORT_PLAN)
}

pub fn made_final_by(block: BlockId, chain: &Chain) -> Result<Option<BlockId>> {
    (block.height.checked_sub(LAYERED_BLOCKS)).map_or(Ok(None), |height| chain.at(height))
}

/// Adds to `plan`, or gives the reason for a `reset`.
fn along_chain(
    from: EventId,
    is_unlimited: bool,
    chain: &Chain,
    plan: &mut Plan,
) -> Result<Result<(), String>> {
    if from.partly.is_none() && chain.tip() == Some(from.block) {
        return Ok(Ok(()));
    }
    let too_far = || Ok(Err(format!("the gap is over {RESUME_DEPTH} blocks")));
    if !chain.has_archived(from.block)? {
        return Ok(Err("this host never saw that block".into()));
    }

    let (mut known, mut partly) = (Some(from.block), from.partly);
    while let Some(block) = known
        && !chain.contains(block)?
    {
        if from.block.height - block.height == RESUME_DEPTH {
            return too_far();
        }
        plan.push_back(PlanItem::Retract(block, partly.take().unwrap_or(BLOCK_END)));
        known = chain.parent(block)?;
    }
    let first = known.map_or(chain.origin().start_height, |block| block.height + 1);
    let is_far = chain.next_height() - first > RESUME_DEPTH;
    if is_far && !is_unlimited {
        return too_far();
    }
    if let Some((block, place)) = known.zip(partly) {
        plan.extend(confirm(block, place));
    }
    if is_far {
        plan.push_back(PlanItem::Blocks(first..chain.next_height()));
    } else {
        for height in first..chain.next_height() {
            plan.extend(
                chain
                    .at(height)?
                    .into_iter()
                    .flat_map(|it| confirm(it, BLOCK_START)),
            );
        }
    }
    // The chain has only shrunk, so the tip is announced again.
    if matches!(plan.back(), Some(PlanItem::Retract(..))) {
        plan.extend(chain.tip().map(PlanItem::Block));
    }
    Ok(Ok(()))
}

fn confirm(by: BlockId, from: Place) -> [PlanItem; 3] {
    [
        PlanItem::Confirm(by, from),
        PlanItem::Finalize { by, from_rank: 0 },
        PlanItem::Block(by),
    ]
}

/// Returns `next`, or for a run of blocks its first item. The rest goes back to the start of `plan`.
pub fn unfold(next: PlanItem, plan: &mut Plan, chain: &Chain) -> Result<PlanItem> {
    let PlanItem::Blocks(mut heights) = next else {
        return Ok(next);
    };
    let Some(height) = heights.next() else {
        return Ok(PlanItem::Blocks(heights));
    };
    let [first, second, third] = confirm(
        chain.at(height)?.context("the chain lacks a block")?,
        BLOCK_START,
    );
    [PlanItem::Blocks(heights), third, second]
        .into_iter()
        .for_each(|it| plan.push_front(it));
    Ok(first)
}
