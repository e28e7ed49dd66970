//! An event's id: how far along which chain a client has got.

use std::fmt;
use std::str::FromStr;

use memo_primitives::BlockId;

use crate::view::View;

/// A transaction's rank, and one of its outputs.
pub type Place = (u32, u32);

pub const BLOCK_START: Place = (0, 0);
pub const BLOCK_END: Place = (u32::MAX, 0);

/// Only chain positions, so it holds across restarts and on any replica.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EventId {
    pub(crate) block: BlockId,
    /// The client has the block's actions before this place. `None` once it has
    /// had the `block` event.
    pub(crate) partly: Option<Place>,
}

/// Where a stream starts.
#[derive(Clone, Copy)]
pub struct Resume {
    /// `None` for the tip.
    pub from: Option<EventId>,
    /// Whether it may be any number of blocks behind.
    pub is_unlimited: bool,
}

impl EventId {
    pub fn height(self) -> u32 {
        self.block.height
    }

    /// Also if its block has been orphaned since.
    pub fn is_known(self, view: &View) -> anyhow::Result<bool> {
        view.chain.has_archived(self.block)
    }

    /// Just before the block at `height`, or before the view's first. `None` above its next block.
    pub fn before(height: u32, View { chain, .. }: &View) -> anyhow::Result<Option<Self>> {
        let block = chain.at(height.max(chain.origin().start_height))?;
        let tip = chain.tip().filter(|it| it.height + 1 == height);
        Ok(block
            .map(|block| Self {
                block,
                partly: Some(BLOCK_START),
            })
            .or(tip.map(Self::from)))
    }
}

impl From<BlockId> for EventId {
    fn from(block: BlockId) -> Self {
        Self {
            block,
            partly: None,
        }
    }
}

impl fmt::Display for EventId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}", self.block.height, self.block.hash)?;
        self.partly
            .map_or(Ok(()), |(rank, output)| write!(f, "-{rank}-{output}"))
    }
}

impl FromStr for EventId {
    type Err = anyhow::Error;

    fn from_str(id: &str) -> anyhow::Result<Self> {
        let parts: Vec<_> = id.trim().split('-').collect();
        let (height, hash, partly) = match parts[..] {
            [height, hash] => (height, hash, None),
            [height, hash, rank, output] => (height, hash, Some((rank.parse()?, output.parse()?))),
            _ => anyhow::bail!("it has {} part(s)", parts.len()),
        };
        let block = BlockId {
            height: height.parse()?,
            hash: hash.parse()?,
        };
        Ok(Self { block, partly })
    }
}
