//! The chain that one peer says it has, and the exchange of `getheaders` that keeps it known.
//!
//! A request names the block below the peer's supposed tip, so that a reply ends with its real one.
//! An empty reply means that the tip is lower, and the next request starts further down.

use std::time::{Duration, Instant};

use bitcoin::BlockHash;
use bitcoin::block::Header;
use memo_primitives::BlockId;

use super::chain::{Entry, HeaderChain};
use crate::p2p::network::Network;
use crate::p2p::wire::HEADERS_PER_MESSAGE;

pub const OTHER_CHAIN: &str = "it is on another chain";

pub struct Claim {
    /// The last height at which it has our chain's block.
    pub fork: u32,
    /// Its blocks above that.
    pub branch: Vec<Entry>,
    /// Whether its last reply reached its tip.
    pub is_whole: bool,
    /// The highest `fork` of a whole claim. Falling below it, the peer has disconnected blocks.
    pub peak: u32,
    /// Whether the operator has named it.
    pub is_named: bool,
    pub asked: Option<Asked>,
    pub due: Instant,
    pub joined: Instant,
    /// After empty replies: where to ask from, and how far down the step after that goes.
    probe: Option<(u32, u32)>,
}

pub struct Asked {
    pub since: Instant,
    pub what: Question,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question {
    After(u32),
    /// Headers below our chain's root.
    Older,
    /// Our chain has changed under the request, so the reply may not fit.
    Outdated,
}

impl Claim {
    pub fn new(root: u32, is_named: bool) -> Self {
        Self {
            fork: root,
            branch: Vec::new(),
            is_whole: false,
            peak: 0,
            is_named,
            asked: None,
            due: Instant::now(),
            joined: Instant::now(),
            probe: None,
        }
    }

    pub fn height(&self) -> u32 {
        self.fork + self.branch.len() as u32
    }

    /// No block is announced when one is disconnected, and this also shows that the peer is alive.
    fn poll_interval(&self) -> Duration {
        Duration::from_secs(if self.is_named { 1 } else { 30 })
    }

    pub fn ask(&mut self, chain: &HeaderChain) -> Vec<BlockHash> {
        let supposed = if self.is_whole || !self.branch.is_empty() {
            self.height()
        } else {
            chain.end()
        };
        let from = self
            .probe
            .map_or(supposed.saturating_sub(1), |(height, _)| height)
            .max(chain.root);
        let since = self.asked.take().map_or_else(Instant::now, |it| it.since);
        self.asked = Some(Asked {
            since,
            what: Question::After(from),
        });
        self.due = Instant::now() + self.poll_interval();
        let own = from
            .checked_sub(self.fork + 1)
            .and_then(|it| self.branch.get(it as usize));
        match own {
            Some(entry) => [vec![entry.hash], chain.locator(self.fork)].concat(),
            None => chain.locator(from.min(chain.end())),
        }
    }

    /// The reply to a request from the height `from`.
    pub fn receive(
        &mut self,
        network: &Network,
        chain: &HeaderChain,
        from: u32,
        headers: &[Header],
    ) -> Result<(), String> {
        let step = self.probe.take().map_or(1, |(_, step)| step);
        match headers.first() {
            None if from > chain.root => {
                self.probe = Some((from.saturating_sub(step), step.saturating_mul(4)));
                self.due = Instant::now();
                return Ok(());
            }
            None => (self.fork, self.branch) = (chain.root, Vec::new()),
            Some(first) => match self
                .branch
                .iter()
                .rposition(|it| it.hash == first.prev_blockhash)
            {
                Some(place) => self.branch.truncate(place + 1),
                None => {
                    (self.fork, self.branch) = (
                        chain.height_of(first.prev_blockhash).ok_or(OTHER_CHAIN)?,
                        Vec::new(),
                    )
                }
            },
        }
        for header in headers {
            self.push(network, chain, header)?;
        }
        self.is_whole = headers.len() < HEADERS_PER_MESSAGE;
        if !self.is_whole {
            self.due = Instant::now();
        } else if self.height() < network.last_checkpoint() {
            return Err("it is far behind".into());
        }
        Ok(())
    }

    fn push(
        &mut self,
        network: &Network,
        chain: &HeaderChain,
        header: &Header,
    ) -> Result<(), String> {
        let block = BlockId {
            height: self.height() + 1,
            hash: header.block_hash(),
        };
        if self.branch.is_empty() && chain.hash(block.height) == Some(block.hash) {
            self.fork = block.height;
            return Ok(());
        }
        if self.fork < network.last_checkpoint() && network.last_checkpoint() <= chain.end() {
            return Err(OTHER_CHAIN.into());
        }
        let ancestor = |height: u32| match height.checked_sub(self.fork + 1) {
            Some(place) => self.branch.get(place as usize).copied(),
            None => chain.get(height),
        };
        let entry = Entry::checked(network, header, block, ancestor)?;
        self.branch.push(entry);
        Ok(())
    }

    /// After `chain` has lost `removed` above `fork`, and gained others.
    pub fn rebase(&mut self, chain: &HeaderChain, fork: u32, removed: &[Entry]) {
        if self.fork > fork {
            self.branch
                .splice(..0, removed[..(self.fork - fork) as usize].iter().copied());
            self.fork = fork;
        }
        let shared = (self.fork + 1..)
            .zip(&self.branch)
            .take_while(|&(height, it)| chain.get(height) == Some(*it))
            .count();
        self.branch.drain(..shared);
        self.fork += shared as u32;
        if !removed.is_empty() {
            self.peak = self.peak.min(fork);
            self.asked
                .iter_mut()
                .filter(|it| it.what != Question::Older)
                .for_each(|it| it.what = Question::Outdated);
        }
    }
}
