//! Asks the node for spent outputs, by the cheapest call that has them. A failed look-up falls
//! through to the next call; only the last one may say that the node cannot tell.

use std::collections::HashMap;

use bitcoin::Txid;
use memo_primitives::{BlockId, KeptBlock, KeptTransaction, Unresolved};

use super::calls::{Client, TxIndex};
use super::replies::Coin;
use crate::error::SourceError;

/// One verbose block costs the node about as much as this many single look-ups.
const SINGLE_LOOKUP_LIMIT: usize = 15;

pub fn fill_mined(
    blocks: &mut [KeptBlock],
    node: &Client,
    tx_index: TxIndex,
) -> Result<(), SourceError> {
    if matches!(tx_index, TxIndex::Ready | TxIndex::Unknown) {
        from_parents(blocks.iter_mut().flat_map(|it| &mut it.transactions), node)?;
    }
    blocks
        .iter_mut()
        .try_for_each(|block| from_undo_data(block, node))
}

pub fn fill_pending(
    transactions: &mut [KeptTransaction],
    node: &Client,
) -> Result<(), SourceError> {
    Unresolved::of(&mut *transactions).fill_by_outpoint(|outpoints| node.coins(outpoints))?;

    // What is left spends an ordinary transaction in the mempool.
    for transaction in transactions
        .iter_mut()
        .filter(|it| it.spent.contains(&None))
    {
        let outputs = node.spent_by_pending(transaction.txid())?;
        if let Some(outputs) = outputs.filter(|found| found.len() == transaction.spent.len()) {
            transaction.spent = outputs.into_iter().map(Some).collect();
        }
    }
    // That call fails while the node builds its transaction index.
    from_parents(transactions, node)
}

fn from_parents<'a>(
    transactions: impl IntoIterator<Item = &'a mut KeptTransaction>,
    node: &Client,
) -> Result<(), SourceError> {
    let mut unresolved = Unresolved::of(transactions);
    let parents = unresolved.parents();
    let fetched = node.raw_transactions(&parents, |parent, raw| unresolved.fill(parent, &raw));
    node.optional(fetched).map(drop)
}

/// Asks by block, which works without `-txindex`.
fn from_undo_data(block: &mut KeptBlock, node: &Client) -> Result<(), SourceError> {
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
    let inconsistent = |how| SourceError::Inconsistent(format!("block {height} {how}"));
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
