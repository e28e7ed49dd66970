//! What the tracker knows of the node's mempool. Ordinary transactions are
//! remembered too: so that none is fetched twice, and because order can run
//! through them.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use bitcoin::Txid;
use bitcoin::hashes::Hash;
use memo_primitives::{KeptTransaction, ranks};

use super::Observation;
use crate::update::PendingTransaction;

/// With the limit on their number, this bounds the kept transactions in memory.
const KEPT_BYTES: usize = 32 << 20;
const LONGEST_RETRY_PAUSE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Default)]
pub struct PoolCounts {
    /// Left for their block because the bound was reached.
    pub overflowing: usize,
    /// Not shown, because the node has not told what they spend.
    pub unverified: usize,
}

pub struct Pool {
    members: HashMap<Txid, Member>,
    limit: usize,
    kept: usize,
    kept_bytes: usize,
    counts: PoolCounts,
    arrivals: u64,
    last_rank: u32,
}

struct Member {
    arrival: u64,
    parents: Box<[Txid]>,
    state: State,
}

enum State {
    Ordinary,
    Overflowing,
    Unverified {
        candidate: Box<PendingTransaction>,
        retry_at: Instant,
    },
    Ready(Arc<PendingTransaction>),
}

impl Pool {
    pub fn new(limit: usize) -> Self {
        Self {
            members: HashMap::new(),
            limit,
            kept: 0,
            kept_bytes: 0,
            counts: PoolCounts::default(),
            arrivals: 0,
            last_rank: 0,
        }
    }

    pub fn counts(&self) -> PoolCounts {
        self.counts
    }

    pub fn contains(&self, txid: Txid) -> bool {
        self.members.contains_key(&txid)
    }

    pub fn raw(&self, txid: Txid) -> Option<&[u8]> {
        self.members.get(&txid)?.state.raw()
    }

    /// Returns whether it is new and waits to be verified.
    pub fn add(&mut self, observation: Observation) -> bool {
        if self.contains(observation.txid) {
            return false;
        }
        self.arrivals += 1;
        self.admit(observation, self.arrivals)
    }

    /// Keeps an ordinary member after all. It then waits to be verified.
    pub fn promote(&mut self, raw: Vec<u8>) {
        let observation = Observation::new(raw, true);
        if let Some(member) = self.remove(observation.txid) {
            self.admit(observation, member.arrival);
        }
    }

    /// `None` unless it is an ordinary member.
    pub fn parents_of_ordinary(&self, txid: Txid) -> Option<&[Txid]> {
        let member = self.members.get(&txid)?;
        matches!(member.state, State::Ordinary).then_some(&member.parents)
    }

    /// For when more is to be kept, so that they are fetched again.
    pub fn forget_ordinary(&mut self) {
        (self.members).retain(|_, member| !matches!(member.state, State::Ordinary));
    }

    fn admit(&mut self, observation: Observation, arrival: u64) -> bool {
        let state = match observation.raw {
            None => State::Ordinary,
            Some(raw) if !self.has_room(1, raw.len()) || self.counts.overflowing > 0 => {
                State::Overflowing
            }
            Some(raw) => State::Unverified {
                candidate: Box::new(PendingTransaction {
                    transaction: KeptTransaction {
                        txid: observation.txid.to_byte_array(),
                        rank: 0,
                        spent: vec![None; memo_primitives::outpoints(&raw).len()],
                        raw,
                    },
                    seen: unix_time().as_millis() as u64,
                    noticed: observation.noticed,
                }),
                retry_at: observation.noticed,
            },
        };
        let waits = matches!(state, State::Unverified { .. });
        let member = Member {
            arrival,
            parents: observation.parents,
            state,
        };
        self.insert(observation.txid, member);
        waits
    }

    /// Forgets all others. Returns whether any that was ready is among them.
    pub fn keep_only(&mut self, txids: &HashSet<Txid>) -> bool {
        let gone: Vec<_> = self
            .members
            .keys()
            .filter(|txid| !txids.contains(*txid))
            .copied()
            .collect();
        let gone = gone.into_iter().filter_map(|txid| self.remove(txid));
        gone.filter(|member| matches!(member.state, State::Ready(_)))
            .count()
            > 0
    }

    /// Once one transaction overflows, all later ones do, so that none is shown ahead of a mute that
    /// would hide it. This forgets them when half of the room is free, so that they are fetched again.
    pub fn readmit(&mut self) {
        if self.counts.overflowing > 0 && self.has_room(self.limit.div_ceil(2), KEPT_BYTES / 2) {
            (self.members).retain(|_, member| !matches!(member.state, State::Overflowing));
            self.counts.overflowing = 0;
        }
    }

    fn has_room(&self, transactions: usize, bytes: usize) -> bool {
        self.kept + transactions <= self.limit && self.kept_bytes + bytes <= KEPT_BYTES
    }

    /// The unverified transactions that are due for another try.
    pub fn due_for_verifying(&self) -> Vec<Txid> {
        let now = Instant::now();
        let is_due = |member: &Member| matches!(member.state, State::Unverified { retry_at, .. } if retry_at <= now);
        self.members
            .iter()
            .filter(|(_, member)| is_due(member))
            .map(|(&txid, _)| txid)
            .collect()
    }

    pub fn candidate(&self, txid: Txid) -> Option<KeptTransaction> {
        match &self.members.get(&txid)?.state {
            State::Unverified { candidate, .. } => Some(candidate.transaction.clone()),
            _ => None,
        }
    }

    /// Puts off the next try, the longer the older it is. Returns whether this was the first.
    pub fn postpone(&mut self, txid: Txid) -> bool {
        let Some(State::Unverified {
            candidate,
            retry_at,
        }) = self.members.get_mut(&txid).map(|member| &mut member.state)
        else {
            return false;
        };
        let next = Instant::now() + candidate.noticed.elapsed().min(LONGEST_RETRY_PAUSE);
        mem::replace(retry_at, next) == candidate.noticed
    }

    /// Takes a candidate back with its spent outputs. It has no rank yet.
    pub fn verified(&mut self, transaction: KeptTransaction) {
        let txid = transaction.txid();
        if let Some(mut member) = self.remove(txid) {
            if let State::Unverified { candidate, .. } = member.state {
                member.state = State::Ready(Arc::new(PendingTransaction {
                    transaction,
                    ..*candidate
                }));
            }
            self.insert(txid, member);
        }
    }

    /// Ranks the ready ones of `txids` in that order. One that is in order already keeps its
    /// rank, which a client's cursor may hold.
    pub fn rank(&mut self, txids: impl IntoIterator<Item = Txid>) -> Vec<Arc<PendingTransaction>> {
        let (mut ranked, mut previous) = (Vec::new(), 0);
        for txid in txids {
            if let Some(State::Ready(unmined)) = self.members.get_mut(&txid).map(|it| &mut it.state)
            {
                if unmined.transaction.rank <= previous {
                    // Ranks follow the clock, so that a cursor means much the same on every replica.
                    self.last_rank = (self.last_rank + 1).max(unix_time().as_secs() as u32);
                    Arc::make_mut(unmined).transaction.rank = self.last_rank;
                }
                previous = unmined.transaction.rank;
                ranked.push(unmined.clone());
            }
        }
        ranked
    }

    /// Every member, in order of arrival but with ancestors first.
    pub fn ancestors_first(&self) -> Vec<Txid> {
        let mut members: Vec<_> = self.members.iter().collect();
        members.sort_unstable_by_key(|(_, member)| member.arrival);
        let places: HashMap<_, _> = members.iter().map(|&(txid, _)| txid).zip(0_u32..).collect();
        let spends = members.iter().zip(0..).flat_map(|((_, member), child)| {
            (member.parents.iter())
                .filter_map(|parent| places.get(parent))
                .map(move |&parent| (parent, child))
        });
        let ranks = ranks(members.len(), spends.collect());
        let mut ordered = vec![Txid::all_zeros(); members.len()];
        for ((&txid, _), rank) in members.into_iter().zip(ranks) {
            ordered[rank as usize] = txid;
        }
        ordered
    }

    fn insert(&mut self, txid: Txid, member: Member) {
        self.count(&member.state, 1);
        self.members.insert(txid, member);
    }

    fn remove(&mut self, txid: Txid) -> Option<Member> {
        self.members
            .remove(&txid)
            .inspect(|member| self.count(&member.state, -1))
    }

    fn count(&mut self, state: &State, sign: isize) {
        let add = |total: &mut usize, amount: usize| {
            *total = total.strict_add_signed(sign * amount as isize)
        };
        add(&mut self.kept, state.raw().iter().len());
        add(&mut self.kept_bytes, state.raw().map_or(0, <[u8]>::len));
        add(
            &mut self.counts.overflowing,
            matches!(state, State::Overflowing).into(),
        );
        add(
            &mut self.counts.unverified,
            matches!(state, State::Unverified { .. }).into(),
        );
    }
}

impl State {
    fn raw(&self) -> Option<&[u8]> {
        match self {
            Self::Ordinary | Self::Overflowing => None,
            Self::Unverified { candidate, .. } => Some(&candidate.transaction.raw),
            Self::Ready(unmined) => Some(&unmined.transaction.raw),
        }
    }
}

fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
