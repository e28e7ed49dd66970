//! Likes, and the tips that they carry.
//!
//! The protocol does not say which output pays for which action, and a satoshi must count once.
//! A send takes all that is paid to its recipient. Any other payment goes to the first like whose
//! post is known to be the payee's.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::{Action, KeyHash, Transaction, Txid, decode_script};

use super::accounts;
use super::entries::Entry;
use super::ranking::{self, Measure};
use super::targets::{self, Reaction, Subject, Target, TargetId};
use crate::store::{Batch, List, Position, Reader, Table};

pub const LIKERS: Table<(TargetId, KeyHash), ()> = Table::new(0x0b, "liker");
/// By target and payee. Until a post is seen, anyone whom a like pays may be its author.
pub const TIPS: List<(TargetId, KeyHash), Tip> = Table::new(0x0c, "tip");
pub const TIP_TOTALS: Table<(TargetId, KeyHash), u64> = Table::new(0x0d, "tip total");
/// Payments that several likes share, filed under each of their posts that is not seen yet.
pub(super) const SHARED_TIPS: Table<(TargetId, KeyHash, u8), (Position, Tip)> =
    Table::new(0x18, "shared tip");
pub(super) const SHARED_TIP_COUNTS: Table<(TargetId, KeyHash), u8> =
    Table::new(0x19, "shared tip count");
/// The shared payments that a like has taken, by their transaction's first position and payee.
pub(super) const TAKEN_TIPS: Table<(Position, KeyHash), ()> = Table::new(0x1a, "taken tip");

/// Later likes of a transaction carry no tip, which keeps likes times payees
/// linear in its size. Nodes relay six at most.
const TIPPING_LIKES: usize = 8;
/// A post settles this many shared payments when it arrives. A further like takes its payment at
/// once, whoever its post's author turns out to be.
const SHARED_TIPS_PER_POST: u8 = 32;

#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub struct Tip {
    pub tipper: KeyHash,
    pub satoshis: u64,
}

/// What the likes of one transaction may pay.
pub struct Tipping<'a> {
    raw: &'a [u8],
    likes: usize,
    /// Read at the first like.
    payments: Option<Payments>,
}

#[derive(Default)]
pub(crate) struct Payments {
    pub by_payee: BTreeMap<KeyHash, u64>,
    /// Whether the transaction has several likes.
    pub are_shared: bool,
}

impl<'a> Tipping<'a> {
    pub fn new(raw: &'a [u8]) -> Self {
        Self {
            raw,
            likes: 0,
            payments: None,
        }
    }

    pub(crate) fn for_next_like(&mut self, liker: KeyHash) -> Option<&Payments> {
        self.likes += 1;
        (self.likes <= TIPPING_LIKES)
            .then(|| &*(self.payments).get_or_insert_with(|| Payments::of(self.raw, liker)))
    }
}

impl Payments {
    fn of(raw: &[u8], liker: KeyHash) -> Self {
        let (mut by_payee, mut recipients, mut likes) = (BTreeMap::<_, u64>::new(), Vec::new(), 0);
        for output in Transaction::parse(raw)
            .iter()
            .flat_map(Transaction::outputs)
        {
            let payee = KeyHash::from_p2pkh(output.script);
            if let Some(payee) = payee.filter(|&payee| payee != liker && output.satoshis > 0) {
                let paid = by_payee.entry(payee).or_default();
                *paid = paid.saturating_add(output.satoshis);
            }
            match decode_script(output.script) {
                Some(Ok(Action::Like { .. })) => likes += 1,
                Some(Ok(Action::Send { address, .. })) => recipients.push(address),
                _ => {}
            }
        }
        for recipient in recipients {
            by_payee.remove(&recipient);
        }
        Self {
            by_payee,
            are_shared: likes > 1,
        }
    }
}

pub fn add(batch: &mut Batch, entry: &Entry, post: Txid, tipping: &mut Tipping) {
    let (id, tipper) = (TargetId::of(post), entry.author);
    let is_first = batch.put_new(&LIKERS, &(id, tipper), &());
    let target = targets::react(batch, entry, (id, Reaction::Like), |target| {
        target.like_transactions += 1;
        target.likers += u32::from(is_first);
    });
    if let Some(subject) = target.subject.filter(|_| is_first) {
        let likers = u64::from(target.likers);
        ranking::raise(batch, Measure::Likes, &subject, likers - 1, likers);
    }

    let Some(payments) = tipping.for_next_like(tipper) else {
        return;
    };
    let (like, author) = (entry.position, target.subject.map(|it| it.author));
    for (&payee, &satoshis) in &payments.by_payee {
        if author.is_some_and(|author| author != payee) {
            continue;
        }
        let tip = Tip { tipper, satoshis };
        if payments.are_shared {
            let is_deferred = author.is_none() && defer(batch, (id, payee), like, tip);
            if is_deferred || !take(batch, like, payee) {
                continue;
            }
        }
        let known = target.subject.map(|it| it.tips);
        let (before, after) = record(batch, (id, payee), known, (like, tip));
        if let Some(subject) = &target.subject {
            targets::set_tips(batch, id, after);
            accounts::credit_tips(batch, payee, satoshis);
            ranking::raise(batch, Measure::Tips, subject, before, after);
        }
    }
}

/// For a post that was liked before it was seen.
pub fn claim_waiting(batch: &mut Batch, id: TargetId, target: &Target, subject: &Subject) {
    ranking::raise(batch, Measure::Likes, subject, 0, target.likers.into());
    let author = subject.author;
    for number in 0..batch.get(&SHARED_TIP_COUNTS, &(id, author)).unwrap_or(0) {
        if let Some((like, tip)) = batch.get(&SHARED_TIPS, &(id, author, number))
            && take(batch, like, author)
        {
            record(batch, (id, author), None, (like, tip));
        }
    }
    if let Some(tips) = batch.get(&TIP_TOTALS, &(id, author)) {
        targets::set_tips(batch, id, tips);
        accounts::credit_tips(batch, author, tips);
        ranking::raise(batch, Measure::Tips, subject, 0, tips);
    }
}

/// Leaves a shared payment for the post's arrival to settle. False if too many wait already.
fn defer(batch: &mut Batch, (id, payee): (TargetId, KeyHash), like: Position, tip: Tip) -> bool {
    let mut number = 0;
    batch.update(&SHARED_TIP_COUNTS, &(id, payee), |count| {
        number = *count;
        *count = SHARED_TIPS_PER_POST.min(number + 1);
    });
    let has_room = number < SHARED_TIPS_PER_POST;
    if has_room {
        batch.put(&SHARED_TIPS, &(id, payee, number), &(like, tip));
    }
    has_room
}

/// False if another like of the same transaction has taken the payment.
fn take(batch: &mut Batch, like: Position, payee: KeyHash) -> bool {
    batch.put_new(&TAKEN_TIPS, &(Position { vout: 0, ..like }, payee), &())
}

/// Returns the post's total for this payee, before and after. `known` spares reading the first.
fn record(
    batch: &mut Batch,
    scope: (TargetId, KeyHash),
    known: Option<u64>,
    (like, tip): (Position, Tip),
) -> (u64, u64) {
    batch.put(&TIPS, &(scope, like), &tip);
    let before = known
        .or_else(|| batch.get(&TIP_TOTALS, &scope))
        .unwrap_or(0);
    let after = before.saturating_add(tip.satoshis);
    batch.put(&TIP_TOTALS, &scope, &after);
    (before, after)
}

impl Reader<'_> {
    /// What `like` paid the author of its post: nothing while that is unknown.
    pub fn tip(self, like: &Entry) -> u64 {
        let tip = like.reference().and_then(|post| {
            let author = self.target(post).subject.filter(|it| it.tips > 0)?.author;
            self.get(&TIPS, &((TargetId::of(post), author), like.position))
        });
        tip.map_or(0, |tip| tip.satoshis)
    }
}
