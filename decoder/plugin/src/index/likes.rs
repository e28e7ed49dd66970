//! Likes, and the tips that they carry.

use alloc::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::{KeyHash, Transaction, Txid};

use super::accounts;
use super::entries::Entry;
use super::ranking::{self, Measure};
use super::targets::{self, Reaction, Subject, Target, TargetId};
use crate::store::{Batch, List, Reader, Table};

pub const LIKERS: Table<(TargetId, KeyHash), ()> = Table::new(0x0b, "liker");
/// By target and payee. Until a post is seen, anyone whom a like pays may be its author.
pub const TIPS: List<(TargetId, KeyHash), Tip> = Table::new(0x0c, "tip");
pub const TIP_TOTALS: Table<(TargetId, KeyHash), u64> = Table::new(0x0d, "tip total");

/// Later likes of a transaction carry no tip, which keeps likes times payees
/// linear in its size. Nodes relay six at most.
const TIPPING_LIKES: usize = 8;

#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub struct Tip {
    pub tipper: KeyHash,
    pub satoshis: u64,
}

/// What the likes of one transaction may pay.
pub struct Tipping<'a> {
    raw: &'a [u8],
    likes: usize,
}

impl<'a> Tipping<'a> {
    pub fn new(raw: &'a [u8]) -> Self {
        Self { raw, likes: 0 }
    }

    fn next_payees(&mut self, liker: KeyHash) -> BTreeMap<KeyHash, u64> {
        self.likes += 1;
        let mut payees = BTreeMap::<_, u64>::new();
        if self.likes > TIPPING_LIKES {
            return payees;
        }
        for output in Transaction::parse(self.raw)
            .iter()
            .flat_map(Transaction::outputs)
        {
            let payee = KeyHash::from_p2pkh(output.script);
            if let Some(payee) = payee.filter(|&payee| payee != liker && output.satoshis > 0) {
                let paid = payees.entry(payee).or_default();
                *paid = paid.saturating_add(output.satoshis);
            }
        }
        payees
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

    for (payee, satoshis) in tipping.next_payees(tipper) {
        if target
            .subject
            .is_some_and(|subject| subject.author != payee)
        {
            continue;
        }
        batch.put(
            &TIPS,
            &((id, payee), entry.position),
            &Tip { tipper, satoshis },
        );
        let mut before = 0;
        let after = batch.update(&TIP_TOTALS, &(id, payee), |total| {
            before = *total;
            *total = before.saturating_add(satoshis);
        });
        if let Some(subject) = &target.subject {
            accounts::credit_tips(batch, payee, satoshis);
            ranking::raise(batch, Measure::Tips, subject, before, after);
        }
    }
}

/// For a post that was liked before it was seen.
pub fn claim_waiting(batch: &mut Batch, id: TargetId, target: &Target, subject: &Subject) {
    ranking::raise(batch, Measure::Likes, subject, 0, target.likers.into());
    if let Some(tips) = batch.get(&TIP_TOTALS, &(id, subject.author)) {
        accounts::credit_tips(batch, subject.author, tips);
        ranking::raise(batch, Measure::Tips, subject, 0, tips);
    }
}

impl Reader<'_> {
    /// What `like` paid the author of its post: nothing while that is unknown.
    pub fn tip(self, like: &Entry) -> u64 {
        let tip = like.reference().and_then(|post| {
            let author = self.target(post).subject?.author;
            self.get(&TIPS, &((TargetId::of(post), author), like.position))
        });
        tip.map_or(0, |tip| tip.satoshis)
    }
}
