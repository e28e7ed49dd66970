//! Reads the archive on a thread of its own, a little ahead of the handlers.

use std::iter;
use std::mem;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, Scope};

use anyhow::{Context, Result};
use memo_health::Stage;
use memo_primitives::{BlockId, Prefixes};
use memo_sandbox::{RUN_BYTES, Transaction};
use memo_store::Chain;

const PIECES_AHEAD: usize = 4;
/// So that a step can end, and tell its progress, among empty blocks.
const BLOCKS_PER_PIECE: u32 = 1000;

/// Some blocks' transactions, or some of a large block's.
struct Piece {
    transactions: Vec<Transaction>,
    /// `None` if the next piece goes on with its last block.
    last: Option<BlockId>,
}

pub struct ReadAhead {
    pieces: Receiver<Result<Piece>>,
}

impl ReadAhead {
    /// From height `first` to the tip. Blocks below `joined_below` may share a run.
    pub fn start<'scope>(
        scope: &'scope Scope<'scope, '_>,
        (chain, prefixes): (&'scope Chain, &'scope Prefixes),
        first: u32,
        joined_below: u32,
    ) -> Result<Self> {
        let (sender, pieces) = sync_channel(PIECES_AHEAD);
        let work = move || send_pieces(chain, prefixes, first, joined_below, &sender);
        (thread::Builder::new().name("read".into())).spawn_scoped(scope, work)?;
        Ok(Self { pieces })
    }

    /// Hands `apply` the transactions of the next block or run of blocks. Returns the last of those
    /// blocks, and what `apply` made.
    pub fn next_run<T>(
        &self,
        apply: impl FnOnce(&mut dyn Iterator<Item = Transaction>) -> Result<T>,
    ) -> Result<(BlockId, T)> {
        let mut end = None;
        let pieces = iter::from_fn(|| {
            if end.is_some() {
                return None;
            }
            let piece = Stage::Read.wait(|| self.pieces.recv());
            let piece = piece.context("the chain lacks a block").flatten();
            let Piece { transactions, last } = piece.map_err(|it| end = Some(Err(it))).ok()?;
            end = last.map(Ok);
            Some(transactions)
        });
        let made = apply(&mut pieces.flatten())?;
        Ok((end.expect("all transactions are applied")?, made))
    }
}

/// Until the tip, a failure, or nobody listens.
fn send_pieces(
    chain: &Chain,
    prefixes: &Prefixes,
    first: u32,
    joined_below: u32,
    sender: &SyncSender<Result<Piece>>,
) {
    let mut parts = chain.parts_from(first, RUN_BYTES);
    let mut next_piece = || {
        let (mut transactions, mut bytes) = (Vec::new(), 0);
        for (part, blocks) in parts.by_ref().zip(1..) {
            let (mut block, has_more) = part?;
            let height = block.id.height;
            for kept in chain.split(prefixes, mem::take(&mut block.transactions))?.0 {
                bytes += kept.raw.len();
                transactions.push(Transaction::mined(kept, height, &block.header));
            }
            let is_full = bytes >= RUN_BYTES * 3 / 4 || blocks == BLOCKS_PER_PIECE;
            if has_more || is_full || height + 1 >= joined_below {
                let last = (!has_more).then_some(block.id);
                return Ok(Some(Piece { transactions, last }));
            }
        }
        Ok(None)
    };
    while let Some(piece) = Stage::Read.run(1, &mut next_piece).transpose() {
        let has_failed = piece.is_err();
        if sender.send(piece).is_err() || has_failed {
            return;
        }
    }
}
