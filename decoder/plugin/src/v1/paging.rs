//! Pages, newest first, and the cursors between them. A cursor is a chain
//! position, so it holds while posts arrive and on any replica.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::Txid;
use schemars::JsonSchema;
use serde::Serialize;

use super::parameters::{self, CURSOR};
use super::times::{Period, Reach};
use crate::http::{Outcome, Query, Refusal};
use crate::index::entries::Entry;
use crate::store::{List, Position, Span, Value};

/// After looking at this many items a page ends, however few of them it kept.
pub const LOOKED_AT: usize = 5_000;
/// How many pending actions a cursor can list, and how far it looks for them.
pub const LISTED: usize = 150;
const LISTED_AMONG: usize = LOOKED_AT / 2;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The cursor of the next page, or null at the end. A page may be short and still have one.
    pub next: Option<String>,
}

/// An item's position, and then its place among several items that share it.
pub type Place = (Position, Position);

/// An item unless it is left out, and what checking it has cost, in items looked at.
pub type Checked<T> = (Option<T>, usize);

/// Tells an action from the few others that a cursor lists, wherever a block moves it.
pub type Fingerprint = [u8; 5];

/// `since` is the first height that was not yet mined when paging began.
#[derive(BorshSerialize, BorshDeserialize)]
enum Bookmark {
    Mined {
        position: Position,
        within: Option<Position>,
    },
    /// These were pending and are yet to be shown. Then come the blocks before `since`.
    Owing { since: u32, owed: Vec<Fingerprint> },
    /// Among more pending actions than a cursor can list. They keep their ranks while
    /// they are pending, but any that is mined meanwhile is lost to this walk.
    Pending { since: u32, place: Place },
}

impl<T> Page<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        Page {
            items: self.items.into_iter().map(convert).collect(),
            next: self.next,
        }
    }
}

impl<T> Page<Option<T>> {
    pub fn flatten(self) -> Page<T> {
        Page {
            items: self.items.into_iter().flatten().collect(),
            next: self.next,
        }
    }
}

pub fn fingerprint(entry: &Entry) -> Fingerprint {
    output_fingerprint(entry.txid, entry.position.vout)
}

fn output_fingerprint(txid: Txid, vout: u32) -> Fingerprint {
    let [a, b, c, d, e, ..] = txid.to_wire();
    [a, b, c, d, e ^ vout as u8]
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
/// `cursor_after` is given the page's last key, and the items that follow it.
pub fn fill<K, T, C: Value>(
    query: &Query,
    items: impl Iterator<Item = (K, Option<T>)>,
    cursor_after: impl FnOnce(K, &mut dyn Iterator<Item = (K, Option<T>)>) -> C,
) -> Outcome<Page<T>> {
    fill_checking(query, items, keep_all, cursor_after)
}

fn keep_all<T>(item: T) -> Checked<T> {
    (Some(item), 0)
}

fn fill_checking<K, T, U, C: Value>(
    query: &Query,
    items: impl Iterator<Item = (K, Option<T>)>,
    check: impl Fn(T) -> Checked<U>,
    cursor_after: impl FnOnce(K, &mut dyn Iterator<Item = (K, Option<T>)>) -> C,
) -> Outcome<Page<U>> {
    let (limit, mut items) = (parameters::limit(query)?, items.peekable());
    let (mut kept, mut last, mut looked_at) = (Vec::new(), None, 0);
    while looked_at < LOOKED_AT {
        let Some((key, item)) = items.next_if(|(_, item)| item.is_none() || kept.len() < limit)
        else {
            break;
        };
        let (item, cost) = item.map_or((None, 0), &check);
        kept.extend(item);
        looked_at += 1 + cost;
        last = Some(key);
    }
    let last = last.filter(|_| items.peek().is_some());
    let next = last.map(|key| write_cursor(&cursor_after(key, &mut items)));
    Ok(Page { items: kept, next })
}

/// A page of one list, made of what `keep` returns.
pub fn of_list<S: Value + Copy, V: Value, T>(
    query: &Query,
    (list, scope): (&List<S, V>, S),
    keep: impl Fn(Position, V) -> Option<T>,
) -> Outcome<Page<T>> {
    of_list_checking(query, (list, scope), keep, keep_all)
}

/// As [`of_list`], with a `check` that is too costly for the items beyond the page.
pub fn of_list_checking<S: Value + Copy, V: Value, T, U>(
    query: &Query,
    (list, scope): (&List<S, V>, S),
    keep: impl Fn(Position, V) -> Option<T>,
    check: impl Fn(T) -> Checked<U>,
) -> Outcome<Page<U>> {
    let (keep, expected) = (&keep, parameters::limit(query)? + 1);
    let source = |span| {
        let rows = newest_first(query, (list, scope), span, expected);
        rows.map(move |(position, value)| (position, keep(position, value)))
    };
    by_place_checking(query, |span, _, reach| placed(&source, span, reach), check)
}

fn newest_first<'a, S: Value + Copy, V: Value>(
    query: &Query<'a>,
    (list, scope): (&List<S, V>, S),
    span: Span,
    expected: usize,
) -> impl Iterator<Item = (Position, V)> + use<'a, S, V> {
    let rows = query.state.list(list, scope, span).descending();
    rows.expecting(expected).unscoped()
}

fn placed<T, I: Iterator<Item = (Position, T)>, F: Fn(Span) -> I>(
    source: &F,
    span: Span,
    reach: Reach,
) -> impl Iterator<Item = (Place, T)> + use<T, I, F> {
    let items = (reach == Reach::All)
        .then(|| source(span))
        .into_iter()
        .flatten();
    items.map(|(position, item)| ((position, Position::END), item))
}

/// A page of a list whose rows are transactions and not actions. `txid` reads one's from its value.
pub fn of_transactions<S: Value + Copy, V: Value>(
    query: &Query,
    (list, scope): (&List<S, V>, S),
    txid: impl Fn(V) -> Txid,
) -> Outcome<Page<(Position, V)>> {
    let expected = parameters::limit(query)? + 1;
    let fingerprint_at = |(position, _): Place| {
        let value = query.state.get(list, &(scope, position));
        output_fingerprint(txid(value.expect("the list gave this position")), 0)
    };
    from_cursor(query, &fingerprint_at, keep_all, |span, _| {
        let rows = newest_first(query, (list, scope), span, expected);
        rows.map(|(position, value)| ((position, Position::END), Some((position, value))))
    })
}

/// A page of what `source` yields, newest first, for the span that it is given. It keeps to
/// `since` and `until`.
pub fn by_position<T, I: Iterator<Item = (Position, Option<T>)>>(
    query: &Query,
    source: impl Fn(Span) -> I,
) -> Outcome<Page<T>> {
    by_place(query, |span, _, reach| placed(&source, span, reach))
}

/// As [`by_position`]. `source` is also given the place that its items must be below.
pub fn by_place<T, I: Iterator<Item = (Place, Option<T>)>>(
    query: &Query,
    source: impl Fn(Span, Place, Reach) -> I,
) -> Outcome<Page<T>> {
    by_place_checking(query, source, keep_all)
}

fn by_place_checking<T, U, I: Iterator<Item = (Place, Option<T>)>>(
    query: &Query,
    source: impl Fn(Span, Place, Reach) -> I,
    check: impl Fn(T) -> Checked<U>,
) -> Outcome<Page<U>> {
    let (period, source) = (&Period::of(query)?, &source);
    let fingerprint_at =
        |(position, within): Place| fingerprint(&query.state.entry(position.min(within)));
    from_cursor(
        query,
        &fingerprint_at,
        check,
        |span, below| -> Box<dyn Iterator<Item = _>> {
            let Some(period) = period else {
                return Box::new(source(span, below, Reach::All));
            };
            let items =
                (period.parts(span)).flat_map(move |(span, reach)| source(span, below, reach));
            Box::new(items.map(|(place @ (position, within), item)| {
                (place, item.filter(|_| period.has(position.min(within))))
            }))
        },
    )
}

fn from_cursor<T, U, I: Iterator<Item = (Place, Option<T>)>>(
    query: &Query,
    fingerprint_at: &dyn Fn(Place) -> Fingerprint,
    check: impl Fn(T) -> Checked<U>,
    source: impl Fn(Span, Place) -> I,
) -> Outcome<Page<U>> {
    const TOP: Place = (Position::END, Position::END);
    let (pending, source) = (query.pending_height(), &source);
    let below = |start, place @ (position, within): Place| {
        let end = if within == Position::END {
            position
        } else {
            position.next()
        };
        source(start..end, place)
    };
    let before = |since: u32| {
        let span = Position::START..Position::block(since.min(pending));
        [span].into_iter().flat_map(move |span| source(span, TOP))
    };

    let (since, items): (_, Box<dyn Iterator<Item = _>>) = match read_cursor(query)? {
        None => (pending, Box::new(source(Position::ALL, TOP))),
        Some(Bookmark::Mined { position, within }) => {
            let place = (position, within.unwrap_or(Position::END));
            (pending, Box::new(below(Position::START, place)))
        }
        Some(Bookmark::Owing { since, owed }) => {
            let recent = source(Position::block(since.min(pending))..Position::END, TOP);
            let recent = recent
                .take(LISTED_AMONG)
                .filter(move |(place, _)| owed.contains(&fingerprint_at(*place)));
            (since.min(pending), Box::new(recent.chain(before(since))))
        }
        Some(Bookmark::Pending {
            since,
            place: (position, within),
        }) => {
            let place = (
                Position {
                    height: pending,
                    ..position
                },
                within,
            );
            (
                since.min(pending),
                Box::new(below(Position::block(pending), place).chain(before(since))),
            )
        }
    };

    fill_checking(query, items, check, |place @ (position, within), rest| {
        if position.height < since {
            let within = Some(within).filter(|&within| within != Position::END);
            return Bookmark::Mined { position, within };
        }
        let recent = rest.take_while(|((position, _), _)| position.height >= since);
        let recent: Vec<_> = recent.take(LISTED + 1).map(|(place, _)| place).collect();
        // Pending actions that the client has not had yet are sought from the head of the list.
        let is_near_head = || {
            source(position..Position::END, TOP)
                .nth(LISTED_AMONG / 2)
                .is_none()
        };
        match recent.len() {
            0 => Bookmark::Mined {
                position: Position::block(since),
                within: None,
            },
            ..=LISTED if position.height < pending || is_near_head() => {
                let owed = recent.into_iter().map(fingerprint_at).collect();
                Bookmark::Owing { since, owed }
            }
            _ => Bookmark::Pending { since, place },
        }
    })
}
