//! Says which txids the archive cannot hold. Following spends asks that of every input on the chain.

use std::iter;
use std::sync::OnceLock;

use anyhow::Result;
use bitcoin::Txid;
use memo_primitives::KeptBlock;
use parking_lot::Mutex;
use rocksdb::{ReadOptions, WriteBatch};

use crate::bloom::BloomFilter;
use crate::database::Database;
use crate::database::families::{TXID_PREFIX_LENGTH, TXIDS};

/// The filter stays useful up to some 50 million.
const EXPECTED_TXIDS: usize = 8 << 20;

/// It is filled when it is first asked, so a host that follows no spends never pays for it.
#[derive(Default)]
pub struct TxidFilter {
    filter: OnceLock<BloomFilter>,
    /// Held while it is filled or blocks are written, so that it misses none.
    writing: Mutex<()>,
}

impl TxidFilter {
    /// `batch` holds `blocks`.
    pub fn write(
        &self,
        database: &Database,
        batch: WriteBatch,
        blocks: &[KeptBlock],
    ) -> Result<()> {
        let _writing = self.writing.lock();
        if let Some(filter) = self.filter.get() {
            let transactions = blocks.iter().flat_map(|block| &block.transactions);
            filter.add(transactions.map(|it| hash(&it.txid)));
        }
        database.write(batch)
    }

    /// A test that is false for a txid that the archive lacks.
    pub fn tester(&self, database: &Database) -> Result<impl Fn(Txid) -> bool + use<'_>> {
        let filter = self.filter.get().map_or_else(|| self.fill(database), Ok)?;
        Ok(|txid: Txid| filter.may_hold(hash(&txid[..])))
    }

    fn fill(&self, database: &Database) -> Result<&BloomFilter> {
        let _writing = self.writing.lock();
        if let Some(filter) = self.filter.get() {
            return Ok(filter);
        }
        let mut options = ReadOptions::default();
        options.set_total_order_seek(true);
        options.fill_cache(false);
        let mut cursor = database
            .db
            .raw_iterator_cf_opt(&database.family(TXIDS)?, options);
        cursor.seek_to_first();
        let filter = BloomFilter::for_keys(EXPECTED_TXIDS);
        filter.add(iter::from_fn(|| {
            let next = hash(cursor.key()?);
            cursor.next();
            Some(next)
        }));
        database.check_archive_read(cursor.status())?;
        Ok(self.filter.get_or_init(|| filter))
    }
}

/// A txid is a hash already.
fn hash(txid: &[u8]) -> u64 {
    let start = txid.first_chunk::<TXID_PREFIX_LENGTH>();
    start.map_or(0, |&bytes| u64::from_le_bytes(bytes))
}
