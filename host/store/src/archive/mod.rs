//! The archive: every header and kept transaction, by block. All else can be rebuilt from it, and
//! nothing is deleted from it.

mod chain;
mod gaps;
mod records;
mod txid_filter;

use std::sync::Arc;

use anyhow::{Context, Result};
use borsh::{BorshDeserialize, BorshSerialize};
use memo_primitives::{BlockId, KeptBlock, Origin};
use rocksdb::WriteBatch;

pub use self::chain::Chain;
pub use self::gaps::Gaps;
use self::records::{FORMER_STARTS_KEY, ORIGIN_KEY, RESCAN_KEY, TIP_KEY, batch_of};
use self::txid_filter::TxidFilter;
use crate::database::families::REPAIRS;
use crate::database::{Database, decode};

#[derive(Clone)]
pub struct Archive {
    pub gaps: Gaps,
    database: Arc<Database>,
    txids: Arc<TxidFilter>,
}

/// A rescan that is under way. The archive keeps its old origin until it ends.
#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub struct RescanProgress {
    pub origin: Origin,
    /// The last block that has been scanned again.
    pub cursor: Option<BlockId>,
}

impl RescanProgress {
    pub fn next_height(&self) -> u32 {
        (self.cursor).map_or(self.origin.start_height, |block| block.height + 1)
    }
}

impl Archive {
    pub(crate) fn new(database: Arc<Database>) -> Self {
        Self {
            gaps: Gaps(database.clone()),
            database,
            txids: Arc::default(),
        }
    }

    /// The active chain as it is now, or `None` before a source has answered.
    pub fn chain(&self) -> Result<Option<Chain>> {
        Chain::read(&self.database, &self.txids)
    }

    /// The damage that a read has met, with its remedy.
    pub fn damage(&self) -> Option<&str> {
        self.database.damage.in_archive()
    }

    /// For an archive without blocks. If `wanted` starts lower than `origin`, a rescan is begun for it.
    pub fn record_origin(&self, origin: &Origin, wanted: &Origin) -> Result<Chain> {
        self.gaps.list(&[], None)?;
        let mut batch = WriteBatch::default();
        batch.put(ORIGIN_KEY, borsh::to_vec(origin)?);
        let rescan = RescanProgress {
            origin: wanted.clone(),
            cursor: None,
        };
        match wanted == origin {
            true => batch.delete(RESCAN_KEY),
            false => batch.put(RESCAN_KEY, borsh::to_vec(&rescan)?),
        }
        self.database.write(batch)?;
        self.chain()?.context("the origin was not recorded")
    }

    /// Makes `base` followed by `blocks` the active chain, in one atomic write.
    pub fn extend_chain(&self, base: &Chain, blocks: &[KeptBlock]) -> Result<Chain> {
        let mut batch = batch_of(&self.database, blocks)?;
        // Heights above the tip are never read, so a shorter chain deletes nothing.
        match blocks.last().map(|block| block.id).or(base.tip()) {
            Some(tip) => batch.put(TIP_KEY, borsh::to_vec(&tip)?),
            None => batch.delete(TIP_KEY),
        }
        self.txids.write(&self.database, batch, blocks)?;
        self.chain()?.context("the origin is missing")
    }

    pub fn rescan(&self) -> Result<Option<RescanProgress>> {
        self.database
            .db
            .get(RESCAN_KEY)?
            .as_deref()
            .map(decode)
            .transpose()
    }

    /// Adds `blocks`, which are of the active chain, together with the rescan's new cursor.
    pub fn save_rescan(&self, rescan: &RescanProgress, blocks: &[KeptBlock]) -> Result<()> {
        let mut batch = batch_of(&self.database, blocks)?;
        batch.put(RESCAN_KEY, borsh::to_vec(rescan)?);
        self.txids.write(&self.database, batch, blocks)
    }

    /// `origin` is the archive's new one, or `None` if the rescan is given up.
    pub fn end_rescan(&self, origin: Option<&Origin>) -> Result<()> {
        let mut batch = WriteBatch::default();
        batch.delete(RESCAN_KEY);
        if let Some(origin) = origin {
            batch.put(ORIGIN_KEY, borsh::to_vec(origin)?);
            let chain = self.chain()?.context("the origin is missing")?;
            if chain.origin().start_height != origin.start_height {
                let former = [
                    chain.former_start_heights()?,
                    vec![chain.origin().start_height],
                ]
                .concat();
                batch.put_cf(
                    &self.database.family(REPAIRS)?,
                    FORMER_STARTS_KEY,
                    borsh::to_vec(&former)?,
                );
            }
        }
        self.database.write(batch)
    }
}
