//! Finds what pending transactions spend, from the cheapest source that has it.

use anyhow::Result;

use super::pool::Pool;
use crate::chain::Unresolved;
use crate::node::Node;
use crate::store::{ArchivedTransaction, Chain};

/// Fills in what it can. A gap that is left means "not yet".
pub fn resolve(
    candidates: &mut [ArchivedTransaction],
    pool: &Pool,
    archive: &Chain,
    node: &Node,
) -> Result<()> {
    let mut unresolved = Unresolved::of(&mut *candidates);
    for parent in unresolved.parents() {
        if let Some(raw) = pool.raw(parent) {
            unresolved.fill(parent, raw);
        }
    }
    unresolved.fill_from_archive(archive)?;
    unresolved.fill_by_outpoint(|outpoints| node.coins(outpoints))?;

    // What is left spends an ordinary transaction in the mempool.
    for candidate in candidates.iter_mut().filter(|it| it.spent.contains(&None)) {
        let outputs = node.spent_by_pending(candidate.txid())?;
        if let Some(outputs) = outputs.filter(|found| found.len() == candidate.spent.len()) {
            candidate.spent = outputs.into_iter().map(Some).collect();
        }
    }
    // That call fails while the node builds its transaction index.
    let mut unresolved = Unresolved::of(candidates);
    let parents = unresolved.parents();
    node.optional(node.raw_transactions(&parents, |parent, raw| unresolved.fill(parent, &raw)))?;
    Ok(())
}
