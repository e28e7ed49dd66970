//! What is kept counted, for each account and for the whole index.

use alloc::collections::BTreeSet;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::KeyHash;

use super::days;
use super::entries::Entry;
use super::profiles::Setting;
use super::relations::{FOLLOW_HISTORY, FOLLOWS};
use super::standings::{self, Measure};
use crate::store::{Batch, Position, Reader, Table};

pub const ACCOUNTS: Table<KeyHash, Account> = Table::new(0x03, "account");
pub const TOTALS: Table<(), Totals> = Table::new(0x04, "totals");

#[derive(Clone, Default, BorshSerialize, BorshDeserialize)]
pub struct Account {
    pub name: Option<Setting>,
    pub profile: Option<Setting>,
    pub picture: Option<Setting>,
    /// Lets a following feed pass over quiet accounts.
    pub newest_post: Option<Position>,
    pub newest_mined_psf_post: Option<Position>,
    pub posts: u32,
    pub psf_posts: u32,
    pub replies: u32,
    pub followers: u32,
    pub following: u32,
    /// Satoshis received.
    pub tips: u64,
}

/// The lengths of PSF's lists.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub struct Totals {
    pub posts: u32,
    pub profiles: u32,
    pub topics: u32,
}

pub fn set_follow(batch: &mut Batch, entry: &Entry, followee: KeyHash, active: bool) {
    batch.put(&FOLLOW_HISTORY, &(followee, entry.position), &());
    let change = FOLLOWS.set(batch, entry, followee, active);
    if change != 0 {
        batch.update(&ACCOUNTS, &entry.author, |account| {
            account.following = account.following.saturating_add_signed(change);
        });
        let mut before = 0;
        let account = batch.update(&ACCOUNTS, &followee, |account| {
            before = account.followers;
            account.followers = before.saturating_add_signed(change);
        });
        standings::change(
            batch,
            Measure::Followers,
            followee,
            before.into(),
            account.followers.into(),
        );
    }
}

pub fn credit_tips(batch: &mut Batch, author: KeyHash, satoshis: u64) {
    let mut before = 0;
    let account = batch.update(&ACCOUNTS, &author, |account| {
        before = account.tips;
        account.tips = before.saturating_add(satoshis);
    });
    standings::change(batch, Measure::Tips, author, before, account.tips);
    days::count_tips(batch, satoshis);
}

impl Reader<'_> {
    pub fn account(self, account: KeyHash) -> Account {
        self.get(&ACCOUNTS, &account).unwrap_or_default()
    }

    /// Those of `ids` that the index knows.
    pub fn accounts(self, ids: &BTreeSet<KeyHash>) -> impl Iterator<Item = (KeyHash, Account)> {
        let accounts = self.get_all(&ACCOUNTS, ids.iter().copied());
        (ids.iter().zip(accounts)).filter_map(|(&id, account)| Some((id, account?)))
    }

    pub fn totals(self) -> Totals {
        self.get(&TOTALS, &()).unwrap_or_default()
    }
}
