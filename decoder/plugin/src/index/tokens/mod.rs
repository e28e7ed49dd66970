//! The optional feature `tokens`: SLP, and Memo's token sales.

pub mod coins;
pub mod ledger;
pub mod sales;

use alloc::vec::Vec;

use super::entries::Entry;
use crate::contract::{KeyKind, Transaction};
use crate::store::Batch;

pub const FEATURE: &str = "tokens";

pub(super) fn apply(batch: &mut Batch, transaction: &Transaction, entries: &[Entry]) {
    ledger::apply(batch, transaction);
    entries.iter().for_each(|entry| sales::add(batch, entry));
}

pub(crate) fn key_kinds() -> Vec<KeyKind> {
    Vec::from([
        coins::COINS.kind(),
        ledger::TOKENS.kind(),
        ledger::TOKEN_LISTS.kind(),
        ledger::BALANCES.kind(),
        ledger::HOLDERS.kind(),
        ledger::HISTORY.kind(),
        ledger::FAULTS.kind(),
        ledger::BURNS.kind(),
        sales::SALES.kind(),
        sales::SALE_LISTS.kind(),
        sales::LISTINGS.kind(),
        sales::OFFERS.kind(),
        sales::SIGNATURES.kind(),
        sales::PINS.kind(),
    ])
}
