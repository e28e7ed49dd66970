//! `since` and `until`, and times as text.

use alloc::format;
use alloc::string::String;
use core::ops::Range;

use chrono::{DateTime, SecondsFormat};

use super::parameters::{Parameter, SINCE, UNTIL};
use crate::http::{Outcome, Query, Refusal};
use crate::index::days::{self, Heights};
use crate::store::{Position, Span};

/// As milliseconds these are days in early 1970, and as seconds the years 2001 to 2286.
const LIKELY_SECONDS: Range<u64> = 1_000_000_000..10_000_000_000;

/// A range of times, and where its actions can be.
pub struct Period<'a> {
    query: &'a Query<'a>,
    milliseconds: Range<u64>,
    heights: Heights,
}

/// Which of a list's items may be in a period.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    All,
    /// Only those that are listed at a later position than their own.
    Displaced,
}

impl<'a> Period<'a> {
    /// `None` if the request sets no bound.
    pub fn of(query: &'a Query) -> Outcome<Option<Self>> {
        Ok(range(query)?.map(|milliseconds| Self::between(query, milliseconds)))
    }

    pub fn between(query: &'a Query, milliseconds: Range<u64>) -> Self {
        Self {
            heights: days::heights(
                query.confirmed,
                seconds(&milliseconds),
                query.pending_height(),
            ),
            query,
            milliseconds,
        }
    }

    pub fn has(&self, position: Position) -> bool {
        let (Heights { possible, certain }, height) = (&self.heights, position.height);
        let may_have = possible.contains(&height) || height >= self.query.pending_height();
        certain.contains(&height)
            || may_have
                && self
                    .milliseconds
                    .contains(&self.query.state.entry(position).seen)
    }

    /// The parts of `span` to read, newest first.
    pub fn parts(&self, span: Span) -> impl Iterator<Item = (Span, Reach)> + use<> {
        let Range { start, end } = self.heights.possible;
        let [start, end, pending] =
            [start, end.max(start), self.query.pending_height()].map(Position::block);
        let parts = [
            (pending..Position::END, Reach::All),
            (end..pending, Reach::Displaced),
            (start..end, Reach::All),
        ];
        let cut =
            parts.map(|(part, reach)| (part.start.max(span.start)..part.end.min(span.end), reach));
        cut.into_iter().filter(|(part, _)| !part.is_empty())
    }
}

/// In Unix milliseconds.
pub fn range(query: &Query) -> Outcome<Option<Range<u64>>> {
    let (since, until) = (moment(query, &SINCE)?, moment(query, &UNTIL)?);
    let range = since.unwrap_or(0)..until.unwrap_or(u64::MAX);
    if range.start > range.end {
        return Err(Refusal::invalid(SINCE.name, "is later than until"));
    }
    Ok(since.or(until).map(|_| range))
}

/// The whole seconds in it, which is how blocks tell their times.
pub fn seconds(milliseconds: &Range<u64>) -> Range<u64> {
    milliseconds.start.div_ceil(1000)..milliseconds.end.div_ceil(1000)
}

pub fn rfc_3339(milliseconds: u64) -> String {
    let time = DateTime::from_timestamp_millis(milliseconds as i64).unwrap_or_default();
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

fn moment(query: &Query, Parameter { name, .. }: &Parameter) -> Outcome<Option<u64>> {
    let Some(text) = query.get(name).map(str::trim) else {
        return Ok(None);
    };
    let text = match (text.parse(), text.rsplit_once(' ')) {
        (Ok(number), _) if LIKELY_SECONDS.contains(&number) => {
            return Err(Refusal::invalid(
                name,
                "looks like seconds, and must be milliseconds: add 000",
            ));
        }
        (Ok(number), _) => return Ok(Some(number)),
        // A `+` that is not escaped arrives as a space.
        (_, Some((time, offset))) if offset.len() == "01:00".len() => format!("{time}+{offset}"),
        _ if text.len() == "2024-03-01".len() => format!("{text}T00:00:00Z"),
        _ => text.into(),
    };
    let forms = "must be Unix milliseconds, a date such as 2024-03-01, or a time such as 2024-03-01T12:00:00Z";
    let time = DateTime::parse_from_rfc3339(&text).map_err(|_| Refusal::invalid(name, forms))?;
    let is_between = time.timestamp_subsec_nanos() % 1_000_000 > 0;
    Ok(Some(
        (time.timestamp_millis() + i64::from(is_between)).max(0) as u64,
    ))
}
