//! Posts by likes and by tips, within the day on which they were published.

use core::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::KeyHash;

use super::targets::Subject;
use crate::store::{Batch, Merge, Position, Reader, Table};

pub const RANKING: Table<((Measure, Day), Standing), Ranked> = Table::new(0x0e, "ranking");

pub const DAY_SECONDS: u32 = 24 * 60 * 60;

type Day = u32;

#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub enum Measure {
    Likes,
    Tips,
}

/// Of two posts with one score, the newer stands higher.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub struct Standing {
    score: [u8; 8],
    pub position: Position,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Ranked {
    author: KeyHash,
    time: u32,
}

impl Standing {
    pub const TOP: Self = Self::new(u64::MAX, Position::END);

    const fn new(score: u64, position: Position) -> Self {
        Self {
            score: score.to_be_bytes(),
            position,
        }
    }
}

pub fn raise(batch: &mut Batch, measure: Measure, subject: &Subject, from: u64, to: u64) {
    let &Subject { author, time, .. } = subject;
    if !subject.is_post {
        return;
    }
    let key = |score| {
        (
            (measure, time / DAY_SECONDS),
            Standing::new(score, subject.position),
        )
    };
    if from > 0 {
        batch.delete(&RANKING, &key(from));
    }
    batch.put(&RANKING, &key(to), &Ranked { author, time });
}

/// The posts of the `days` up to `now` that stand below `below`, highest first.
pub fn top(
    state: Reader<'_>,
    measure: Measure,
    (now, days): (u32, u32),
    below: Standing,
) -> Merge<'_, Standing, KeyHash> {
    within(state, measure, period(now, days), below)
}

/// In Unix seconds. An earlier block may bear a later time than the tip.
pub(crate) fn period(now: u32, days: u32) -> Range<u32> {
    now.saturating_sub(days * DAY_SECONDS) + 1..(now / DAY_SECONDS + 2).saturating_mul(DAY_SECONDS)
}

/// It reads a range of keys for each day.
pub(crate) fn within(
    state: Reader<'_>,
    measure: Measure,
    times: Range<u32>,
    below: Standing,
) -> Merge<'_, Standing, KeyHash> {
    let lowest = Standing::new(0, Position::START);
    let mut posts = Merge::default();
    for day in times.start / DAY_SECONDS..times.end.div_ceil(DAY_SECONDS) {
        let rows = state.range(&RANKING, ((measure, day), lowest)..((measure, day), below));
        let times = times.clone();
        let recent = (rows.descending().expecting(8).unscoped())
            .filter(move |(_, post)| times.contains(&post.time))
            .map(|(standing, post)| (standing, post.author));
        posts.add(below, recent);
    }
    posts
}
