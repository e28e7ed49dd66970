//! Chooses the chain to follow, from the headers that peers send. It does no I/O.
//!
//! The most work wins, among the chains that peers claim now and the one whose blocks have arrived.
//! So headers whose blocks never come count only for as long as their peer stays.
//!
//! The chain starts at the last checkpoint but one, so that each header above the last has the
//! ancestors that its checks need. Older headers come when they are wanted, from checkpoint to checkpoint.

mod chain;
mod claim;
mod difficulty;
pub mod file;
mod run;

use std::collections::BTreeMap;
use std::mem;
use std::time::{Duration, Instant, UNIX_EPOCH};

use bitcoin::BlockHash;
use bitcoin::block::Header;
use memo_primitives::BlockId;

pub use self::chain::AHEAD_OF_CLOCK;
use self::chain::{Entry, HeaderChain, total_work};
use self::claim::{Asked, Claim, OTHER_CHAIN, Question};
pub use self::run::HeaderRun;
use super::network::Network;
use super::peer::PeerId;
use super::wire::HEADERS_PER_MESSAGE;

pub const SILENT: &str =
    "it sends no headers, as a node in its initial download does; on regtest, mine a block";
const REPLY_TIME: Duration = Duration::from_secs(20);
/// While one peer keeps sending new headers, the others are not asked for the same.
const LEADER_TIME: Duration = Duration::from_secs(2);
/// As a node takes itself to be syncing with a tip this old.
const STALE_AGE: Duration = Duration::from_secs(24 * 3600);
const STALE_BLOCKS: u32 = 144;
/// A stale stranger keeps its place this long.
const STALE_TIME: Duration = Duration::from_secs(10);

pub struct Headers {
    network: &'static Network,
    chain: HeaderChain,
    /// The chosen tip. `chain` may go on above it.
    top: u32,
    /// The highest block of `chain` that has arrived whole.
    delivered: u32,
    claims: BTreeMap<PeerId, Claim>,
    leader: Option<(PeerId, Instant)>,
    lowest_wanted: u32,
    /// From one peer, so that it is known who is wrong if they do not end at `chain`'s root.
    older: Option<(PeerId, HeaderChain)>,
    /// How often delivered blocks have left the chain.
    pub reorgs: u64,
}

impl Headers {
    pub fn new(network: &'static Network) -> Self {
        let root = network.checkpoint_below(network.last_checkpoint());
        Self::with(network, HeaderChain::at(root), root.height)
    }

    fn with(network: &'static Network, chain: HeaderChain, delivered: u32) -> Self {
        Self {
            network,
            chain,
            top: delivered,
            delivered,
            claims: BTreeMap::new(),
            leader: None,
            lowest_wanted: u32::MAX,
            older: None,
            reorgs: 0,
        }
    }

    /// `None` until a peer has told its whole chain, and while one is sending a better one.
    pub fn tip(&self) -> Option<BlockId> {
        let hash = self
            .chain
            .hash(self.top)
            .filter(|_| self.whole_claims() > 0 && self.leader().is_none())?;
        Some(BlockId {
            height: self.top,
            hash,
        })
    }

    pub fn tip_age(&self) -> Duration {
        let time = self.chain.get(self.top).map_or(0, |it| it.time);
        (UNIX_EPOCH + Duration::from_secs(time.into()))
            .elapsed()
            .unwrap_or_default()
    }

    /// Whether the network must have newer blocks than any peer has told. Regtest may rest for ever.
    pub fn is_stale(&self) -> bool {
        self.network.retargeting.is_some() && self.tip_age() > STALE_AGE
    }

    /// Whether it should make room for another.
    pub fn is_stale_stranger(&self, peer: PeerId) -> bool {
        let claim = self
            .claims
            .get(&peer)
            .filter(|it| it.is_whole && !it.is_named && it.joined.elapsed() > STALE_TIME);
        claim.is_some_and(|it| {
            it.fork + STALE_BLOCKS < self.top
                || self.is_stale() && self.leader().is_none() && self.older.is_none()
        })
    }

    pub fn whole_claims(&self) -> usize {
        self.claims.values().filter(|it| it.is_whole).count()
    }

    /// Whether a peer has told its chain, or is telling it.
    pub fn is_fed(&self) -> bool {
        self.whole_claims() > 0 || self.claims.values().any(|it| it.height() > self.chain.root)
    }

    /// `None` while it has yet to be fetched, and `Some(None)` above the tip.
    pub fn hash(&mut self, height: u32) -> Option<Option<BlockHash>> {
        if height > self.top {
            return Some(None);
        }
        let hash = self
            .chain
            .hash(height)
            .or_else(|| self.network.checkpoint(height));
        if hash.is_none() {
            self.lowest_wanted = self.lowest_wanted.min(height);
        }
        hash.map(Some)
    }

    /// In the chosen chain.
    pub fn height_of(&self, hash: BlockHash) -> Option<u32> {
        self.chain.height_of(hash)
    }

    pub fn knows(&self, hash: BlockHash) -> bool {
        self.chain.height_of(hash).is_some()
    }

    /// Below the root a block is taken to be, since every peer has the checkpoint above it.
    pub fn is_chosen(&self, BlockId { height, hash }: BlockId) -> bool {
        height <= self.top && self.chain.hash(height).is_none_or(|it| it == hash)
    }

    /// The last height at which the peer has the chosen chain, and its own tip's.
    pub fn reach(&self, peer: PeerId) -> Option<(u32, u32)> {
        self.claims
            .get(&peer)
            .filter(|it| it.is_whole)
            .map(|it| (it.fork, it.height()))
    }

    pub fn deliver(&mut self, block: BlockId) {
        if self.is_chosen(block) {
            self.delivered = self.delivered.max(block.height);
        }
    }

    pub fn join(&mut self, peer: PeerId, is_named: bool) {
        self.claims
            .insert(peer, Claim::new(self.chain.root, is_named));
    }

    pub fn leave(&mut self, peer: PeerId) {
        self.claims.remove(&peer);
        self.older.take_if(|(from, _)| *from == peer);
        self.leader.take_if(|(leader, _)| *leader == peer);
        self.choose();
    }

    /// The peer has announced a block.
    pub fn expect_news(&mut self, peer: PeerId) {
        self.claims
            .entry(peer)
            .and_modify(|it| it.due = Instant::now());
    }

    /// The locator to send to the peer, if one is due. It fails if the peer is to be dropped.
    pub fn request(&mut self, peer: PeerId) -> Result<Option<Vec<BlockHash>>, String> {
        let (now, must_wait) = (Instant::now(), self.leader().is_some_and(|it| it != peer));
        let Some(claim) = self.claims.get_mut(&peer) else {
            return Ok(None);
        };
        match &claim.asked {
            Some(asked) if now - asked.since > REPLY_TIME => match claim.is_whole {
                true => Err("it has gone silent".into()),
                false => Err(SILENT.into()),
            },
            // A node that has just left its initial download does not answer an earlier request.
            Some(_)
                if claim.due <= now
                    && claim.is_named
                    && !claim.is_whole
                    && claim.height() == self.chain.root =>
            {
                Ok(Some(claim.ask(&self.chain)))
            }
            Some(_) => Ok(None),
            None if claim.due <= now && !must_wait => Ok(Some(claim.ask(&self.chain))),
            None if claim.is_whole && self.lowest_wanted < self.chain.root => {
                let start = || {
                    (
                        peer,
                        HeaderChain::at(self.network.checkpoint_below(self.chain.root)),
                    )
                };
                let (from, older) = self.older.get_or_insert_with(start);
                Ok((*from == peer).then(|| {
                    claim.asked = Some(Asked {
                        since: now,
                        what: Question::Older,
                    });
                    Vec::from_iter(older.hash(older.end()))
                }))
            }
            None => Ok(None),
        }
    }

    /// It fails if the peer is to be dropped.
    pub fn receive(&mut self, peer: PeerId, headers: &[Header]) -> Result<(), String> {
        let Some(claim) = self.claims.get_mut(&peer) else {
            return Ok(());
        };
        match claim.asked.take().map(|it| it.what) {
            Some(Question::After(from)) => {
                claim.receive(self.network, &self.chain, from, headers)?
            }
            Some(Question::Older) => return self.receive_older(headers),
            Some(Question::Outdated) | None => {
                claim.due = Instant::now();
                return Ok(());
            }
        }
        let (is_whole, top) = (claim.is_whole, self.top);
        // As `invalidateblock` does. Strangers may not talk the host down to less work.
        if is_whole && claim.is_named && claim.fork < mem::replace(&mut claim.peak, claim.fork) {
            self.lower_delivered(self.highest_claimed());
        }
        self.choose();
        self.leader.take_if(|(leader, _)| *leader == peer);
        if !is_whole && self.top > top {
            self.leader = Some((peer, Instant::now()));
        }
        Ok(())
    }

    fn receive_older(&mut self, headers: &[Header]) -> Result<(), String> {
        let Some((peer, mut older)) = self.older.take() else {
            return Ok(());
        };
        for header in headers
            .iter()
            .take((self.chain.root - older.end()) as usize)
        {
            let block = BlockId {
                height: older.end() + 1,
                hash: header.block_hash(),
            };
            older
                .entries
                .push(Entry::checked(self.network, header, block, |it| {
                    older.get(it)
                })?);
        }
        match older.end() == self.chain.root {
            true => self.chain.prepend(older),
            false if headers.len() < HEADERS_PER_MESSAGE => return Err(OTHER_CHAIN.into()),
            false => self.older = Some((peer, older)),
        }
        Ok(())
    }

    fn choose(&mut self) {
        loop {
            self.top = self.highest_claimed().max(self.delivered);
            let gain = |claim: &Claim| {
                total_work(&claim.branch)
                    .saturating_sub(total_work(self.chain.between(claim.fork, self.top)))
            };
            let rivals = self.claims.iter().filter(|(_, it)| !it.branch.is_empty());
            let Some((1.., &peer)) = rivals.map(|(peer, claim)| (gain(claim), peer)).max() else {
                break;
            };
            let Claim { fork, branch, .. } = &self.claims[&peer];
            let (fork, removed) = (*fork, self.chain.replace_above(*fork, branch.clone()));
            self.claims
                .values_mut()
                .for_each(|it| it.rebase(&self.chain, fork, &removed));
            self.lower_delivered(fork);
        }
        for claim in self.claims.values_mut().filter(|it| it.is_whole) {
            claim.peak = claim.peak.max(claim.fork);
        }
    }

    fn highest_claimed(&self) -> u32 {
        self.claims
            .values()
            .map(|it| it.fork)
            .max()
            .unwrap_or(self.chain.root)
    }

    fn lower_delivered(&mut self, height: u32) {
        self.reorgs += u64::from(height < self.delivered);
        self.delivered = self.delivered.min(height);
    }

    fn leader(&self) -> Option<PeerId> {
        self.leader
            .filter(|(_, since)| since.elapsed() < LEADER_TIME)
            .map(|(peer, _)| peer)
    }
}

#[cfg(test)]
mod tests;
