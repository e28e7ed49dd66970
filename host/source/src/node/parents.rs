//! Finds whole parent transactions. Without `-txindex` the node has to be told each one's block.

use std::collections::HashMap;

use bitcoin::{BlockHash, OutPoint, Txid};
use memo_primitives::BlockId;

use super::calls::Client;
use crate::error::SourceError;
use crate::lookup::EachParent;

impl Client {
    pub fn parents(
        &self,
        outputs: &[OutPoint],
        block: Option<BlockId>,
        each: EachParent,
    ) -> Result<(), SourceError> {
        let mut lacking: HashMap<Txid, OutPoint> =
            outputs.iter().map(|it| (it.txid, *it)).collect();
        let txids = Vec::from_iter(lacking.keys().copied());
        self.optional(self.raw_transactions(&txids, |txid, raw| {
            lacking.remove(&txid);
            each(txid, &raw);
        }))?;
        if lacking.is_empty() {
            return Ok(());
        }
        let heights = match block {
            Some(block) => self.heights_spent_in(block.hash)?,
            None => self.heights_of_coins(&Vec::from_iter(lacking.values().copied()))?,
        };
        for txid in lacking.into_keys() {
            if let Some(&height) = heights.get(&txid)
                && let Some(raw) = self.transaction(txid, self.block_hash(height)?)?
                && memo_primitives::txid(&raw) == txid
            {
                each(txid, &raw);
            }
        }
        Ok(())
    }

    fn heights_spent_in(&self, block: BlockHash) -> Result<HashMap<Txid, u32>, SourceError> {
        let inputs = self
            .verbose_block(block)?
            .tx
            .into_iter()
            .flat_map(|it| it.vin);
        Ok(inputs
            .filter_map(|it| it.txid.zip(it.prevout?.height))
            .collect())
    }
}
