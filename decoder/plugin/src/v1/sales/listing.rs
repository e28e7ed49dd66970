//! What a listing offers.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::cell::{Cell, OnceCell};

use memo_decoder::{Action, Address, Asset, KeyHash, Payee, SaleItem, Txid};

use super::right::Signed;
use crate::http::Query;
use crate::index::entries::Entry;
use crate::index::tokens::coins::Coin;
use crate::index::tokens::sales::{MOST_COINS, inputs};

/// All the satoshis that there will ever be.
const MOST_SATOSHIS: u64 = 21_000_000 * 100_000_000;

pub struct Listing<'a> {
    pub query: &'a Query<'a>,
    pub entry: Entry,
    /// As they were written, unless they are known the other way round.
    pub coins: Vec<(Txid, u16, Option<Coin>)>,
    /// Who is to get how many satoshis.
    pub payments: Vec<(Payee, u64)>,
    /// The tokens that go to others than the buyer.
    pub kept: u128,
    pub signed: OnceCell<Option<Signed>>,
    /// Of the work on it so far, in items looked at.
    pub cost: Cell<usize>,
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
            signed: OnceCell::new(),
            cost: Cell::new(0),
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

    pub fn address(&self, payee: Payee, signer: KeyHash) -> Address {
        let network = self.query.network();
        match payee {
            Payee::Signer => signer.address(network),
            Payee::Key(hash) => hash.address(network),
            Payee::Script(hash) => Address::from_script_hash(hash, network),
        }
    }

    pub fn held(&self) -> impl Iterator<Item = Coin> {
        self.coins.iter().filter_map(|it| it.2)
    }

    /// Its author, and those who hold its coins.
    pub fn sellers(&self) -> BTreeSet<KeyHash> {
        self.held()
            .filter_map(|it| it.owner.key_hash())
            .chain([self.entry.author])
            .collect()
    }

    pub fn charge(&self, items: usize) {
        self.cost.set(self.cost.get() + items);
    }
}
