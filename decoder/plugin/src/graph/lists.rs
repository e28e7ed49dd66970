//! Reads the page of a list that a field's arguments ask for.

use alloc::vec::Vec;

use memo_decoder::Action;

use super::Field;
use super::values::failure;
use crate::contract::GraphValue;
use crate::index::entries::Entry;
use crate::store::{List, Merge, Position, Reader, Span, Value};
use crate::v1::times::{Period, Reach};

/// Entries are read so many at a time.
const PORTION: usize = 128;

/// A list's length without a `limit`, and with any.
#[derive(Clone, Copy)]
pub struct Size {
    pub usual: usize,
    pub most: usize,
}

pub const NEWEST: Size = Size {
    usual: 100,
    most: 1000,
};
pub const OF_PROFILE: Size = Size {
    usual: 1000,
    most: 5000,
};
pub const WHOLE: Size = Size {
    usual: 5000,
    most: 5000,
};

/// Positions, by a key that falls in the order of reading.
pub type Sources<'a> = Merge<'a, [u32; 3], Position>;

pub struct Page<'a> {
    state: Reader<'a>,
    is_newest_first: bool,
    skipped: usize,
    limit: usize,
    /// In the order of reading.
    spans: Vec<Span>,
    period: Option<Period<'a>>,
}

impl<'a> Page<'a> {
    pub fn of(field: &Field<'a>, size: Size) -> Result<Self, GraphValue> {
        let (query, is_root) = (field.query, field.type_name == "Query");
        let is_newest_first = is_root || field.flag("newest");
        let (start, skipped) = match field.type_name {
            "Room" => (None, field.number("start").unwrap_or(0)),
            _ => (field.number("start").filter(|&it| it > 0), 0),
        };
        let cursor = field.txids("tx").next().map(|it| query.transaction(it));
        let (mut spans, mut period) = (Vec::from([Position::ALL]), None);
        match (cursor, start) {
            (Some(Some(after)), _) if is_newest_first => spans[0].end = after.position(0),
            (Some(Some(after)), _) => spans[0].start = after.position(u32::MAX),
            (Some(None), None) => {
                let message = "tx is not in the index, perhaps after a reorg: give start too";
                return Err(failure("notFound", message));
            }
            (cursor, Some(start)) => {
                // A block's actions share one time, so only Go's `posts_newest` leaves out `start` itself.
                let is_left_out = is_root && cursor.is_none();
                let period = period.insert(match is_newest_first {
                    true => Period::between(query, 0..start + u64::from(!is_left_out)),
                    false => Period::between(query, start..u64::MAX),
                });
                let parts = period.parts(Position::ALL);
                spans = parts
                    .filter(|it| it.1 == Reach::All)
                    .map(|it| it.0)
                    .collect();
                if !is_newest_first {
                    spans.reverse();
                }
            }
            (None, None) => {}
        }
        let limit = field.number("limit").filter(|&it| it > 0);
        Ok(Self {
            state: query.state,
            is_newest_first,
            skipped: skipped as usize,
            limit: limit.map_or(size.usual, |it| it.min(size.most as u64) as usize),
            spans,
            period,
        })
    }

    /// The actions in these scopes of a list that are not hidden, and that `keeps` accepts.
    pub fn read<S: Value + Copy + 'a, V: Value + 'a>(
        &self,
        list: &List<S, V>,
        scopes: &[S],
        keeps: impl Fn(&Entry) -> bool,
    ) -> Vec<Entry> {
        let mut sources = Sources::default();
        scopes
            .iter()
            .for_each(|&it| self.add(&mut sources, list, it));
        self.take(sources, keeps)
    }

    /// For a page that merges lists of different types. Nothing is read yet.
    pub fn add<S: Value + Copy + 'a, V: Value + 'a>(
        &self,
        sources: &mut Sources<'a>,
        list: &List<S, V>,
        scope: S,
    ) {
        let is_newest_first = self.is_newest_first;
        let parts = Vec::from_iter(self.spans.iter().map(|span| {
            let rows = self.state.list(list, scope, span.clone());
            let rows = rows.expecting(PORTION.min(self.limit));
            if is_newest_first {
                rows.descending()
            } else {
                rows
            }
        }));
        let positions = parts.into_iter().flatten().map(move |((_, at), _)| {
            let order = [at.height, at.rank, at.vout];
            (
                if is_newest_first {
                    order
                } else {
                    order.map(|it| !it)
                },
                at,
            )
        });
        sources.add([u32::MAX; 3], positions);
    }

    pub fn take(&self, sources: Sources, keeps: impl Fn(&Entry) -> bool) -> Vec<Entry> {
        let wanted = self.skipped.saturating_add(self.limit);
        let mut positions = (sources.map(|(_, position)| position))
            .filter(|&it| self.period.as_ref().is_none_or(|period| period.has(it)));
        let mut entries = Vec::new();
        loop {
            let count = PORTION.min(wanted - entries.len());
            let portion = Vec::from_iter(positions.by_ref().take(count));
            if portion.is_empty() {
                entries.drain(..self.skipped.min(entries.len()));
                return entries;
            }
            entries.extend(self.state.shown_entries(portion).into_iter().filter(&keeps));
        }
    }
}

/// Go knows neither reposts nor polls, so lists have those only where `all` asks for them.
pub fn kinds_of_post(field: &Field) -> impl Fn(&Entry) -> bool {
    let wants_all = field.flag("all");
    move |entry| {
        wants_all
            || matches!(
                entry.action(),
                Action::Post { .. } | Action::Reply { .. } | Action::TopicMessage { .. }
            )
    }
}
