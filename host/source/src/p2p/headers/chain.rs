//! A run of checked headers that starts at a checkpoint.

use std::time::UNIX_EPOCH;

use bitcoin::block::Header;
use bitcoin::{BlockHash, constants};
use memo_primitives::BlockId;

use super::difficulty::{required_bits, work};
use crate::p2p::network::Network;

pub const AHEAD_OF_CLOCK: &str = "is over two hours ahead of this machine's clock";
pub const UNLINKED: &str = "does not follow the one before it";
pub const WITHOUT_WORK: &str = "lacks its proof of work";
pub const TOO_LITTLE_WORK: &str = "has too little work to be real";
const MEDIAN_TIME_BLOCKS: u32 = 11;
const FUTURE_SECONDS: u64 = 2 * 3600;
/// Above the last checkpoint: 19 years. Only on regtest could a peer otherwise go on without end.
const MOST_HEADERS: u32 = 1_000_000;

/// What later checks need of a header. Of a checkpoint only the hash may be known, and then `bits` is 0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Entry {
    pub hash: BlockHash,
    pub time: u32,
    pub bits: u32,
}

pub struct HeaderChain {
    /// The height of the first entry.
    pub root: u32,
    pub entries: Vec<Entry>,
}

impl HeaderChain {
    pub fn at(BlockId { height, hash }: BlockId) -> Self {
        let regtest = constants::genesis_block(bitcoin::Network::Regtest).header;
        let first = match hash == regtest.block_hash() {
            true => Entry::of(&regtest, hash),
            false => Entry {
                hash,
                time: 0,
                bits: 0,
            },
        };
        Self {
            root: height,
            entries: vec![first],
        }
    }

    pub fn end(&self) -> u32 {
        self.root + self.entries.len() as u32 - 1
    }

    pub fn get(&self, height: u32) -> Option<Entry> {
        self.entries
            .get(height.checked_sub(self.root)? as usize)
            .copied()
    }

    pub fn hash(&self, height: u32) -> Option<BlockHash> {
        self.get(height).map(|it| it.hash)
    }

    pub fn height_of(&self, hash: BlockHash) -> Option<u32> {
        Some(self.root + self.entries.iter().rposition(|it| it.hash == hash)? as u32)
    }

    /// Those above `fork`, up to `last`.
    pub fn between(&self, fork: u32, last: u32) -> &[Entry] {
        &self.entries[(fork + 1 - self.root) as usize..(last + 1 - self.root) as usize]
    }

    /// Returns the entries that were above `fork`.
    pub fn replace_above(&mut self, fork: u32, branch: Vec<Entry>) -> Vec<Entry> {
        self.entries
            .splice((fork + 1 - self.root) as usize.., branch)
            .collect()
    }

    /// `older` ends with this chain's first block.
    pub fn prepend(&mut self, mut older: Self) {
        older.entries.extend(&self.entries[1..]);
        *self = older;
    }

    /// Hashes from `height` down to the root, ever further apart, by which a peer finds the fork.
    pub fn locator(&self, height: u32) -> Vec<BlockHash> {
        let depths = (0..8).chain((3..32).map(|power| 1 << power));
        let heights =
            depths.map_while(|depth| height.checked_sub(depth).filter(|&it| it > self.root));
        heights
            .chain([self.root])
            .filter_map(|it| self.hash(it))
            .collect()
    }
}

impl Entry {
    pub fn of(header: &Header, hash: BlockHash) -> Self {
        Self {
            hash,
            time: header.time,
            bits: header.bits.to_consensus(),
        }
    }

    /// Fails with what is wrong with the header, whose hash and height are in `block`.
    pub fn checked(
        network: &Network,
        header: &Header,
        block: BlockId,
        ancestor: impl Fn(u32) -> Option<Self>,
    ) -> Result<Self, String> {
        let (height, entry) = (block.height, Self::of(header, block.hash));
        let known = |height| ancestor(height).filter(|it| it.bits != 0);
        let is_recent = height > network.last_checkpoint();
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let fault = if ancestor(height - 1).is_none_or(|it| it.hash != header.prev_blockhash) {
            UNLINKED
        } else if let Some(fault) = fault_in_work(network, header, block, known) {
            fault
        } else if is_recent && work(entry.bits) < network.least_work {
            TOO_LITTLE_WORK
        } else if median_time(height, known).is_some_and(|it| entry.time <= it) {
            "is no later than the median of those before it"
        } else if u64::from(entry.time) > now + FUTURE_SECONDS {
            AHEAD_OF_CLOCK
        } else if height > network.last_checkpoint() + MOST_HEADERS {
            "is implausibly high"
        } else {
            return Ok(entry);
        };
        Err(format!("its header {height} {fault}"))
    }
}

pub fn fault_in_work(
    network: &Network,
    header: &Header,
    BlockId { height, hash }: BlockId,
    ancestor: impl Fn(u32) -> Option<Entry>,
) -> Option<&'static str> {
    let bits = header.bits.to_consensus();
    if network.checkpoint(height).is_some_and(|it| it != hash) {
        Some("is of another chain")
    } else if !header.target().is_met_by(hash) || work(bits) == 0 {
        Some(WITHOUT_WORK)
    } else {
        let required = required_bits(network, height, header.time, ancestor);
        required
            .filter(|&it| it != bits)
            .map(|_| "has the wrong difficulty")
    }
}

pub fn total_work(entries: &[Entry]) -> u128 {
    entries.iter().map(|it| work(it.bits)).sum()
}

fn median_time(height: u32, ancestor: impl Fn(u32) -> Option<Entry>) -> Option<u32> {
    let heights = height.saturating_sub(MEDIAN_TIME_BLOCKS)..height;
    let mut times = heights
        .map(|it| Some(ancestor(it)?.time))
        .collect::<Option<Vec<_>>>()?;
    times.sort_unstable();
    Some(times[times.len() / 2])
}
