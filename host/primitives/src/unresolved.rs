//! Fills in the outputs that kept transactions spend, from their parents.

use std::collections::HashMap;

use bitcoin::hashes::Hash;
use bitcoin::{OutPoint, Txid};

use crate::block::KeptTransaction;
use crate::transaction::{self, SpentOutput};

/// The inputs that lack their spent output, grouped so that each parent is
/// fetched and walked once.
pub struct Unresolved<'a> {
    by_parent: HashMap<Txid, Vec<(u32, &'a mut Option<SpentOutput>)>>,
}

impl<'a> Unresolved<'a> {
    /// Parents that are among `transactions` are resolved at once.
    pub fn of(transactions: impl IntoIterator<Item = &'a mut KeptTransaction>) -> Self {
        let mut by_parent: HashMap<_, Vec<_>> = HashMap::new();
        let mut at_hand = Vec::new();
        for transaction in transactions {
            let outpoints = transaction::outpoints(&transaction.raw);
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

    /// `look_up` answers for each outpoint, in order.
    pub fn fill_by_outpoint<E>(
        self,
        look_up: impl FnOnce(&[OutPoint]) -> Result<Vec<Option<SpentOutput>>, E>,
    ) -> Result<(), E> {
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
        transaction::for_each_output(raw, |vout, output| {
            while let Some((_, slot)) = slots.next_if(|&(wanted, _)| wanted == vout) {
                *slot = Some(SpentOutput::of(output));
            }
        });
    }
}
