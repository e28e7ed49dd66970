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
use self::records::{FORMER_STARTS_KEY, ORIGIN_KEY, RESCAN_KEY, TIP_KEY, batch_of, batch_of_new};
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

    /// Makes `base` followed by `blocks` the active chain. Readers see all of them or none.
    pub fn extend_chain(&self, base: &Chain, blocks: &[KeptBlock]) -> Result<Chain> {
        let mut batch = batch_of_new(&self.database, blocks)?;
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

#[cfg(test)]
mod tests {
    use bitcoin::constants::genesis_block;
    use bitcoin::hashes::Hash;
    use memo_primitives::{KeptTransaction, Prefixes};

    use super::*;

    #[test]
    fn a_large_block_shows_whole_or_not_at_all() {
        let folder = tempfile::tempdir().unwrap();
        let archive = Archive::new(Database::open(&folder.path().join("db")).unwrap());
        let origin = Origin {
            network: "regtest".into(),
            start_height: 0,
            prefixes: Prefixes::default(),
        };
        let empty = archive.record_origin(&origin, &origin).unwrap();
        let block = |nonce, count| {
            let mut header = genesis_block(bitcoin::Network::Regtest).header;
            header.nonce = nonce;
            let transactions = (0..count).map(|rank| {
                let raw = vec![(nonce + rank) as u8; 1 << 20];
                let (txid, spent) = (memo_primitives::txid(&raw).to_byte_array(), Vec::new());
                KeptTransaction {
                    txid,
                    rank,
                    raw,
                    spent,
                }
            });
            let id = BlockId {
                height: 0,
                hash: header.block_hash(),
            };
            KeptBlock {
                id,
                header,
                transactions: transactions.collect(),
            }
        };
        let txids =
            |it: &KeptBlock| Vec::from_iter(it.transactions.iter().map(KeptTransaction::txid));
        let (small, large) = ([block(0, 1)], [block(100, 12)]);
        archive.extend_chain(&empty, &small).unwrap();

        // A reorg that is killed before its last part.
        let mut branch = [block(50, 1), block(100, 12)];
        branch[1].id.height = 1;
        let unwritten = batch_of_new(&archive.database, &branch).unwrap();
        assert!(unwritten.size_in_bytes() < 6 << 20);
        let chain = archive.chain().unwrap().unwrap();
        assert_eq!(chain.at(0).unwrap(), Some(small[0].id));
        assert_eq!(txids(&chain.block(small[0].id).unwrap()), txids(&small[0]));
        for block in &branch {
            assert!(!chain.has_archived(block.id).unwrap());
            assert!(chain.find(txids(block)[0]).unwrap().is_none());
        }

        let chain = archive.extend_chain(&empty, &large).unwrap();
        assert_eq!(txids(&chain.block(large[0].id).unwrap()), txids(&large[0]));
        assert!(
            txids(&large[0])
                .iter()
                .all(|&it| chain.find(it).unwrap().is_some())
        );
    }
}
