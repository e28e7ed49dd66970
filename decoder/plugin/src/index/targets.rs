//! What a txid names, and what refers to it. Reactions gather under the txid
//! whether or not its transaction has been seen, so their order never matters.

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::{Action, KeyHash, Txid};

use super::entries::Entry;
use super::{likes, notices, post_counts};
use crate::store::{Batch, List, Position, Reader, Table};

pub const TARGETS: Table<TargetId, Target> = Table::new(0x06, "target");
pub const REACTIONS: List<(TargetId, Reaction)> = Table::new(0x07, "reaction");

/// The lesser of a txid and its reverse, so a reference in the wrong byte order
/// lands in the same place. No two real txids are each other's reverse.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub struct TargetId(Txid);

#[derive(Clone, Copy, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum Reaction {
    Like,
    Reply,
    Repost,
    Vote,
    PollOption,
}

#[derive(Clone, Default, BorshSerialize, BorshDeserialize)]
pub struct Target {
    /// `None` until the transaction is seen.
    pub subject: Option<Subject>,
    pub like_transactions: u32,
    pub likers: u32,
    pub replies: u32,
    /// Spares a scan at each link of a chain of replies.
    pub first_reply: Option<Position>,
    pub reposts: u32,
    pub voters: u32,
}

#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub struct Subject {
    pub position: Position,
    pub author: KeyHash,
    /// Unix seconds.
    pub time: u32,
    /// False for a poll's option.
    pub is_post: bool,
    /// Whether its txid is the reverse of its `TargetId`.
    reversed: bool,
    /// Its author's total in `TIP_TOTALS`, so that a reaction need not read that.
    pub(super) tips: u64,
}

impl TargetId {
    pub fn of(txid: Txid) -> Self {
        Self(txid.min(txid.reversed()))
    }

    pub(crate) fn txid(self) -> Txid {
        self.0
    }
}

impl Target {
    /// The txid that `reference`, a reference to this target, means.
    pub fn resolve(&self, reference: Txid) -> Txid {
        let TargetId(lesser) = TargetId::of(reference);
        match self.subject {
            Some(subject) if subject.reversed => lesser.reversed(),
            Some(_) => lesser,
            None => reference,
        }
    }

    /// The post whose txid is exactly `txid`.
    pub fn post(&self, txid: Txid) -> Option<Subject> {
        (self.subject).filter(|subject| subject.is_post && self.resolve(txid) == txid)
    }

    pub fn has(&self, reaction: Reaction) -> bool {
        0 < match reaction {
            Reaction::Like => self.likers,
            Reaction::Reply => self.replies,
            Reaction::Repost => self.reposts,
            Reaction::Vote => self.voters,
            Reaction::PollOption => 0,
        }
    }
}

/// Files `entry` under what it refers to, and returns that as `count` leaves it.
pub fn react(
    batch: &mut Batch,
    entry: &Entry,
    (id, reaction): (TargetId, Reaction),
    count: impl FnOnce(&mut Target),
) -> Target {
    batch.put(&REACTIONS, &((id, reaction), entry.position), &entry.author);
    let target = batch.update(&TARGETS, &id, count);
    post_counts::copy(batch, &target);
    match &target.subject {
        Some(subject) => notices::notify(batch, subject, entry, reaction),
        None => _ = batch.put_new(&notices::FIRST_REACTIONS, &id, &entry.position.height),
    }
    target
}

/// Makes `entry` what its txid names.
pub fn publish(batch: &mut Batch, entry: &Entry) {
    let id = TargetId::of(entry.txid);
    let subject = Subject {
        position: entry.position,
        author: entry.author,
        time: (entry.seen / 1000) as u32,
        is_post: !matches!(entry.action(), Action::PollOption { .. }),
        reversed: id.0 != entry.txid,
        tips: 0,
    };
    let target = batch.update(&TARGETS, &id, |target| target.subject = Some(subject));
    post_counts::copy(batch, &target);
    notices::point_to_waiting(batch, id, &target, &subject);
    if target.has(Reaction::Like) {
        likes::claim_waiting(batch, id, &target, &subject);
    }
}

/// For a target that has been seen.
pub(super) fn set_tips(batch: &mut Batch, id: TargetId, tips: u64) {
    let target = batch.update(&TARGETS, &id, |target| {
        (target.subject.iter_mut()).for_each(|subject| subject.tips = tips);
    });
    post_counts::copy(batch, &target);
}

impl Reader<'_> {
    pub fn target(self, reference: Txid) -> Target {
        self.get(&TARGETS, &TargetId::of(reference))
            .unwrap_or_default()
    }

    /// A post of any kind, polls and reposts included.
    pub fn post(self, txid: Txid) -> Option<Entry> {
        self.shown_entry(self.target(txid).post(txid)?.position)
    }

    /// The post that a reply answers, once it is known.
    pub fn parent(self, reply: &Entry) -> Option<Entry> {
        let subject = self.target(reply.parent()?).subject;
        self.shown_entry(subject.filter(|subject| subject.is_post)?.position)
    }

    /// The txid that an entry's reference means.
    pub fn resolved_reference(self, entry: &Entry) -> Option<Txid> {
        let reference = entry.reference()?;
        Some(self.target(reference).resolve(reference))
    }
}
