//! Questions about the chain beyond what the index keeps. A client waits for each, so they fail at once.

use std::collections::HashMap;
use std::sync::Arc;

use bitcoin::block::Header;
use bitcoin::{BlockHash, OutPoint, Txid};
use memo_primitives::BlockId;

use crate::error::SourceError;

pub type EachParent<'a> = &'a mut dyn FnMut(Txid, &[u8]);

pub trait Lookup: Send + Sync {
    /// Hands over those that it has, each checked against its txid.
    fn transactions(&self, txids: &[Txid], each: EachParent) -> Result<(), SourceError>;

    /// For those that it has, the block that each is in, or `None` in the mempool.
    fn blocks_of(&self, txids: &[Txid]) -> Result<HashMap<Txid, Option<BlockHash>>, SourceError>;

    /// One for each height, which must be well below its tip.
    fn headers(&self, heights: &[u32]) -> Result<Vec<Header>, SourceError>;
}

/// A transaction that pays a script or spends from it, and its height if it is mined.
pub type HistoryEntry = (Txid, Option<u32>);

/// Takes a locking script whose history may have changed. It must not block.
pub type OnChange = Arc<dyn Fn(&[u8]) + Send + Sync>;

/// Locking scripts' histories. `None` in a reply is for one that the server refuses, as it may a very long one.
pub trait AddressSource: Lookup {
    /// `anchor` is a block that its chain must have.
    fn histories(
        &self,
        scripts: &[&[u8]],
        anchor: Option<BlockId>,
    ) -> Result<Vec<Option<Vec<HistoryEntry>>>, SourceError>;

    /// Coins with CashTokens may be missing.
    fn unspent(&self, scripts: &[&[u8]]) -> Result<Vec<Option<Vec<OutPoint>>>, SourceError>;

    /// Lasts until what it returns is dropped.
    fn watch(
        &self,
        scripts: &[Vec<u8>],
        on_change: OnChange,
    ) -> Result<Box<dyn Send + Sync>, SourceError>;
}
