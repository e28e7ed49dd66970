//! Headers, and what only a whole block can tell.

use std::sync::Arc;

use anyhow::Result;
use bitcoin::block::Header;
use bitcoin::{BlockHash, Txid};
use itertools::Itertools;
use memo_graphql::{Error, Meter};
use memo_primitives::{BlockId, Prefixes};
use memo_source::SourceError;

use super::{ChainReader, Place, loaded, unavailable};
use crate::checked_block::CheckedBlock;

const HEADER_COST: usize = 30;
const CALL_COST: usize = 2_000;
/// For fetching a block, besides a unit for every so many of its bytes.
pub const BLOCK_COST: (usize, usize) = (10_000, 16);

pub struct BlockContent {
    pub bytes: usize,
    pub txids: Vec<Txid>,
    /// Positions, in the order of their txids. Blocks before November 2018 are not sorted.
    by_txid: Vec<u32>,
}

impl BlockContent {
    fn new(bytes: usize, txids: Vec<Txid>) -> Self {
        let by_txid = (0..txids.len() as u32)
            .sorted_unstable_by_key(|&it| txids[it as usize])
            .collect();
        Self {
            bytes,
            txids,
            by_txid,
        }
    }

    pub fn position(&self, txid: Txid) -> Option<u32> {
        let found = self
            .by_txid
            .binary_search_by_key(&txid, |&it| self.txids[it as usize]);
        found.ok().map(|it| self.by_txid[it])
    }

    /// What it takes in memory.
    pub(super) fn weight(&self) -> usize {
        128 + size_of_val(&*self.txids) + size_of_val(&*self.by_txid)
    }
}

impl ChainReader<'_> {
    pub fn tip_height(&self) -> Option<u32> {
        self.view.tip().map(|it| it.height)
    }

    pub fn is_final(&self, height: u32) -> bool {
        Some(height) <= self.view.final_height
    }

    /// The heights may not be above the tip.
    pub fn load_headers(
        &mut self,
        heights: impl Iterator<Item = u32>,
        meter: &mut Meter,
    ) -> Result<()> {
        let heights = Vec::from_iter(heights.filter(|it| !self.headers.contains_key(it)).unique());
        meter.spend(heights.len() * HEADER_COST)?;
        meter.hold(heights.len() * size_of::<(u32, Result<Header, Error>)>())?;
        let mut old = Vec::new();
        for height in heights {
            let header = match self.view.chain.at(height)? {
                Some(block) => Some(self.view.chain.header(block)?),
                None => self.explorer.old_headers.lock().get(&height).copied(),
            };
            match header {
                Some(header) => _ = self.headers.insert(height, Ok(header)),
                None => old.push(height),
            }
        }
        for heights in old.chunks(1000) {
            self.ask()?;
            let mut found = Err(SourceError::Unavailable(
                "this source has no old headers".into(),
            ));
            for lookup in self.explorer.lookups() {
                found = found.or_else(|_| lookup.headers(heights));
            }
            let found = found.map_err(unavailable);
            for (place, &height) in heights.iter().enumerate() {
                let header = found.as_ref().map(|it| it[place]).map_err(Error::clone);
                header
                    .iter()
                    .for_each(|&it| self.explorer.old_headers.lock().insert(height, it));
                self.headers.insert(height, header);
            }
        }
        Ok(())
    }

    pub fn header(&self, height: u32) -> Result<&Header, Error> {
        loaded(&self.headers, &height)
    }

    /// `None` unless it is in the view's chain.
    pub fn height_of(
        &mut self,
        hash: BlockHash,
        meter: &mut Meter,
    ) -> Result<Result<Option<u32>, Error>> {
        // The archive finds blocks only by height.
        self.ask()?;
        meter.spend(CALL_COST)?;
        let height = match self.explorer.source.height_of(hash) {
            Ok(height) => height.filter(|&it| Some(it) <= self.tip_height()),
            Err(error) => return Ok(Err(unavailable(error))),
        };
        self.load_headers(height.into_iter(), meter)?;
        let header = height.map(|it| self.header(it)).transpose();
        Ok(
            header
                .map(|header| height.filter(|_| header.is_some_and(|it| it.block_hash() == hash))),
        )
    }

    pub fn load_contents(
        &mut self,
        heights: impl Iterator<Item = u32>,
        meter: &mut Meter,
    ) -> Result<()> {
        let heights = Vec::from_iter(
            heights
                .filter(|it| !self.contents.contains_key(it))
                .unique(),
        );
        self.load_headers(heights.iter().copied(), meter)?;
        for height in heights {
            let hash = self.header(height).map(Header::block_hash).ok();
            let content = match hash.and_then(|it| self.explorer.contents.lock().get(&it).cloned())
            {
                Some(cached) => Ok(cached),
                None => self.fetch_block(height, meter, |_| {})?,
            };
            meter.hold(content.as_ref().map_or(0, |it| it.weight()))?;
            self.contents.insert(height, content);
        }
        Ok(())
    }

    pub fn content(&self, height: u32) -> Result<&BlockContent, Error> {
        loaded(&self.contents, &height).map(|it| &**it)
    }

    /// So many of a loaded block's transactions from a position on, but for hidden ones.
    pub fn list_block(
        &mut self,
        height: u32,
        start: usize,
        limit: usize,
    ) -> Result<Result<Vec<Txid>, Error>> {
        let content = match loaded(&self.contents, &height) {
            Ok(content) => content.clone(),
            Err(error) => return Ok(Err(error)),
        };
        let mut txids = Vec::new();
        for &txid in content.txids.iter().skip(start) {
            if txids.len() == limit {
                break;
            }
            if !self.hides(txid)? {
                self.places.insert(txid, Ok(Place::Mined(height)));
                txids.push(txid);
            }
        }
        Ok(Ok(txids))
    }

    /// Its header must have been loaded.
    pub(super) fn fetch_block(
        &self,
        height: u32,
        meter: &mut Meter,
        mut read: impl FnMut(&CheckedBlock),
    ) -> Result<Result<Arc<BlockContent>, Error>> {
        let block = match self.header(height) {
            Ok(header) => BlockId {
                height,
                hash: header.block_hash(),
            },
            Err(error) => return Ok(Err(error)),
        };
        self.ask()?;
        meter.spend(BLOCK_COST.0)?;
        let mut content = None;
        let fetched = self.explorer.source.block(block, &mut |_, raw| {
            let checked = CheckedBlock::new(block, raw, &Prefixes::default())?;
            read(&checked);
            content = Some(Arc::new(BlockContent::new(raw.len(), checked.txids)));
            Ok(())
        });
        let content = fetched.and_then(|()| content.ok_or(SourceError::chain_changed(height)));
        if let Ok(content) = &content {
            self.explorer
                .contents
                .lock()
                .insert(block.hash, content.clone());
            meter.spend(content.bytes / BLOCK_COST.1)?;
        }
        Ok(content.map_err(unavailable))
    }
}
