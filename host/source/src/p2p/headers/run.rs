//! Checks consecutive headers that start anywhere, as an archive has them.

use bitcoin::block::Header;
use memo_primitives::BlockId;

use super::chain::{Entry, HeaderChain, TOO_LITTLE_WORK, UNLINKED, WITHOUT_WORK, fault_in_work};
use super::difficulty::work;
use crate::p2p::network::Network;

pub struct HeaderRun {
    /// `None` for one whose rules are not known.
    network: Option<&'static Network>,
    chain: HeaderChain,
}

impl HeaderRun {
    pub fn new(network: &str, first: u32) -> Self {
        Self {
            network: Network::named(network).ok(),
            chain: HeaderChain {
                root: first,
                entries: Vec::new(),
            },
        }
    }

    /// Fails with what is wrong with the next header, which should be that of `block`.
    pub fn push(&mut self, header: &Header, block: BlockId) -> Result<(), &'static str> {
        let entry = Entry::of(header, block.hash);
        if header.block_hash() != block.hash {
            return Err("does not have the block's hash");
        }
        if (self.chain.entries.last()).is_some_and(|it| it.hash != header.prev_blockhash) {
            return Err(UNLINKED);
        }
        if !header.target().is_met_by(block.hash) {
            return Err(WITHOUT_WORK);
        }
        if let Some(network) = self.network {
            fault_in_work(network, header, block, |it| self.chain.get(it)).map_or(Ok(()), Err)?;
            // The first ones lack the ancestors that the difficulty rule needs.
            let is_modern =
                (network.retargeting.as_ref()).is_some_and(|it| block.height > it.cw144_after);
            if is_modern && work(entry.bits) < network.least_work {
                return Err(TOO_LITTLE_WORK);
            }
        }
        self.chain.entries.push(entry);
        Ok(())
    }
}
