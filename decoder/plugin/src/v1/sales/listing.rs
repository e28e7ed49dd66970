//! Works out what a listing offers, and what has become of it.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use memo_decoder::proof::SalePair;
use memo_decoder::{Action, Address, Asset, KeyHash, Payee, SaleItem, Txid};

use crate::http::Query;
use crate::index::entries::Entry;
use crate::index::targets::TargetId;
use crate::index::tokens::coins::{Coin, Owner, Spend};
use crate::index::tokens::sales::{LISTINGS, MOST_COINS, SIGNATURES, inputs};
use crate::store::Position;
use crate::v1::tokens::validity::may_carry_unknown;

/// All the satoshis that there will ever be.
const MOST_SATOSHIS: u64 = 21_000_000 * 100_000_000;
/// Checking a signature is costly, so only this many of the newest in a list are tried.
const TRIED: usize = 2;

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

pub struct Listing<'a> {
    query: &'a Query<'a>,
    pub entry: Entry,
    /// As they were written, unless they are known the other way round.
    pub coins: Vec<(Txid, u16, Option<Coin>)>,
    /// Who is to get how many satoshis.
    pub payments: Vec<(Payee, u64)>,
    /// The tokens that go to others than the buyer.
    kept: u128,
}

/// A published signature by the key that holds the coin.
pub struct Signed {
    pub entry: Entry,
    pub signature: Vec<u8>,
    pub key: Vec<u8>,
    pub payee: Address,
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

/// The coin that an action names, in whichever byte order it is known.
pub fn resolve(query: &Query, txid: Txid, vout: u16) -> (Txid, u16, Option<Coin>) {
    let mut orders = [txid, txid.reversed()].into_iter();
    let found =
        orders.find_map(|it| Some((it, vout, Some(query.state.token_coin(it, vout.into())?))));
    found.unwrap_or((txid, vout, None))
}

impl<'a> Listing<'a> {
    pub fn new(query: &'a Query, entry: Entry) -> Self {
        let items = match entry.action() {
            Action::TokenSell { items } => items,
            _ => Vec::new(),
        };
        let (mut payments, mut kept) = (Vec::new(), 0);
        for item in &items {
            match *item {
                SaleItem::Output {
                    asset: Asset::Satoshis,
                    payee,
                    amount,
                } => payments.push((payee, amount)),
                SaleItem::Output { amount, .. } => kept += u128::from(amount),
                SaleItem::Input { .. } => {}
            }
        }
        // One more than the most shows that there are too many.
        payments.truncate(MOST_COINS + 1);
        let coins = inputs(&items).into_iter().take(MOST_COINS + 1);
        let coins = coins
            .map(|(txid, vout)| resolve(query, txid, vout))
            .collect();
        Self {
            query,
            entry,
            coins,
            payments,
            kept,
        }
    }

    /// The token, and how much of it a buyer gets. `None` unless it is a sale of one valid token.
    pub fn goods(&self) -> Option<(Txid, u128)> {
        let token = self.coins.first()?.2?.holding.token;
        let (mut total, mut seen) = (0_u128, BTreeSet::new());
        for &(txid, vout, coin) in &self.coins {
            let holding = coin?.holding;
            let amount = holding.quantity.amount();
            total += u128::from(
                (holding.token == token && amount > 0 && seen.insert((txid, vout)))
                    .then_some(amount)?,
            );
        }
        let is_sound =
            self.coins.len() <= MOST_COINS && total > self.kept && self.price().is_some();
        is_sound.then(|| (token, total - self.kept))
    }

    pub fn price(&self) -> Option<u64> {
        let sum =
            (self.payments.iter()).try_fold(0_u64, |sum, &(_, amount)| sum.checked_add(amount));
        sum.filter(|&it| it <= MOST_SATOSHIS && (1..=MOST_COINS).contains(&self.payments.len()))
    }

    /// Its state as far as no signature is needed. So `Open` may yet prove to be withdrawn or unproven.
    pub fn likely_state(&self) -> (State, Ending) {
        if self.goods().is_none() {
            let mut missing = self.coins.iter().filter(|it| it.2.is_none());
            let is_unknown = missing.any(|&(txid, ..)| {
                [txid, txid.reversed()]
                    .into_iter()
                    .all(|it| may_carry_unknown(self.query, it))
            });
            return (
                if is_unknown {
                    State::Unknown
                } else {
                    State::Invalid
                },
                Ending::default(),
            );
        }
        let spend = self
            .held()
            .filter_map(|it| it.spent)
            .min_by_key(|it| it.position);
        let successor = self.own_successor(spend.map_or(Position::END, |it| it.position));
        let is_paid = |listing: &Listing| spend.is_some_and(|it| listing.is_paid_by(it.txid));
        let state = match &successor {
            // A withdrawn listing's signature stays good, so it can still be taken up.
            Some(newer) if is_paid(self) && !is_paid(&Self::new(self.query, newer.clone())) => {
                State::Sold
            }
            Some(_) => State::Withdrawn,
            None if is_paid(self) => State::Sold,
            None if spend.is_some() => State::Cancelled,
            None => State::Open,
        };
        (state, Ending { spend, successor })
    }

    /// Also returns the signature that its right to sell rests on, if its author holds no coin.
    pub fn state(&self) -> (State, Ending, Option<Signed>) {
        let (state, mut ending) = self.likely_state();
        if state != State::Open {
            return (state, ending, None);
        }
        let signed = (!self.is_by_holder()).then(|| self.signed()).flatten();
        if !self.is_by_holder() && signed.is_none() {
            return (State::Unproven, ending, None);
        }
        ending.successor = self.signed_successor();
        (
            ending
                .successor
                .as_ref()
                .map_or(State::Open, |_| State::Withdrawn),
            ending,
            signed,
        )
    }

    pub fn is_by_holder(&self) -> bool {
        self.entry.verified
            && self
                .held()
                .all(|it| it.owner == Owner::Key(self.entry.author))
    }

    /// MIP-9 signs one coin and one payment.
    pub fn signed(&self) -> Option<Signed> {
        let (&[(txid, vout, Some(coin))], &[(payee, price)], 0) =
            (&self.coins[..], &self.payments[..], self.kept)
        else {
            return None;
        };
        let (holder, state) = (coin.owner.key_hash()?, self.query.state);
        let lists = [Some(self.entry.author), Some(holder), None];
        let newest = |list| {
            let rows = state.list(
                &SIGNATURES,
                (TargetId::of(self.entry.txid), list),
                Position::ALL,
            );
            rows.descending().expecting(TRIED).unscoped().take(TRIED)
        };
        let mut tried = BTreeSet::new();
        let mut published = lists
            .into_iter()
            .flat_map(newest)
            .filter(|&(position, _)| tried.insert(position));
        published.find_map(|(position, _)| {
            let entry = state.shown_entry(position)?;
            let Action::TokenSignature { signatures, .. } = entry.action() else {
                return None;
            };
            // MIP-9 means the signature's author by "the signer", and clients mean the listing's.
            let payees =
                BTreeSet::from([self.entry.author, entry.author].map(|it| self.address(payee, it)));
            let signed = signatures.first()?;
            let (key, payee) = payees.into_iter().find_map(|payee| {
                let pair = SalePair {
                    txid,
                    vout: vout.into(),
                    satoshis: coin.satoshis,
                    holder,
                    price,
                    payee,
                };
                Some((pair.signing_key(signed)?, payee))
            })?;
            Some(Signed {
                signature: signed.signature.into(),
                key,
                payee,
                entry: entry.clone(),
            })
        })
    }

    pub fn address(&self, payee: Payee, signer: KeyHash) -> Address {
        let network = self.query.network();
        match payee {
            Payee::Signer => signer.address(network),
            Payee::Key(hash) => hash.address(network),
            Payee::Script(hash) => Address::from_script_hash(hash, network),
        }
    }

    fn held(&self) -> impl Iterator<Item = Coin> {
        self.coins.iter().filter_map(|it| it.2)
    }

    /// Its author, and those who hold its coins.
    fn sellers(&self) -> BTreeSet<KeyHash> {
        self.held()
            .filter_map(|it| it.owner.key_hash())
            .chain([self.entry.author])
            .collect()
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
        let newest = later.descending().expecting(1).unscoped().next()?;
        let listing = Self::new(self.query, state.entry(newest.0));
        let signed = listing.signed()?;
        (signed.payee.key_hash() == Some(listing.entry.author)).then_some(listing.entry)
    }

    /// Whether a transaction spends its coins, makes its payments, and validly sends the token away.
    fn is_paid_by(&self, txid: Txid) -> bool {
        let (Some((token, _)), Some(transaction)) = (self.goods(), self.query.transaction(txid))
        else {
            return false;
        };
        let Ok(parsed) = memo_decoder::Transaction::parse(&transaction.raw) else {
            return false;
        };
        let sellers = self.sellers();
        let is_made = |&(payee, amount): &(Payee, u64)| {
            let mut exact = parsed.outputs().filter(|it| it.satoshis == amount);
            exact.any(|output| {
                sellers
                    .iter()
                    .any(|&it| self.address(payee, it).script() == output.script)
            })
        };
        let is_buyers = |coin: Coin| {
            coin.holding.token == token
                && coin
                    .owner
                    .key_hash()
                    .is_none_or(|it| !sellers.contains(&it))
        };
        self.held()
            .all(|coin| coin.spent.is_some_and(|it| it.txid == txid))
            && self.payments.iter().all(is_made)
            && self
                .query
                .state
                .token_coins(txid)
                .any(|(_, coin)| is_buyers(coin))
    }
}
