//! Accounts by followers, tips and posts.
//!
//! An account is filed under a band of scores, and sorted within it on reading. So most actions
//! move no key, and the top of the table is not full of deleted ones.

use alloc::collections::BTreeSet;
use alloc::vec;
use alloc::vec::Vec;
use core::iter;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::KeyHash;

use super::accounts::Account;
use crate::store::{Batch, Reader, Table};

/// By measure, the lowest score of the band, and account.
pub const STANDINGS: Table<(Measure, ([u8; 8], KeyHash)), ()> = Table::new(0x45, "account ranking");

/// A band's scores share this many leading bits.
const BAND_BITS: u32 = 5;

#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub enum Measure {
    Followers,
    Tips,
    Posts,
}

/// A score, and the account that breaks a tie.
pub type Standing = (u64, KeyHash);

pub const TOP: Standing = (u64::MAX, KeyHash([u8::MAX; 20]));

impl Measure {
    fn of(self, account: &Account) -> u64 {
        match self {
            Self::Followers => account.followers.into(),
            Self::Tips => account.tips,
            Self::Posts => account.posts.into(),
        }
    }
}

fn band(score: u64) -> u64 {
    let dropped = (u64::BITS - score.leading_zeros()).saturating_sub(BAND_BITS);
    score >> dropped << dropped
}

pub fn change(batch: &mut Batch, measure: Measure, id: KeyHash, from: u64, to: u64) {
    let key = |score| (measure, (band(score).to_be_bytes(), id));
    if band(from) != band(to) {
        if from > 0 {
            batch.delete(&STANDINGS, &key(from));
        }
        if to > 0 {
            batch.put(&STANDINGS, &key(to), &());
        }
    }
}

/// Those with a score that stand below `below`, highest first.
pub fn top(state: Reader<'_>, measure: Measure, below: Standing) -> impl Iterator<Item = Standing> {
    let is_one_score = |band: u64| band < 1 << BAND_BITS;
    let last = if is_one_score(below.0) {
        below.1
    } else {
        TOP.1
    };
    let keys =
        (measure, ([0; 8], KeyHash([0; 20])))..(measure, (band(below.0).to_be_bytes(), last));
    let rows = state.range(&STANDINGS, keys).descending().unscoped();
    let mut rows = rows
        .map(|((band, id), ())| (u64::from_be_bytes(band), id))
        .peekable();
    let bands = iter::from_fn(move || {
        let (band, id) = rows.next()?;
        if is_one_score(band) {
            return Some(vec![(band, id)]);
        }
        let others = iter::from_fn(|| rows.next_if(|(it, _)| *it == band));
        let ids = BTreeSet::from_iter(others.map(|(_, id)| id).chain([id]));
        let mut sorted = Vec::from_iter(state.accounts(&ids).map(|(id, it)| (measure.of(&it), id)));
        sorted.sort_unstable_by(|a, b| b.cmp(a));
        Some(sorted)
    });
    bands.flatten().filter(move |it| *it < below)
}
