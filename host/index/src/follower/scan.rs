//! Picks out the transactions of a block that are to be kept.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use bitcoin::Txid;
use bitcoin::hashes::Hash;
use foldhash::fast::RandomState;
use memo_primitives::{KeptTransaction, Prefixes, Unresolved, outpoints, ranks};
use memo_store::Chain;

use crate::checked_block::CheckedBlock;

type Positions = HashMap<Txid, u32, RandomState>;

/// A block whose spends are followed. Whether it keeps more than its matches depends on earlier
/// blocks, which may still be on their way, so all of it is held until those are known.
pub struct Undecided {
    bytes: Vec<u8>,
    /// Where each transaction starts in `bytes`, and then the end.
    bounds: Vec<usize>,
    txids: Vec<Txid>,
    order: Order,
    /// The matches whose spends are followed.
    followed: Vec<Txid>,
    /// Each parent of a transaction that does not match, with the child's position.
    parents: Vec<(Txid, u32)>,
}

struct Order {
    positions: Positions,
    ranks: Vec<u32>,
}

/// The matches, and what is needed to add the followed spends. Spent outputs are filled in only
/// where the parent is in the same block.
pub fn keep(
    block: &CheckedBlock,
    prefixes: &Prefixes,
) -> (Vec<KeptTransaction>, Option<Undecided>) {
    let CheckedBlock {
        matches,
        transactions,
        txids,
        ..
    } = block;
    let follows = prefixes.follow_spends();
    if matches.is_empty() && (!follows || txids.len() == 1) {
        return (Vec::new(), None);
    }
    let positions: Positions = txids.iter().copied().zip(0..).collect();
    let mut spends = Vec::new();
    let mut parents = Vec::with_capacity(if follows { 2 * txids.len() } else { 0 });
    for (raw, child) in transactions.iter().zip(0..) {
        let is_undecided = follows && matches.binary_search(&(child as usize)).is_err();
        memo_primitives::for_each_outpoint(raw, |outpoint| {
            spends.extend(positions.get(&outpoint.txid).map(|&parent| (parent, child)));
            parents.extend(is_undecided.then_some((outpoint.txid, child)));
        });
    }
    let ranks = ranks(transactions.len(), spends);
    let order = Order { positions, ranks };
    let kept = order.copy(matches, txids, |position| transactions[position]);

    let undecided = follows.then(|| {
        let ends = transactions.iter().scan(0, |end, raw| {
            *end += raw.len();
            Some(*end)
        });
        let followed = kept.iter().filter(|it| prefixes.follow(&it.raw));
        Undecided {
            bytes: transactions.concat(),
            bounds: [0].into_iter().chain(ends).collect(),
            txids: txids.clone(),
            order,
            followed: followed.map(KeptTransaction::txid).collect(),
            parents,
        }
    });
    (kept, undecided)
}

impl Undecided {
    /// Adds to `kept` whatever spends from a followed transaction of `chain` or `unarchived`, which
    /// has those of the blocks since, and gains this one's.
    pub fn decide(
        self,
        kept: &mut Vec<KeptTransaction>,
        (chain, prefixes): (&Chain, &Prefixes),
        unarchived: &mut HashSet<Txid, RandomState>,
    ) -> Result<()> {
        unarchived.extend(self.followed);
        let mut spenders = Vec::new();
        let archived = chain.may_follow(self.parents.iter().map(|it| it.0))?;
        for ((parent, child), may_be_archived) in self.parents.into_iter().zip(archived) {
            let child = child as usize;
            if spenders.last() != Some(&child)
                && (unarchived.contains(&parent)
                    || may_be_archived && chain.follows(prefixes, parent)?)
            {
                spenders.push(child);
            }
        }
        let raw = |position: usize| &self.bytes[self.bounds[position]..self.bounds[position + 1]];
        kept.extend(self.order.copy(&spenders, &self.txids, raw));
        kept.sort_unstable_by_key(|transaction| transaction.rank);
        Ok(())
    }
}

impl Order {
    fn copy<'a>(
        &self,
        chosen: &[usize],
        txids: &[Txid],
        raw: impl Fn(usize) -> &'a [u8],
    ) -> Vec<KeptTransaction> {
        let mut kept = Vec::from_iter(chosen.iter().map(|&position| KeptTransaction {
            txid: txids[position].to_byte_array(),
            rank: self.ranks[position],
            raw: raw(position).to_vec(),
            spent: vec![None; outpoints(raw(position)).len()],
        }));
        kept.sort_unstable_by_key(|transaction| transaction.rank);

        let mut unresolved = Unresolved::of(&mut kept);
        for parent in unresolved.parents() {
            if let Some(&position) = self.positions.get(&parent) {
                unresolved.fill(parent, raw(position as usize));
            }
        }
        kept
    }
}
