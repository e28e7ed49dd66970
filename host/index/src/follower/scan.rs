//! Picks out the transactions of a block that are to be kept. Only those are copied.

use std::collections::HashMap;

use bitcoin::Txid;
use bitcoin::hashes::Hash;
use foldhash::fast::RandomState;
use memo_primitives::{KeptTransaction, Unresolved, ranks};

use crate::checked_block::CheckedBlock;

/// Spent outputs are filled in only where the parent is in the same block.
pub fn keep(
    CheckedBlock {
        matches,
        transactions,
        txids,
        ..
    }: &CheckedBlock,
) -> Vec<KeptTransaction> {
    if matches.is_empty() {
        return Vec::new();
    }
    let positions: HashMap<Txid, u32, RandomState> = txids.iter().copied().zip(0..).collect();
    let mut spends = Vec::new();
    for (raw, child) in transactions.iter().zip(0..) {
        memo_primitives::for_each_outpoint(raw, |outpoint| {
            spends.extend(positions.get(&outpoint.txid).map(|&parent| (parent, child)));
        });
    }
    let ranks = ranks(transactions.len(), spends);

    let mut kept: Vec<_> = (matches.iter())
        .map(|&position| KeptTransaction {
            txid: txids[position].to_byte_array(),
            rank: ranks[position],
            raw: transactions[position].to_vec(),
            spent: vec![None; memo_primitives::outpoints(transactions[position]).len()],
        })
        .collect();
    kept.sort_unstable_by_key(|transaction| transaction.rank);

    let mut unresolved = Unresolved::of(&mut kept);
    for parent in unresolved.parents() {
        if let Some(&position) = positions.get(&parent) {
            unresolved.fill(parent, transactions[position as usize]);
        }
    }
    kept
}
