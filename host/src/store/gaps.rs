//! Gaps: archived transactions whose spent outputs the node could not all tell.
//!
//! Filling a gap changes what the state was built from. So the archive has a revision, and a
//! generation that began at an older one is rebuilt.

use std::sync::Arc;

use anyhow::Result;
use rocksdb::WriteBatch;

use super::database::{Database, GAPS, REPAIRS, decode};
use super::{ArchivedBlock, ArchivedTransaction};

pub(super) const REVISION_KEY: &[u8] = b"revision";
/// Present from the first filled gap until the revision is raised for it.
const FILLED_KEY: &[u8] = b"filled";
/// The height from which the archive may have gaps that are not listed. Absent means 0: the first
/// release listed none.
const UNLISTED_KEY: &[u8] = b"unlisted";
const ALL_LISTED: u32 = u32::MAX;

impl ArchivedTransaction {
    pub fn has_gap(&self) -> bool {
        // Rank 0 is the coinbase, which spends nothing.
        self.rank > 0 && self.spent.contains(&None)
    }
}

impl Database {
    /// Where the search for unlisted gaps goes on, or `None` once it is complete.
    pub fn unlisted_gaps_from(&self) -> Result<Option<u32>> {
        let height = self.repair_record(UNLISTED_KEY)?.unwrap_or(0);
        Ok((height != ALL_LISTED).then_some(height))
    }

    /// Lists the gaps of `blocks`, and stores where the search goes on.
    pub fn list_gaps(&self, blocks: &[ArchivedBlock], next: Option<u32>) -> Result<()> {
        let mut batch = WriteBatch::default();
        self.add_gaps(&mut batch, blocks)?;
        let next = borsh::to_vec(&next.unwrap_or(ALL_LISTED))?;
        batch.put_cf(&self.family(REPAIRS)?, UNLISTED_KEY, next);
        self.write(batch)
    }

    /// Stores an archived block again, with more of its spent outputs.
    pub fn fill_gaps(&self, block: &ArchivedBlock) -> Result<()> {
        let (mut batch, gaps) = (
            self.batch_of(std::slice::from_ref(block))?,
            self.family(GAPS)?,
        );
        for transaction in block.transactions.iter().filter(|it| !it.has_gap()) {
            batch.delete_cf(&gaps, block.id.transaction_key(transaction.rank));
        }
        batch.put_cf(&self.family(REPAIRS)?, FILLED_KEY, []);
        self.write(batch)
    }

    /// Raises the revision if gaps were filled since it was last raised, and says whether it did.
    pub fn revise(self: &Arc<Self>) -> Result<bool> {
        if self.repair_record::<()>(FILLED_KEY)?.is_none() {
            return Ok(false);
        }
        let revision = self.repair_record(REVISION_KEY)?.unwrap_or(0_u32) + 1;
        let (mut batch, repairs) = (WriteBatch::default(), self.family(REPAIRS)?);
        batch.put_cf(&repairs, REVISION_KEY, borsh::to_vec(&revision)?);
        batch.delete_cf(&repairs, FILLED_KEY);
        self.write(batch).map(|()| true)
    }

    /// Only `fill_gaps` takes one off the list, so a block that a reorg brings back whole still
    /// raises the revision.
    pub(super) fn add_gaps(&self, batch: &mut WriteBatch, blocks: &[ArchivedBlock]) -> Result<()> {
        let gaps = self.family(GAPS)?;
        for block in blocks {
            for transaction in block.transactions.iter().filter(|it| it.has_gap()) {
                batch.put_cf(&gaps, block.id.transaction_key(transaction.rank), []);
            }
        }
        Ok(())
    }

    pub(super) fn repair_record<T: borsh::BorshDeserialize>(
        &self,
        key: &[u8],
    ) -> Result<Option<T>> {
        let record = self.vet_archive(self.db.get_cf(&self.family(REPAIRS)?, key))?;
        record.as_deref().map(decode).transpose()
    }
}
