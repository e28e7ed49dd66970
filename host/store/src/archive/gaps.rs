//! Gaps: archived transactions whose spent outputs the node could not all tell.
//!
//! Filling a gap changes what the state was built from. So the archive has a revision, and a
//! generation that began at an older one is rebuilt.

use std::sync::Arc;

use anyhow::Result;
use memo_primitives::KeptBlock;
use rocksdb::WriteBatch;

use super::records::{REVISION_KEY, add_gaps, batch_of, transaction_key};
use crate::database::Database;
use crate::database::families::{GAPS, REPAIRS};

/// Present from the first filled gap until the revision is raised for it.
const FILLED_KEY: &[u8] = b"filled";
/// The height from which the archive may have gaps that are not listed. Absent means 0, as in a
/// folder from a version that kept no list.
const UNLISTED_KEY: &[u8] = b"unlisted";
const ALL_LISTED: u32 = u32::MAX;

#[derive(Clone)]
pub struct Gaps(pub(super) Arc<Database>);

impl Gaps {
    /// Where the search for unlisted gaps goes on, or `None` once it is complete.
    pub fn unlisted_from(&self) -> Result<Option<u32>> {
        let height = self.0.repair_record(UNLISTED_KEY)?.unwrap_or(0);
        Ok((height != ALL_LISTED).then_some(height))
    }

    /// Lists the gaps of `blocks`, and stores where the search goes on.
    pub fn list(&self, blocks: &[KeptBlock], next: Option<u32>) -> Result<()> {
        let mut batch = WriteBatch::default();
        add_gaps(&self.0, &mut batch, blocks)?;
        let next = borsh::to_vec(&next.unwrap_or(ALL_LISTED))?;
        batch.put_cf(&self.0.family(REPAIRS)?, UNLISTED_KEY, next);
        self.0.write(batch)
    }

    /// Stores an archived block again, with more of its spent outputs.
    pub fn fill(&self, block: &KeptBlock) -> Result<()> {
        let (mut batch, gaps) = (
            batch_of(&self.0, std::slice::from_ref(block))?,
            self.0.family(GAPS)?,
        );
        for transaction in block.transactions.iter().filter(|it| !it.has_gap()) {
            batch.delete_cf(&gaps, transaction_key(block.id, transaction.rank));
        }
        batch.put_cf(&self.0.family(REPAIRS)?, FILLED_KEY, []);
        self.0.write(batch)
    }

    /// Raises the revision if gaps were filled since it was last raised, and says whether it did.
    pub fn revise(&self) -> Result<bool> {
        if self.0.repair_record::<()>(FILLED_KEY)?.is_none() {
            return Ok(false);
        }
        let revision = self.0.repair_record(REVISION_KEY)?.unwrap_or(0_u32) + 1;
        let (mut batch, repairs) = (WriteBatch::default(), self.0.family(REPAIRS)?);
        batch.put_cf(&repairs, REVISION_KEY, borsh::to_vec(&revision)?);
        batch.delete_cf(&repairs, FILLED_KEY);
        self.0.write(batch).map(|()| true)
    }
}
