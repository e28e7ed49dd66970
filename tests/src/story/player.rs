//! Applies the story's steps to a node.

use super::{Op, Step, Story};
use crate::SimNode;

/// The recorded node left initial block download with this step.
const FIRST_LIVE_STEP: usize = 100;

/// Each `next` plays up to a step that has an `after`, and yields it. A reorg is thus one move.
#[must_use = "nothing is played until the player is advanced"]
pub struct Player<'a> {
    story: &'a Story,
    node: &'a SimNode,
    played: usize,
}

impl<'a> Player<'a> {
    pub(super) fn new(story: &'a Story, node: &'a SimNode) -> Self {
        Self {
            story,
            node,
            played: 0,
        }
    }

    /// Plays step `n` and all before it. Steps 0 to 99 are empty blocks.
    pub fn play_through(&mut self, n: usize) {
        while self.played <= n {
            self.next().expect("the story has no such step");
        }
    }
}

impl<'a> Iterator for Player<'a> {
    type Item = &'a Step;

    fn next(&mut self) -> Option<&'a Step> {
        let Self {
            story,
            node,
            played,
        } = self;
        if *played <= FIRST_LIVE_STEP {
            node.configure(|config| config.initial_block_download = *played < FIRST_LIVE_STEP);
        }
        let (mut depth, mut blocks) = (0, Vec::new());
        loop {
            let step = story.steps.get(*played)?;
            *played += 1;
            match step.op {
                Op::Mempool { txid } => node.add_to_mempool(&story.txs[&txid].tx),
                Op::SideBlock { hash, .. } => node.add_side_block(story.block(hash)),
                Op::Connect { hash, .. } => blocks.push(story.block(hash).clone()),
                Op::Disconnect { .. } => depth += 1,
            }
            if step.after.is_some() {
                node.reorg(depth, &blocks);
                return Some(step);
            }
        }
    }
}
