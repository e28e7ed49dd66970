//! PSF's `limit` and `offset`, and its lists that come whole.

use alloc::format;
use alloc::vec::Vec;
use core::iter;

use serde::Serialize;

use crate::http::{Outcome, Query, Refusal};
use crate::store::Position;

const LARGEST_PAGE: u64 = 100;
/// Search and notifications count no further than this past the page.
const COUNTED_PAST_PAGE: usize = 500;
/// A block with more items than this is sorted in runs of this many.
const SORTED_RUN: usize = 2_000;
pub const WHOLE_LIST_LIMIT: usize = 200_000;
/// Options and votes are whole records, so fewer fit in a request's fuel.
pub const POLL_LIST_LIMIT: usize = 20_000;

#[derive(Clone, Copy)]
pub struct Paging {
    limit: u64,
    offset: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pagination {
    limit: u64,
    offset: u64,
    pub total: u64,
    pub has_more: bool,
}

impl Paging {
    pub fn of(query: &Query) -> Outcome<Self> {
        let number = |name, default| query.get(name).map_or(Some(default), leading_integer);
        let limit = number("limit", LARGEST_PAGE).filter(|&limit| limit > 0);
        let limit = limit.ok_or_else(|| Refusal::invalid("limit", "must be a positive integer"))?;
        if limit > LARGEST_PAGE {
            return Err(Refusal::invalid(
                "limit",
                format_args!("cannot exceed {LARGEST_PAGE}"),
            ));
        }
        let offset = number("offset", 0)
            .ok_or_else(|| Refusal::invalid("offset", "must be a non-negative integer"))?;
        Ok(Self { limit, offset })
    }

    /// How many items come up to the page's end.
    pub fn end(self) -> usize {
        self.start().saturating_add(self.limit as usize)
    }

    /// The page of a list whose length is known.
    pub fn cut<T>(self, items: impl Iterator<Item = T>, total: u64) -> (Vec<T>, Pagination) {
        let wanted = total.saturating_sub(self.offset).min(self.limit) as usize;
        let page = items.skip(self.start()).take(wanted).collect();
        (page, self.pagination(total))
    }

    /// The page of a list that comes newest first and is to be sorted within each block. `load`
    /// is called only for the blocks that the page touches, and one run is held at a time.
    pub fn cut_sorted<T, Loaded, Order: Ord>(
        self,
        items: impl Iterator<Item = (Position, T)>,
        load: impl Fn(&[(Position, T)]) -> Vec<(Order, Loaded)>,
    ) -> (Vec<Loaded>, Pagination) {
        let (mut items, mut page, mut start) = (items.peekable(), Vec::new(), 0);
        while start < self.end()
            && let Some(&(first, _)) = items.peek()
        {
            let block = iter::from_fn(|| items.next_if(|(at, _)| at.height == first.height));
            let run: Vec<_> = block.take(SORTED_RUN).collect();
            if start + run.len() > self.start() {
                let mut loaded = load(&run);
                loaded.sort_by(|(a, _), (b, _)| a.cmp(b));
                let on_page = (start..)
                    .zip(loaded)
                    .filter(|(index, _)| self.holds(*index));
                page.extend(on_page.map(|(_, (_, item))| item));
            }
            start += run.len();
        }
        let counted = self.end().saturating_add(COUNTED_PAST_PAGE);
        let total = start.min(counted) + items.take(counted.saturating_sub(start)).count();
        (page, self.pagination(total as u64))
    }

    fn start(self) -> usize {
        self.offset.try_into().unwrap_or(usize::MAX)
    }

    fn holds(self, index: usize) -> bool {
        (self.start()..self.end()).contains(&index)
    }

    fn pagination(self, total: u64) -> Pagination {
        Pagination {
            limit: self.limit,
            offset: self.offset,
            total,
            has_more: self.offset.saturating_add(self.limit) < total,
        }
    }
}

/// As JavaScript's `parseInt` reads it, but `None` below zero.
fn leading_integer(text: &str) -> Option<u64> {
    let text = text.trim_start();
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let digits = unsigned.split(|c: char| !c.is_ascii_digit()).next();
    let value = digits
        .filter(|digits| !digits.is_empty())?
        .parse()
        .unwrap_or(u64::MAX);
    (value == 0 || !text.starts_with('-')).then_some(value)
}

/// A list that PSF's clients take as complete is refused rather than cut short.
pub fn whole<T>(limit: usize, items: impl Iterator<Item = T>) -> Outcome<Vec<T>> {
    let items: Vec<_> = items.take(limit + 1).collect();
    match items.len() > limit {
        true => Err(too_long(limit)),
        false => Ok(items),
    }
}

pub fn too_long(limit: usize) -> Refusal {
    let detail = format!("this has over {limit} items; page through it under /v1");
    Refusal::new(422, detail)
}
