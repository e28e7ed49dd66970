use alloc::vec::{self, Vec};
use core::marker::PhantomData;
use core::ops;

use super::table::decode;
use super::{Key, List, Position, Span, Store, Table, Value};
use crate::contract::{Range, Row, View};

const FIRST_FETCH: u32 = 64;
const LARGEST_FETCH: u32 = 4096;

/// Reads one view of the state.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub(crate) store: &'a dyn Store,
    pub(crate) view: View,
    /// Whether it heeds one that has anything in it.
    pub(crate) has_block_list: bool,
}

impl<'a> Reader<'a> {
    pub fn new(store: &'a dyn Store, view: View) -> Self {
        Self {
            store,
            view,
            has_block_list: false,
        }
    }

    pub fn get<K: Key, V: Value>(self, table: &Table<K, V>, key: &K) -> Option<V> {
        let value = self.store.get(self.view, &table.key(key));
        value.as_deref().map(decode)
    }

    /// In one call to the host.
    pub fn get_all<K: Key, V: Value>(
        self,
        table: &Table<K, V>,
        keys: impl IntoIterator<Item = K>,
    ) -> Vec<Option<V>> {
        let keys: Vec<_> = keys.into_iter().map(|key| table.key(&key)).collect();
        if keys.is_empty() {
            return Vec::new();
        }
        let values = self.store.get_many(self.view, &keys).into_iter();
        values.map(|value| value.as_deref().map(decode)).collect()
    }

    pub fn range<K: Key, V>(self, table: &Table<K, V>, keys: ops::Range<K>) -> Rows<'a, K, V> {
        self.rows(table.key(&keys.start), Some(table.key(&keys.end)))
    }

    /// The rows whose keys start with `parts`.
    pub fn under<K, V>(self, table: &Table<K, V>, parts: &impl Key) -> Rows<'a, K, V> {
        let start = table.key(parts);
        let end = start.iter().rposition(|&byte| byte < u8::MAX).map(|last| {
            let mut end = start[..=last].to_vec();
            end[last] += 1;
            end
        });
        self.rows(start, end)
    }

    /// One scope of a list, oldest first.
    pub fn list<S: Value + Copy, V>(
        self,
        list: &List<S, V>,
        scope: S,
        span: Span,
    ) -> Rows<'a, (S, Position), V> {
        self.range(list, (scope, span.start)..(scope, span.end))
    }

    fn rows<K, V>(self, start: Vec<u8>, end: Option<Vec<u8>>) -> Rows<'a, K, V> {
        let unfetched = Range {
            start,
            end,
            reverse: false,
            limit: FIRST_FETCH,
        };
        Rows {
            reader: self,
            unfetched: Some(unfetched),
            fetched: Vec::new().into_iter(),
            types: PhantomData,
        }
    }
}

/// Rows in key order. Nothing is fetched until it is asked for, and then in
/// ever larger portions.
pub struct Rows<'a, K, V> {
    reader: Reader<'a>,
    unfetched: Option<Range>,
    fetched: vec::IntoIter<Row>,
    types: PhantomData<fn() -> (K, V)>,
}

impl<K, V> Rows<'_, K, V> {
    /// Greatest key first.
    #[must_use]
    pub fn descending(mut self) -> Self {
        self.unfetched
            .iter_mut()
            .for_each(|range| range.reverse = true);
        self
    }

    /// How many rows the caller is likely to take.
    #[must_use]
    pub fn expecting(mut self, rows: usize) -> Self {
        let limit = rows.clamp(1, LARGEST_FETCH as usize) as u32;
        self.unfetched
            .iter_mut()
            .for_each(|range| range.limit = limit);
        self
    }

    pub fn values(mut self) -> impl Iterator<Item = V>
    where
        V: Value,
    {
        core::iter::from_fn(move || Some(decode(&self.next_row()?.value)))
    }

    fn next_row(&mut self) -> Option<Row> {
        if self.fetched.len() == 0 {
            self.fetched = fetch(self.reader, &mut self.unfetched).into_iter();
        }
        self.fetched.next()
    }
}

impl<S: Value, Last: Value, V: Value> Rows<'_, (S, Last), V> {
    /// Leaves out the scope, which is the same in every key.
    pub fn unscoped(self) -> impl Iterator<Item = (Last, V)> {
        self.map(|((_, last), value)| (last, value))
    }
}

impl<K: Value, V: Value> Iterator for Rows<'_, K, V> {
    type Item = (K, V);

    fn next(&mut self) -> Option<(K, V)> {
        let row = self.next_row()?;
        Some((decode(&row.key[1..]), decode(&row.value)))
    }
}

fn fetch(reader: Reader, unfetched: &mut Option<Range>) -> Vec<Row> {
    let Some(mut range) = unfetched.take() else {
        return Vec::new();
    };
    let rows = reader.store.scan(reader.view, &range);
    if let Some(last) = rows.last().filter(|_| rows.len() == range.limit as usize) {
        match range.reverse {
            true => range.end = Some(last.key.clone()),
            false => range.start = [&last.key[..], &[0]].concat(),
        }
        range.limit = LARGEST_FETCH.min(2 * range.limit);
        *unfetched = Some(range);
    }
    rows
}
