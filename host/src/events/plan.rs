//! What a client has to be told to get from what it knows to a view.

use std::sync::Arc;

use anyhow::Result;

use super::mark::{BLOCK_END, BLOCK_START, Mark, Place};
use crate::index::{PendingLayer, Shown, View};
use crate::store::BlockId;

/// A client further behind than this many blocks, about a week's, gets a `reset`.
const RESUME_DEPTH: u32 = 1000;
const PENDING_AT_ONCE: usize = 100;

/// A part of the plan that is small enough to hold in memory as frames.
pub enum Move {
    /// The actions of an orphaned block that lie before a place.
    Retract(BlockId, Place),
    /// A block's actions from a place on, those that it makes final, and the block.
    Confirm(BlockId, Place),
    /// The chain has only shrunk, so the tip is announced again.
    Shrink,
    Reset(String),
    Plugin,
    /// They have left the mempool unmined.
    Withdraw(Vec<Arc<Shown>>),
    Pend(Vec<Arc<Shown>>),
}

/// For a client that has just connected, and so holds nothing pending.
pub fn catch_up(from: Option<Mark>, to: &View) -> Result<Vec<Move>> {
    let mut moves = from.map_or(Ok(Vec::new()), |from| along_chain(from, to))?;
    moves.extend(all_pending(to));
    Ok(moves)
}

pub fn all_pending(view: &View) -> Vec<Move> {
    portions(&view.pending.without(&PendingLayer::default()), Move::Pend).collect()
}

/// For the clients that are connected.
pub fn between(from: &View, to: &View) -> Result<Vec<Move>> {
    let mut moves = Vec::new();
    if from.plugin.sha256 != to.plugin.sha256 {
        moves.push(Move::Plugin);
    }
    let mut withdrawn = Vec::new();
    for shown in from.pending.without(&to.pending).into_iter().rev() {
        if to.chain.find(shown.txid)?.is_none() {
            withdrawn.push(shown);
        }
    }
    moves.extend(portions(&withdrawn, Move::Withdraw));
    if let Some(tip) = from.chain.tip() {
        moves.extend(along_chain(tip.into(), to)?);
    }
    moves.extend(portions(&to.pending.without(&from.pending), Move::Pend));
    Ok(moves)
}

fn along_chain(from: Mark, to: &View) -> Result<Vec<Move>> {
    let (chain, mut moves) = (&to.chain, Vec::new());
    if from.partly.is_none() && chain.tip() == Some(from.block) {
        return Ok(moves);
    }
    let reset = |reason: &str| Ok(vec![Move::Reset(reason.into())]);
    let too_far = || reset(&format!("the gap is over {RESUME_DEPTH} blocks"));
    if !chain.has_archived(from.block)? {
        return reset("this host never saw that block");
    }

    let (mut known, mut partly) = (Some(from.block), from.partly);
    while let Some(block) = known
        && !chain.contains(block)?
    {
        if moves.len() == RESUME_DEPTH as usize {
            return too_far();
        }
        moves.push(Move::Retract(block, partly.take().unwrap_or(BLOCK_END)));
        known = chain.parent(block)?;
    }
    let first = known.map_or(chain.origin().start_height, |block| block.height + 1);
    if chain.next_height() - first > RESUME_DEPTH {
        return too_far();
    }
    moves.extend(
        known
            .zip(partly)
            .map(|(block, place)| Move::Confirm(block, place)),
    );
    for height in first..chain.next_height() {
        moves.extend(
            chain
                .at(height)?
                .map(|block| Move::Confirm(block, BLOCK_START)),
        );
    }
    if matches!(moves.last(), Some(Move::Retract(..))) {
        moves.push(Move::Shrink);
    }
    Ok(moves)
}

fn portions(shown: &[Arc<Shown>], wrap: fn(Vec<Arc<Shown>>) -> Move) -> impl Iterator<Item = Move> {
    shown
        .chunks(PENDING_AT_ONCE)
        .map(move |portion| wrap(portion.to_vec()))
}
