//! Options and votes. Any of poll, option and vote may come first.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::{Action, KeyHash, Txid};

use super::entries::Entry;
use super::targets::{self, REACTIONS, Reaction, TARGETS, TargetId};
use crate::contract::Transaction;
use crate::store::{Batch, List, Position, Reader, Table};

pub const OPTIONS: Table<TargetId, PollOption> = Table::new(0x14, "poll option");
/// Anyone can add an option, and only the poll's author's count. That author may not be known yet.
pub const OPTIONS_BY_AUTHOR: List<OptionSet, ()> = Table::new(0x15, "poll option by author");
pub const VOTERS: Table<(TargetId, KeyHash), ()> = Table::new(0x16, "voter");
/// An account's first vote among the options that were known when it voted.
pub const BALLOTS: Table<(OptionSet, KeyHash), Ballot> = Table::new(0x17, "ballot");

/// The poll types that allow a vote for each of several options.
const SEVERAL_CHOICES: [u8; 2] = [2, 3];
/// More than a poll can declare.
const OPTIONS_SHOWN: usize = 256;
/// How many votes that came before their option one tally reads.
const EARLY_VOTES_MERGED: usize = 10_000;

/// One account's options for one poll.
type OptionSet = (TargetId, KeyHash);

#[derive(BorshSerialize, BorshDeserialize)]
pub struct PollOption {
    set: OptionSet,
    /// How many accounts had voted for it before it was seen.
    early_voters: u32,
    ballots: u32,
}

#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub struct Ballot {
    vote: Position,
    option: TargetId,
}

pub fn add_option(batch: &mut Batch, entry: &Entry, poll: Txid) {
    let (id, poll) = (TargetId::of(entry.txid), TargetId::of(poll));
    let set = (poll, entry.author);
    batch.put(
        &REACTIONS,
        &((poll, Reaction::PollOption), entry.position),
        &entry.author,
    );
    batch.put(&OPTIONS_BY_AUTHOR, &(set, entry.position), &());
    let option = PollOption {
        set,
        early_voters: batch.get(&TARGETS, &id).map_or(0, |target| target.voters),
        ballots: 0,
    };
    batch.put(&OPTIONS, &id, &option);
}

pub fn vote(batch: &mut Batch, entry: &Entry, target: Txid) {
    let id = TargetId::of(target);
    let is_first = batch.put_new(&VOTERS, &(id, entry.author), &());
    targets::react(batch, entry, (id, Reaction::Vote), |target| {
        target.voters += u32::from(is_first);
    });
    let ballot = Ballot {
        vote: entry.position,
        option: id,
    };
    if is_first
        && let Some(mut option) = batch.get(&OPTIONS, &id)
        && batch.put_new(&BALLOTS, &(option.set, entry.author), &ballot)
    {
        option.ballots += 1;
        batch.put(&OPTIONS, &id, &option);
    }
}

impl Reader<'_> {
    pub fn poll_in(self, transaction: &Transaction) -> Option<Entry> {
        let mut entries = self.entries_of(transaction);
        entries.find(|entry| matches!(entry.action(), Action::PollCreate { .. }))
    }

    /// The options that the poll's own author gave it, oldest first.
    pub fn own_options(self, poll: &Entry) -> Vec<Entry> {
        let set = (TargetId::of(poll.txid), poll.author);
        let options = self.list(&OPTIONS_BY_AUTHOR, set, Position::ALL).unscoped();
        self.shown_entries(options.map(|(position, ())| position).take(OPTIONS_SHOWN))
    }

    /// The votes for each of `options`: an account's first in the poll, or its
    /// first for each option where the poll allows several.
    pub fn tally(self, poll: &Entry, options: &[Entry]) -> Vec<u32> {
        let ids = || options.iter().map(|option| TargetId::of(option.txid));
        if let Action::PollCreate { poll_type, .. } = poll.action()
            && SEVERAL_CHOICES.contains(&poll_type)
        {
            let targets = self.get_all(&TARGETS, ids()).into_iter();
            let known = targets.zip(self.get_all(&OPTIONS, ids()));
            return known
                .map(|(target, option)| option.and(target).map_or(0, |target| target.voters))
                .collect();
        }

        // Start from every ballot and every early voter, then take back all but each account's first.
        let mut votes = BTreeMap::new();
        let mut cast = BTreeMap::<KeyHash, BTreeMap<TargetId, Position>>::new();
        let mut allowance = EARLY_VOTES_MERGED;
        for ((id, entry), option) in ids().zip(options).zip(self.get_all(&OPTIONS, ids())) {
            let Some(option) = option else { continue };
            votes.insert(id, option.ballots + option.early_voters);
            if option.early_voters > 0 {
                let before = Position::START..entry.position;
                let early = self
                    .list(&REACTIONS, (id, Reaction::Vote), before)
                    .unscoped();
                for (vote, voter) in early.take(allowance) {
                    cast.entry(voter).or_default().entry(id).or_insert(vote);
                    allowance -= 1;
                }
            }
        }
        let set = (TargetId::of(poll.txid), poll.author);
        let ballots = self.get_all(&BALLOTS, cast.keys().map(|&voter| (set, voter)));
        for (mut choices, ballot) in cast.into_values().zip(ballots) {
            choices.extend(ballot.map(|ballot| (ballot.option, ballot.vote)));
            let first = choices.values().min();
            for (option, _) in choices.iter().filter(|&(_, vote)| Some(vote) != first) {
                votes.entry(*option).and_modify(|votes| *votes -= 1);
            }
        }
        ids()
            .map(|id| votes.get(&id).copied().unwrap_or(0))
            .collect()
    }
}
