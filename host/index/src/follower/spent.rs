//! Finds the outputs that mined transactions spend: among themselves, in the archive, and then
//! from the source.

use anyhow::Result;
use memo_primitives::{KeptBlock, Unresolved};
use memo_source::Source;
use memo_store::Chain;

pub fn fill(blocks: &mut [KeptBlock], archive: &Chain, source: &dyn Source) -> Result<()> {
    let transactions = blocks.iter_mut().flat_map(|block| &mut block.transactions);
    archive.fill(&mut Unresolved::of(transactions))?;
    Ok(source.fill_mined(blocks)?)
}
