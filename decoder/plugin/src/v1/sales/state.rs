//! What has become of a listing.

use alloc::vec::Vec;

use memo_decoder::{Address, Txid};

use super::listing::Listing;
use crate::index::entries::Entry;
use crate::index::targets::TargetId;
use crate::index::tokens::coins::Spend;
use crate::index::tokens::sales::LISTINGS;
use crate::store::Position;
use crate::v1::tokens::validity::may_carry_unknown;

/// How many of a coin's next listings may withdraw one by a signature.
const SUCCESSORS: usize = 8;
/// Reading this much of a transaction counts as looking at an item.
const BYTES_PER_ITEM: usize = 2048;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Open,
    Sold,
    Withdrawn,
    Cancelled,
    Unproven,
    Invalid,
    Unknown,
}

/// What has ended a sale.
#[derive(Default)]
pub struct Ending {
    pub spend: Option<Spend>,
    pub successor: Option<Entry>,
}

impl State {
    pub const NAMES: [&str; 7] = [
        "open",
        "sold",
        "withdrawn",
        "cancelled",
        "unproven",
        "invalid",
        "unknown",
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

impl Listing<'_> {
    pub fn state(&self) -> (State, Ending) {
        if self.goods().is_none() {
            let is_old = |txid: Txid| {
                may_carry_unknown(self.query, txid)
                    && may_carry_unknown(self.query, txid.reversed())
            };
            let is_unknown =
                (self.coins.iter()).any(|&(txid, _, coin)| coin.is_none() && is_old(txid));
            let state = if is_unknown {
                State::Unknown
            } else {
                State::Invalid
            };
            return (state, Ending::default());
        }
        let spend = self.spend();
        let mut successor = self.own_successor(spend.map_or(Position::END, |it| it.position));
        let is_paid = |listing: &Listing| spend.is_some_and(|it| listing.is_paid_by(it.txid));
        let state = match &successor {
            // A withdrawn listing's signature stays good, so it can still be taken up.
            Some(newer) if is_paid(self) && !self.ask(newer, is_paid) => State::Sold,
            Some(_) => State::Withdrawn,
            None if is_paid(self) => State::Sold,
            None if spend.is_some() => State::Cancelled,
            None if !self.is_by_holder() && self.proof().is_none() => State::Unproven,
            None => {
                successor = self.signed_successor();
                successor.as_ref().map_or(State::Open, |_| State::Withdrawn)
            }
        };
        (state, Ending { spend, successor })
    }

    /// The first of one of its coins.
    pub fn spend(&self) -> Option<Spend> {
        self.held()
            .filter_map(|it| it.spent)
            .min_by_key(|it| it.position)
    }

    /// Asks about another listing, at this one's cost.
    fn ask(&self, other: &Entry, question: impl FnOnce(&Listing) -> bool) -> bool {
        let other = Listing::new(self.query, other.clone());
        let answer = question(&other);
        self.charge(1 + other.cost.get());
        answer
    }

    /// The first later listing of one of its coins by one of its sellers, before `end`.
    fn own_successor(&self, end: Position) -> Option<Entry> {
        let (state, mut first) = (self.query.state, end);
        for &(txid, vout, _) in &self.coins {
            for seller in self.sellers() {
                let later = state.list(
                    &LISTINGS,
                    ((TargetId::of(txid), vout), Some(seller)),
                    self.entry.position.next()..first,
                );
                first = later
                    .expecting(1)
                    .unscoped()
                    .next()
                    .map_or(first, |(position, _)| position);
            }
        }
        (first < end).then(|| state.entry(first))
    }

    /// A later listing by someone else, for whom the holder has signed. It must pay its own author,
    /// since anyone can publish an old signature again.
    fn signed_successor(&self) -> Option<Entry> {
        let (state, &(txid, vout, _)) = (self.query.state, self.coins.first()?);
        let later = state.list(
            &LISTINGS,
            ((TargetId::of(txid), vout), None),
            self.entry.position.next()..Position::END,
        );
        let next = later.expecting(SUCCESSORS).unscoped().take(SUCCESSORS);
        next.map(|(position, _)| state.entry(position))
            .find(|entry| {
                self.ask(entry, |it| {
                    it.signed()
                        .is_some_and(|it| it.payee.key_hash() == Some(entry.author))
                })
            })
    }

    /// Whether a transaction spends its coins, makes its payments, and validly sends its tokens away.
    fn is_paid_by(&self, txid: Txid) -> bool {
        let (Some((token, amount)), sellers) = (self.goods(), self.sellers()) else {
            return false;
        };
        let coins = self.query.state.token_coins(txid).map(|(_, coin)| coin);
        let bought = coins.filter(|it| {
            it.holding.token == token && it.owner.key_hash().is_none_or(|it| !sellers.contains(&it))
        });
        let bought: u128 = bought
            .map(|it| u128::from(it.holding.quantity.amount()))
            .sum();
        if bought < amount
            || !self
                .held()
                .all(|it| it.spent.is_some_and(|it| it.txid == txid))
        {
            return false;
        }

        let proof = self.proof();
        let payments = Vec::from_iter(self.payments.iter().map(|&(payee, satoshis)| {
            (
                proof.map_or_else(|| self.address(payee, self.entry.author), |it| it.payee),
                satoshis,
            )
        }));
        // The holder has signed the purchase, so one that pays the author is a proof too.
        let is_rightful = self.is_by_holder()
            || proof.is_some()
            || payments
                .iter()
                .all(|(it, _)| it.key_hash() == Some(self.entry.author));
        is_rightful && self.has_outputs(txid, &payments)
    }

    /// Each payment needs an output of its own.
    fn has_outputs(&self, txid: Txid, payments: &[(Address, u64)]) -> bool {
        let raw = self
            .query
            .transaction(txid)
            .map(|it| it.raw)
            .unwrap_or_default();
        self.charge(raw.len() / BYTES_PER_ITEM);
        let mut owed = Vec::from_iter(
            payments
                .iter()
                .map(|(payee, satoshis)| (payee.script(), *satoshis)),
        );
        for output in memo_decoder::Transaction::parse(&raw)
            .iter()
            .flat_map(|it| it.outputs())
        {
            let place = owed.iter().position(|(script, satoshis)| {
                *satoshis == output.satoshis && script == output.script
            });
            place.map(|it| owed.swap_remove(it));
        }
        owed.is_empty()
    }
}
