//! Counts for each day, and what turns a range of times into one of heights. Only mined actions count.

use alloc::collections::BTreeMap;
use core::mem;
use core::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::{Action, KeyHash};
use schemars::JsonSchema;
use serde::Serialize;

use super::accounts::ACCOUNTS;
use super::entries::Entry;
use super::ranking::DAY_SECONDS;
use crate::store::{Batch, Reader, Table};

/// Each block time that is later than all before it, with its height.
pub const TIMES: Table<[u8; 4], u32> = Table::new(0x40, "time");
/// One record has all that most actions change, so that they write only one.
pub const CURRENT: Table<(), Current> = Table::new(0x41, "current day");
pub const DAYS: Table<[u8; 4], Counts> = Table::new(0x42, "day");
pub const ACTORS: Table<KeyHash, ()> = Table::new(0x43, "actor");

#[derive(Default, BorshSerialize, BorshDeserialize)]
pub struct Current {
    /// The greatest block time so far, in Unix seconds.
    pub latest: u32,
    /// The most that a block's time has been below that.
    pub lag: u32,
    day: u32,
    /// What is yet to be added to that day in `DAYS`.
    counts: Counts,
}

/// Of mined actions.
#[derive(Clone, Copy, Default, BorshSerialize, BorshDeserialize, Serialize, JsonSchema)]
pub struct Counts {
    /// Of every kind.
    actions: u32,
    /// Posts, topic messages, reposts and polls.
    posts: u32,
    replies: u32,
    /// Repeats included.
    likes: u32,
    follows: u32,
    /// Those that acted for the first time.
    accounts: u32,
    /// In satoshis. A tip counts when both its like and its post are mined.
    tips: u64,
}

/// The heights of the blocks whose times lie in a range.
pub struct Heights {
    pub possible: Range<u32>,
    pub certain: Range<u32>,
}

impl Counts {
    pub fn add(&mut self, other: &Self) {
        self.actions += other.actions;
        self.posts += other.posts;
        self.replies += other.replies;
        self.likes += other.likes;
        self.follows += other.follows;
        self.accounts += other.accounts;
        self.tips = self.tips.saturating_add(other.tips);
    }
}

/// Comes before the handlers, so that their tips fall on the right day.
pub fn count(batch: &mut Batch, entries: &[Entry], subject: Option<u32>) {
    let Some(first) = entries.first().filter(|it| !it.pending) else {
        return;
    };
    let (time, mut added) = ((first.seen / 1000) as u32, Counts::default());
    for entry in entries {
        added.actions += 1;
        match entry.action() {
            // Its txid names another post, so no feed has it.
            Action::PollCreate { .. } if subject != Some(entry.position.vout) => {}
            Action::Post { .. }
            | Action::TopicMessage { .. }
            | Action::Repost { .. }
            | Action::TopicRepost { .. }
            | Action::PollCreate { .. } => added.posts += 1,
            Action::Reply { .. } => added.replies += 1,
            Action::Like { .. } => added.likes += 1,
            Action::Follow { .. } => added.follows += 1,
            _ => {}
        }
    }

    let (mut is_latest, mut ended) = (false, None);
    batch.update(&CURRENT, &(), |current| {
        is_latest = time > current.latest;
        current.latest = current.latest.max(time);
        current.lag = current.lag.max(current.latest - time);
        let day = mem::replace(&mut current.day, time / DAY_SECONDS);
        ended = (day != current.day).then(|| (day, mem::take(&mut current.counts)));
        current.counts.add(&added);
    });
    if is_latest {
        batch.put(&TIMES, &time.to_be_bytes(), &first.position.height);
    }
    if let Some((day, counts)) = ended.filter(|(_, it)| it.actions > 0) {
        batch.update(&DAYS, &day.to_be_bytes(), |total| total.add(&counts));
    }
}

/// Comes after the handlers, whose counts mostly show without a read that the author is not new.
pub fn count_author(batch: &mut Batch, entries: &[Entry]) {
    let Some(Entry { author, .. }) = entries.first().filter(|it| !it.pending) else {
        return;
    };
    let account = batch.written(&ACCOUNTS, author);
    let is_known = account
        .is_some_and(|it| it.posts.max(it.replies).max(it.following) as usize > entries.len());
    if !is_known && batch.put_new(&ACTORS, author, &()) {
        batch.update(&CURRENT, &(), |it| it.counts.accounts += 1);
    }
}

pub fn count_tips(batch: &mut Batch, satoshis: u64) {
    batch.update(&CURRENT, &(), |it| {
        it.counts.tips = it.counts.tips.saturating_add(satoshis)
    });
}

/// By the day's number since 1970.
pub fn all(confirmed: Reader) -> BTreeMap<u32, Counts> {
    let stored = confirmed.under(&DAYS, &()).expecting(usize::MAX);
    let mut days: BTreeMap<_, _> = stored
        .map(|(day, counts)| (u32::from_be_bytes(day), counts))
        .collect();
    if let Some(Current { day, counts, .. }) = confirmed.get(&CURRENT, &()) {
        days.entry(day).or_default().add(&counts);
    }
    days
}

/// Block times may fall, but never by more than `lag` below the greatest before. `end` is above the tip.
pub fn heights(confirmed: Reader, seconds: Range<u64>, end: u32) -> Heights {
    let Current { latest, lag, .. } = confirmed.get(&CURRENT, &()).unwrap_or_default();
    let first_to_reach = |time: u64| match u32::try_from(time) {
        Ok(0) => 0,
        Ok(time) if time <= latest => {
            let mut later = confirmed
                .range(&TIMES, time.to_be_bytes()..[u8::MAX; 4])
                .expecting(1)
                .values();
            later.next().unwrap_or(end)
        }
        _ => end,
    };
    let sure_to_reach = |time: u64| first_to_reach(time.saturating_add(lag.into()));
    Heights {
        possible: first_to_reach(seconds.start)..sure_to_reach(seconds.end),
        certain: sure_to_reach(seconds.start)..first_to_reach(seconds.end),
    }
}
