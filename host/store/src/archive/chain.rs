//! Reads the archive along one chain of blocks.

use std::collections::HashMap;
use std::iter;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use anyhow::{Context, Result};
use bitcoin::block::Header;
use bitcoin::hashes::Hash;
use bitcoin::{BlockHash, Txid, consensus};
use itertools::Itertools;
use memo_primitives::{
    BlockId, KeptBlock, KeptTransaction, Origin, Prefixes, Unresolved, outpoints,
};
use rocksdb::ReadOptions;

use super::records::{
    FORMER_STARTS_KEY, ORIGIN_KEY, REVISION_KEY, TIP_KEY, decode_transaction, header_key,
    transaction_key, with_usual_name,
};
use super::txid_filter::TxidFilter;
use crate::database::families::{FAMILIES, TXID_PREFIX_LENGTH};
use crate::database::{Cursor, Database, Snapshot};

// Places in `FAMILIES`.
const META: usize = 0;
const CHAIN: usize = 1;
const BLOCKS: usize = 2;
const TXIDS: usize = 3;
const GAPS: usize = 4;
const REPAIRS: usize = 5;

/// One chain of archived blocks. It does not change, whatever is written later.
#[derive(Clone)]
pub struct Chain {
    snapshot: Arc<Snapshot>,
    database: Arc<Database>,
    txids: Arc<TxidFilter>,
    origin: Arc<Origin>,
    revision: u32,
    tip: Option<BlockId>,
    active_tip: Option<BlockId>,
    /// The heights at which this chain differs from the snapshot's active one.
    orphaned: Arc<HashMap<u32, BlockHash>>,
}

impl Chain {
    pub(super) fn read(database: &Arc<Database>, txids: &Arc<TxidFilter>) -> Result<Option<Chain>> {
        let snapshot = Snapshot::take(database, &FAMILIES)?;
        let Some(origin) = snapshot.record(META, ORIGIN_KEY)? else {
            return Ok(None);
        };
        let tip = snapshot.record(META, TIP_KEY)?;
        Ok(Some(Chain {
            revision: snapshot.record(REPAIRS, REVISION_KEY)?.unwrap_or(0),
            snapshot: Arc::new(snapshot),
            database: database.clone(),
            txids: txids.clone(),
            origin: Arc::new(with_usual_name(origin)),
            tip,
            active_tip: tip,
            orphaned: Arc::default(),
        }))
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// Those that the archive had before a rescan or a backfill lowered it.
    pub fn former_start_heights(&self) -> Result<Vec<u32>> {
        Ok(self
            .snapshot
            .record(REPAIRS, FORMER_STARTS_KEY)?
            .unwrap_or_default())
    }

    /// The same blocks, as an archive with another origin would show them.
    pub fn with_origin(&self, origin: Origin) -> Self {
        Self {
            origin: Arc::new(origin),
            ..self.clone()
        }
    }

    /// It goes up when gaps in blocks that were archived earlier have been filled.
    pub fn revision(&self) -> u32 {
        self.revision
    }

    #[must_use]
    pub fn with_revision(self, revision: u32) -> Self {
        Self { revision, ..self }
    }

    pub fn tip(&self) -> Option<BlockId> {
        self.tip
    }

    /// The chain that leads to any archived block, orphaned or not.
    pub fn ending_at(&self, tip: Option<BlockId>) -> Result<Self> {
        let mut orphaned = HashMap::new();
        let mut next = tip;
        while let Some(block) = next {
            if self.active_hash(block.height)? == Some(block.hash) {
                break;
            }
            orphaned.insert(block.height, block.hash);
            next = self.parent(block)?;
        }
        Ok(Self {
            tip,
            orphaned: Arc::new(orphaned),
            ..self.clone()
        })
    }

    /// The height of the block that would extend it.
    pub fn next_height(&self) -> u32 {
        self.tip
            .map_or(self.origin.start_height, |tip| tip.height + 1)
    }

    /// Whether the archive has the block, on any branch.
    pub fn has_archived(&self, block: BlockId) -> Result<bool> {
        Ok(self.raw_header(block)?.is_some())
    }

    /// `None` at the start height.
    pub fn parent(&self, block: BlockId) -> Result<Option<BlockId>> {
        let hash = self.header(block)?.prev_blockhash;
        Ok((block.height.checked_sub(1))
            .filter(|&height| height >= self.origin.start_height)
            .map(|height| BlockId { height, hash }))
    }

    pub fn contains(&self, block: BlockId) -> Result<bool> {
        Ok(self.at(block.height)? == Some(block))
    }

    /// The heights of the blocks that this has, and the chain that ends at `former` lacks.
    pub fn heights_after(&self, mut former: Option<BlockId>) -> Result<Range<u32>> {
        while let Some(block) = former
            && !self.contains(block)?
        {
            former = self.parent(block)?;
        }
        Ok(former.map_or(self.origin().start_height, |it| it.height + 1)..self.next_height())
    }

    pub fn at(&self, height: u32) -> Result<Option<BlockId>> {
        self.at_with(height, || self.active_hash(height))
    }

    pub fn header(&self, block: BlockId) -> Result<Header> {
        let header = self.raw_header(block)?;
        let header = header.with_context(|| format!("the archive lacks block {}", block.hash))?;
        Ok(consensus::deserialize(&header)?)
    }

    pub fn block(&self, id: BlockId) -> Result<KeptBlock> {
        let mut cursor = self.uncached_cursor(BLOCKS);
        let header = self.read_header(&mut cursor, id)?;
        Ok(self.read_part(&mut cursor, (id, header), usize::MAX)?.0)
    }

    /// Those of a block's kept transactions that have these ranks, read one at a time.
    pub fn transactions(
        &self,
        block: BlockId,
        ranks: RangeInclusive<u32>,
        reverse: bool,
    ) -> impl Iterator<Item = Result<KeptTransaction>> {
        let mut options = ReadOptions::default();
        options.set_iterate_lower_bound(transaction_key(block, *ranks.start()));
        options.set_iterate_upper_bound([transaction_key(block, *ranks.end()), vec![0]].concat());
        let mut cursor = self.snapshot.cursor(BLOCKS, options);
        match reverse {
            true => cursor.seek_to_last(),
            false => cursor.seek_to_first(),
        }
        iter::from_fn(move || {
            let Some(record) = cursor.value() else {
                return self
                    .snapshot
                    .check_archive_read(cursor.status())
                    .err()
                    .map(Err);
            };
            let transaction = decode_transaction(record);
            match reverse {
                true => cursor.prev(),
                false => cursor.next(),
            }
            Some(transaction)
        })
    }

    /// The blocks of this chain from `height` on that have gaps, each with their number.
    pub fn gaps_from(&self, height: u32) -> impl Iterator<Item = Result<(BlockId, u64)>> {
        let mut cursor = self.snapshot.cursor(GAPS, ReadOptions::default());
        cursor.seek(height.to_be_bytes());
        let mut next = move || {
            while let Some(height) = cursor.key().and_then(<[u8]>::first_chunk).copied() {
                let block = self.at(u32::from_be_bytes(height))?;
                let (start, mut count) = (block.map(header_key), 0);
                while let Some(key) = cursor.key().filter(|key| key.starts_with(&height)) {
                    count += u64::from(start.as_ref().is_some_and(|it| key.starts_with(it)));
                    cursor.next();
                }
                if let Some(block) = block.filter(|_| count > 0) {
                    return Ok(Some((block, count)));
                }
            }
            self.snapshot
                .check_archive_read(cursor.status())
                .map(|()| None)
        };
        iter::from_fn(move || next().transpose())
    }

    /// Up to the tip.
    pub fn blocks_from(&self, height: u32) -> impl Iterator<Item = Result<KeptBlock>> {
        self.parts_from(height, usize::MAX)
            .map_ok(|(block, _)| block)
    }

    /// As [`Self::blocks_from`], but a block comes in parts of about `bytes`, each with whether more
    /// of it follows. Cursors read them, since many small blocks share a page.
    pub fn parts_from(
        &self,
        height: u32,
        bytes: usize,
    ) -> impl Iterator<Item = Result<(KeptBlock, bool)>> {
        let [mut hashes, mut blocks] = [CHAIN, BLOCKS].map(|it| self.uncached_cursor(it));
        let at = move |height| self.at_with(height, || self.read_hash(&mut hashes, height));
        let (mut ids, mut unfinished) = ((height..).map(at).map_while(Result::transpose), None);
        let mut next = move || {
            let (id, header) = match unfinished.take() {
                Some(unfinished) => unfinished,
                None => match ids.next().transpose()? {
                    Some(id) => (id, self.read_header(&mut blocks, id)?),
                    None => return Ok(None),
                },
            };
            let (part, has_more) = self.read_part(&mut blocks, (id, header), bytes)?;
            unfinished = has_more.then_some((id, header));
            Ok(Some((part, has_more)))
        };
        iter::from_fn(move || next().transpose())
    }

    /// A kept transaction of this chain, and its block.
    pub fn find(&self, txid: Txid) -> Result<Option<(BlockId, KeptTransaction)>> {
        self.finder()(txid)
    }

    /// Whether `prefixes` keep a transaction that is in this chain, or would come after it.
    pub fn keeps(&self, prefixes: &Prefixes, raw: &[u8]) -> Result<bool> {
        if prefixes.match_transaction(raw) {
            return Ok(true);
        }
        if prefixes.follow_spends() {
            for outpoint in outpoints(raw) {
                if self.follows(prefixes, outpoint.txid)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Those that [`Self::keeps`] accepts, and the others.
    pub fn split(
        &self,
        prefixes: &Prefixes,
        transactions: Vec<KeptTransaction>,
    ) -> Result<(Vec<KeptTransaction>, Vec<KeptTransaction>)> {
        let (mut kept, mut others) = (Vec::with_capacity(transactions.len()), Vec::new());
        for transaction in transactions {
            match self.keeps(prefixes, &transaction.raw)? {
                true => kept.push(transaction),
                false => others.push(transaction),
            }
        }
        Ok((kept, others))
    }

    /// Whether this chain has the transaction, and `prefixes` follow its spends. A no is quick.
    pub fn follows(&self, prefixes: &Prefixes, txid: Txid) -> Result<bool> {
        Ok(self.txids.tester(&self.database)?(txid)
            && (self.find(txid)?).is_some_and(|(_, it)| prefixes.follow(&it.raw)))
    }

    /// False for each txid that [`Self::follows`] would refuse at once. Asking for all together lets
    /// their reads of memory overlap.
    pub fn may_follow(&self, txids: impl Iterator<Item = Txid>) -> Result<Vec<bool>> {
        Ok(txids.map(self.txids.tester(&self.database)?).collect())
    }

    /// Fills in the outputs whose parents are kept transactions of this chain.
    pub fn fill(&self, unresolved: &mut Unresolved) -> Result<()> {
        let mut find = self.finder();
        for parent in unresolved.parents() {
            if let Some((_, transaction)) = find(parent)? {
                unresolved.fill(parent, &transaction.raw);
            }
        }
        Ok(())
    }

    /// As [`Self::find`] with one cursor for many look-ups, since making one costs more than a miss.
    pub fn finder(&self) -> impl FnMut(Txid) -> Result<Option<(BlockId, KeptTransaction)>> {
        let mut options = ReadOptions::default();
        options.set_prefix_same_as_start(true);
        let mut cursor = self.snapshot.cursor(TXIDS, options);
        move |txid| self.find_with(&mut cursor, txid)
    }

    fn find_with(
        &self,
        cursor: &mut Cursor,
        txid: Txid,
    ) -> Result<Option<(BlockId, KeptTransaction)>> {
        cursor.seek(&txid[..TXID_PREFIX_LENGTH]);
        // A candidate may be another branch's, or another txid's that starts alike.
        while let Some(key) = cursor.key() {
            let (height, rank) = key[TXID_PREFIX_LENGTH..].split_at(size_of::<u32>());
            if let Some(block) = self.at(u32::from_be_bytes(height.try_into()?))? {
                let key = transaction_key(block, u32::from_be_bytes(rank.try_into()?));
                let record = self
                    .snapshot
                    .check_archive_read(self.snapshot.get(BLOCKS, &key))?;
                let found = record.as_deref().map(decode_transaction);
                if let Some(transaction) = found.transpose()?.filter(|found| found.txid() == txid) {
                    return Ok(Some((block, transaction)));
                }
            }
            cursor.next();
        }
        self.snapshot.check_archive_read(cursor.status())?;
        Ok(None)
    }

    fn at_with(
        &self,
        height: u32,
        active_hash: impl FnOnce() -> Result<Option<BlockHash>>,
    ) -> Result<Option<BlockId>> {
        if !(self.origin.start_height..self.next_height()).contains(&height) {
            return Ok(None);
        }
        let hash = match self.orphaned.get(&height) {
            Some(&hash) => Some(hash),
            None => active_hash()?,
        };
        Ok(hash.map(|hash| BlockId { height, hash }))
    }

    /// What it reads pushes nothing out of the readers' cache.
    fn uncached_cursor(&self, family: usize) -> Cursor<'_> {
        let mut options = ReadOptions::default();
        options.fill_cache(false);
        self.snapshot.cursor(family, options)
    }

    /// Leaves the cursor on the next height.
    fn read_hash(&self, cursor: &mut Cursor, height: u32) -> Result<Option<BlockHash>> {
        let key = height.to_be_bytes();
        if cursor.key() != Some(&key) {
            cursor.seek(key);
        }
        self.snapshot.check_archive_read(cursor.status())?;
        let Some((_, hash)) = cursor.item().filter(|(found, _)| *found == key) else {
            return Ok(None);
        };
        let hash = BlockHash::from_slice(hash)?;
        cursor.next();
        Ok(Some(hash))
    }

    /// Leaves the cursor on the block's first transaction.
    fn read_header(&self, cursor: &mut Cursor, id: BlockId) -> Result<Header> {
        let start = header_key(id);
        if cursor.key() != Some(&start) {
            cursor.seek(&start);
        }
        self.snapshot.check_archive_read(cursor.status())?;
        let header = cursor.value().filter(|_| cursor.key() == Some(&start));
        let header = header.with_context(|| format!("the archive lacks block {}", id.hash))?;
        let header = consensus::deserialize(header)?;
        cursor.next();
        Ok(header)
    }

    /// About `bytes` of a block's transactions from the cursor on, and whether it has more.
    fn read_part(
        &self,
        cursor: &mut Cursor,
        (id, header): (BlockId, Header),
        mut bytes: usize,
    ) -> Result<(KeptBlock, bool)> {
        let (start, mut transactions) = (header_key(id), Vec::new());
        let has_more = loop {
            match cursor.item().filter(|(key, _)| key.starts_with(&start)) {
                Some((_, record)) if bytes > 0 => {
                    bytes = bytes.saturating_sub(record.len());
                    transactions.push(decode_transaction(record)?);
                }
                next => break next.is_some(),
            }
            cursor.next();
        };
        self.snapshot.check_archive_read(cursor.status())?;
        let part = KeptBlock {
            id,
            header,
            transactions,
        };
        Ok((part, has_more))
    }

    fn raw_header(&self, block: BlockId) -> Result<Option<Vec<u8>>> {
        let header = self.snapshot.get(BLOCKS, &header_key(block));
        self.snapshot.check_archive_read(header)
    }

    fn active_hash(&self, height: u32) -> Result<Option<BlockHash>> {
        if self.active_tip.is_none_or(|tip| height > tip.height) {
            return Ok(None);
        }
        let hash = self.snapshot.record(CHAIN, &height.to_be_bytes())?;
        Ok(hash.map(BlockHash::from_byte_array))
    }
}
