//! Totals, and counts for each day.

use alloc::string::String;
use alloc::vec::Vec;

use schemars::JsonSchema;
use serde::Serialize;

use super::times;
use crate::http::{Outcome, Query};
use crate::index::days::{self, Counts};
use crate::index::ranking::DAY_SECONDS;

const DAY_MILLISECONDS: u64 = DAY_SECONDS as u64 * 1000;

#[derive(Serialize, JsonSchema)]
pub struct Stats {
    /// Of the whole index, whatever `since` and `until` are.
    totals: Counts,
    /// Those with an action, oldest first.
    days: Vec<Day>,
}

#[derive(Serialize, JsonSchema)]
struct Day {
    /// In UTC, as `2024-03-01`.
    date: String,
    /// Its start, in Unix milliseconds.
    time: u64,
    #[serde(flatten)]
    counts: Counts,
}

pub fn stats(query: &Query) -> Outcome<Stats> {
    let range = times::range(query)?.unwrap_or(0..u64::MAX);
    let (mut totals, mut days) = (Counts::default(), Vec::new());
    for (day, counts) in days::all(query.confirmed) {
        totals.add(&counts);
        let time = u64::from(day) * DAY_MILLISECONDS;
        if range.contains(&time) {
            let mut date = times::rfc_3339(time);
            date.truncate("2024-03-01".len());
            days.push(Day { date, time, counts });
        }
    }
    Ok(Stats { totals, days })
}
