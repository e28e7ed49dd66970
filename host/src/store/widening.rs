//! A rescan's writes: transactions and blocks that the archive had left out.

use std::sync::Arc;

use anyhow::Result;
use borsh::{BorshDeserialize, BorshSerialize};
use rocksdb::WriteBatch;

use super::archive::ORIGIN_KEY;
use super::database::{Database, decode};
use super::{ArchivedBlock, BlockId, Origin};

const WIDENING_KEY: &[u8] = b"rescan";

/// A rescan that is under way. The archive keeps its old origin until it ends.
#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub struct Widening {
    pub origin: Origin,
    /// The last block that has been scanned again.
    pub cursor: Option<BlockId>,
}

impl Database {
    pub fn widening(&self) -> Result<Option<Widening>> {
        self.db
            .get(WIDENING_KEY)?
            .as_deref()
            .map(decode)
            .transpose()
    }

    /// Adds `blocks`, which are of the active chain, together with the new cursor.
    pub fn widen(self: &Arc<Self>, widening: &Widening, blocks: &[ArchivedBlock]) -> Result<()> {
        let mut batch = self.batch_of(blocks)?;
        batch.put(WIDENING_KEY, borsh::to_vec(widening)?);
        self.write(batch)
    }

    /// With `origin` if it was completed.
    pub fn end_widening(&self, origin: Option<&Origin>) -> Result<()> {
        let mut batch = WriteBatch::default();
        batch.delete(WIDENING_KEY);
        if let Some(origin) = origin {
            batch.put(ORIGIN_KEY, borsh::to_vec(origin)?);
        }
        self.write(batch)
    }
}
