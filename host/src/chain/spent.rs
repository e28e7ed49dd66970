//! Finds the outputs that kept transactions spend, from the cheapest source
//! that has them. A failed look-up falls through to the next source; only the
//! last one may say that it cannot tell.

use std::collections::HashMap;

use anyhow::Result;
use bitcoin::hashes::Hash;
use bitcoin::{OutPoint, Txid};

use crate::node::{Coin, Node, NodeError, TxIndex};
use crate::store::{ArchivedBlock, ArchivedTransaction, BlockId, Chain};
use crate::wire::{self, SpentOutput};

/// One verbose block costs the node about as much as this many single look-ups.
const SINGLE_LOOKUP_LIMIT: usize = 15;

/// The inputs that lack their spent output, grouped so that each parent is
/// fetched and walked once.
pub struct Unresolved<'a> {
    by_parent: HashMap<Txid, Vec<(u32, &'a mut Option<SpentOutput>)>>,
}

impl<'a> Unresolved<'a> {
    /// Parents that are among `transactions` are resolved at once.
    pub fn of(transactions: impl IntoIterator<Item = &'a mut ArchivedTransaction>) -> Self {
        let mut by_parent: HashMap<_, Vec<_>> = HashMap::new();
        let mut at_hand = Vec::new();
        for transaction in transactions {
            let outpoints = wire::outpoints(&transaction.raw);
            for (outpoint, slot) in outpoints.into_iter().zip(&mut transaction.spent) {
                if slot.is_none() && !outpoint.is_null() {
                    let slots = by_parent.entry(outpoint.txid).or_default();
                    slots.push((outpoint.vout, slot));
                }
            }
            at_hand.push((Txid::from_byte_array(transaction.txid), &transaction.raw));
        }
        let mut unresolved = Self { by_parent };
        for (txid, raw) in at_hand {
            unresolved.fill(txid, raw);
        }
        unresolved
    }

    pub fn parents(&self) -> Vec<Txid> {
        self.by_parent.keys().copied().collect()
    }

    pub fn fill_from_archive(&mut self, archive: &Chain) -> Result<()> {
        let mut find = archive.finder();
        for parent in self.parents() {
            if let Some((_, transaction)) = find(parent)? {
                self.fill(parent, &transaction.raw);
            }
        }
        Ok(())
    }

    /// `look_up` answers for each outpoint, in order.
    pub fn fill_by_outpoint(
        self,
        look_up: impl FnOnce(&[OutPoint]) -> Result<Vec<Option<SpentOutput>>, NodeError>,
    ) -> Result<(), NodeError> {
        let inputs = self.by_parent.into_iter().flat_map(|(parent, slots)| {
            (slots.into_iter()).map(move |(vout, slot)| (OutPoint::new(parent, vout), slot))
        });
        let (outpoints, slots): (Vec<_>, Vec<_>) = inputs.unzip();
        for (slot, output) in slots.into_iter().zip(look_up(&outpoints)?) {
            *slot = output;
        }
        Ok(())
    }

    pub fn fill(&mut self, parent: Txid, raw: &[u8]) {
        let Some(mut slots) = self.by_parent.remove(&parent) else {
            return;
        };
        slots.sort_unstable_by_key(|&(vout, _)| vout);
        let mut slots = slots.into_iter().peekable();
        wire::for_each_output(raw, |vout, output| {
            while let Some((_, slot)) = slots.next_if(|&(wanted, _)| wanted == vout) {
                *slot = Some(SpentOutput::of(output));
            }
        });
    }
}

pub fn resolve(
    blocks: &mut [ArchivedBlock],
    archive: &Chain,
    node: &Node,
    tx_index: TxIndex,
) -> Result<()> {
    let mut unresolved = Unresolved::of(blocks.iter_mut().flat_map(|b| &mut b.transactions));
    unresolved.fill_from_archive(archive)?;
    if matches!(tx_index, TxIndex::Ready | TxIndex::Unknown) {
        let parents = unresolved.parents();
        let fill = |parent, raw: Vec<u8>| unresolved.fill(parent, &raw);
        node.optional(node.raw_transactions(&parents, fill))?;
    }
    for block in blocks {
        from_undo_data(block, node)?;
    }
    Ok(())
}

/// Asks by block, which works without `-txindex`.
fn from_undo_data(block: &mut ArchivedBlock, node: &Node) -> Result<(), NodeError> {
    let BlockId { height, hash } = block.id;
    let mut lacking: HashMap<Txid, _> = (block.transactions.iter_mut())
        .filter(|transaction| transaction.has_gap())
        .map(|transaction| (transaction.txid(), &mut transaction.spent))
        .collect();

    if lacking.len() <= SINGLE_LOOKUP_LIMIT {
        for txid in lacking.keys().copied().collect::<Vec<_>>() {
            let outputs = node.spent_outputs(txid, hash)?;
            let Some(outputs) = outputs.filter(|found| found.len() == lacking[&txid].len()) else {
                break;
            };
            if let Some(spent) = lacking.remove(&txid) {
                *spent = outputs.into_iter().map(Some).collect();
            }
        }
    }
    if lacking.is_empty() {
        return Ok(());
    }

    let verbose = node.verbose_block(hash)?;
    let inconsistent = |how| NodeError::Inconsistent(format!("block {height} {how}"));
    if verbose.confirmations < 0 {
        return Err(inconsistent("left the node's chain while it was read"));
    }
    for transaction in verbose.tx {
        if let Some(spent) = lacking.remove(&transaction.txid) {
            for (slot, input) in spent.iter_mut().zip(transaction.vin) {
                *slot = slot.take().or(input.prevout.and_then(Coin::into_output));
            }
        }
    }
    if !lacking.is_empty() {
        return Err(inconsistent(
            "lacks transactions in the node's verbose form",
        ));
    }
    Ok(())
}
