//! Pages, newest first, and the cursors between them. A cursor is a chain
//! position, so it holds while posts arrive and on any replica.

use alloc::string::String;
use alloc::vec::Vec;

use borsh::{BorshDeserialize, BorshSerialize};
use schemars::JsonSchema;
use serde::Serialize;

use super::parameters::{self, CURSOR};
use crate::http::{Outcome, Query, Refusal};
use crate::store::{List, Position, Span, Value};

/// After looking at this many items a page ends, however few of them it kept.
pub const LOOKED_AT: usize = 5_000;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The cursor of the next page, or null at the end. A page may be short and still have one.
    pub next: Option<String>,
}

/// An item's position, and then its place among several items that share it.
pub type Place = (Position, Position);

#[derive(BorshSerialize, BorshDeserialize)]
struct Bookmark {
    position: Position,
    within: Option<Position>,
    /// If `position` is pending: the first height that was not yet mined when paging began.
    unmined_from: Option<u32>,
}

impl<T> Page<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        Page {
            items: self.items.into_iter().map(convert).collect(),
            next: self.next,
        }
    }
}

pub fn read_cursor<C: Value>(query: &Query) -> Outcome<Option<C>> {
    let cursor = query.get(CURSOR.name).map(|text| {
        let cursor = const_hex::decode(text.trim())
            .ok()
            .and_then(|it| borsh::from_slice(&it).ok());
        cursor.ok_or_else(|| Refusal::invalid(CURSOR.name, "is not a `next` of this route"))
    });
    cursor.transpose()
}

pub fn write_cursor(cursor: &impl Value) -> String {
    const_hex::encode(borsh::to_vec(cursor).expect("a Vec takes any write"))
}

/// Takes a page from `items`, where `None` is one that was looked at and left out.
pub fn fill<K, T, C: Value>(
    query: &Query,
    items: impl Iterator<Item = (K, Option<T>)>,
    cursor_after: impl FnOnce(K) -> C,
) -> Outcome<Page<T>> {
    let limit = parameters::limit(query)?;
    let (mut kept, mut last) = (Vec::new(), None);
    for (looked_at, (key, item)) in items.enumerate() {
        if looked_at == LOOKED_AT || item.is_some() && kept.len() == limit {
            let next = last.map(|key| write_cursor(&cursor_after(key)));
            return Ok(Page { items: kept, next });
        }
        kept.extend(item);
        last = Some(key);
    }
    Ok(Page {
        items: kept,
        next: None,
    })
}

/// A page of one list, made of what `keep` returns.
pub fn of_list<S: Value + Copy, V: Value, T>(
    query: &Query,
    (list, scope): (&List<S, V>, S),
    keep: impl Fn(Position, V) -> Option<T>,
) -> Outcome<Page<T>> {
    let (keep, expected) = (&keep, parameters::limit(query)? + 1);
    by_position(query, |span| {
        let rows = query
            .state
            .list(list, scope, span)
            .descending()
            .expecting(expected);
        rows.unscoped()
            .map(move |(position, value)| (position, keep(position, value)))
    })
}

/// A page of what `source` yields, newest first, for the span that it is given.
pub fn by_position<T, I: Iterator<Item = (Position, Option<T>)>>(
    query: &Query,
    source: impl Fn(Span) -> I,
) -> Outcome<Page<T>> {
    by_place(query, |span, _| {
        source(span).map(|(position, item)| ((position, Position::END), item))
    })
}

/// As [`by_position`]. `source` is also given the place that its items must be below.
pub fn by_place<T, I: Iterator<Item = (Place, Option<T>)>>(
    query: &Query,
    source: impl Fn(Span, Place) -> I,
) -> Outcome<Page<T>> {
    let pending = query.pending_height();
    let Bookmark {
        mut position,
        within,
        unmined_from,
    } = read_cursor(query)?.unwrap_or(Bookmark {
        position: Position::END,
        within: None,
        unmined_from: None,
    });
    // A pending action keeps its rank while blocks arrive. Those mined since paging began have
    // moved to the head of the list, and may have been shown already.
    let mut start = Position::START;
    if unmined_from.is_some() {
        position.height = pending;
        start = Position::block(pending);
    }
    let below = (position, within.unwrap_or(Position::END));
    let end = within.map_or(position, |_| position.next());
    let mined = unmined_from.map(|height| Position::START..Position::block(height.min(pending)));
    let items = [start..end]
        .into_iter()
        .chain(mined)
        .flat_map(|span| source(span, below));
    fill(query, items, |(position, within)| Bookmark {
        position,
        within: Some(within).filter(|&within| within != Position::END),
        unmined_from: (position.height >= pending).then(|| unmined_from.unwrap_or(pending)),
    })
}
