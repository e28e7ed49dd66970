//! Reads through layers of writes in memory, down to STATE.

use std::collections::BTreeMap;
use std::ops::{Bound, ControlFlow};
use std::sync::{Arc, Weak};

use anyhow::Result;
use itertools::Itertools;

use super::{RowCache, StateSnapshot};

const ROWS_AT_ONCE: usize = 1024;

/// Writes that have not reached STATE. `None` hides the key below.
pub type Layer = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

/// A layer that grows while readers hold earlier versions of it.
pub type SharedLayer = imbl::OrdMap<Vec<u8>, Option<Vec<u8>>>;

pub struct KeyRange<'a> {
    pub start: &'a [u8],
    /// Exclusive.
    pub end: Option<&'a [u8]>,
    pub reverse: bool,
}

pub(super) type Bounds<'a> = (Bound<&'a [u8]>, Bound<&'a [u8]>);
pub(super) type Writes<'a> =
    Box<dyn DoubleEndedIterator<Item = (&'a Vec<u8>, &'a Option<Vec<u8>>)> + 'a>;

/// An ordered map of writes.
pub trait Overlay: Send + Sync {
    fn lookup(&self, key: &[u8]) -> Option<&Option<Vec<u8>>>;
    fn within<'a>(&'a self, bounds: Bounds<'a>) -> Writes<'a>;
}

impl Overlay for Layer {
    fn lookup(&self, key: &[u8]) -> Option<&Option<Vec<u8>>> {
        self.get(key)
    }

    fn within<'a>(&'a self, bounds: Bounds<'a>) -> Writes<'a> {
        Box::new(self.range::<[u8], _>(bounds))
    }
}

impl Overlay for SharedLayer {
    fn lookup(&self, key: &[u8]) -> Option<&Option<Vec<u8>>> {
        self.get(key)
    }

    fn within<'a>(&'a self, bounds: Bounds<'a>) -> Writes<'a> {
        Box::new(self.range::<_, [u8]>(bounds))
    }
}

#[derive(Clone)]
pub struct Stack {
    state: StateSnapshot,
    /// Oldest first.
    overlays: Vec<Arc<dyn Overlay>>,
    /// Of the state and so many overlays.
    cache: Option<(usize, Weak<RowCache>)>,
}

impl Stack {
    pub fn new(state: StateSnapshot) -> Self {
        Self {
            state,
            overlays: Vec::new(),
            cache: None,
        }
    }

    pub fn under(mut self, overlay: Arc<dyn Overlay>) -> Self {
        self.overlays.push(overlay);
        self
    }

    /// Caches its reads, and its clones', for as long as the result is kept.
    #[must_use]
    pub fn cache(&mut self) -> Arc<RowCache> {
        let cache = Arc::new(RowCache::new());
        self.cache = Some((self.overlays.len(), Arc::downgrade(&cache)));
        cache
    }

    /// Reads as if `top` lay on the stack.
    pub fn get(&self, top: &Layer, key: &[u8]) -> Result<Option<Vec<u8>>> {
        let find = |overlays: &[Arc<dyn Overlay>]| {
            (overlays.iter().rev()).find_map(|layer| layer.lookup(key).cloned())
        };
        let depth = self.cache.as_ref().map_or(0, |&(depth, _)| depth);
        let (below, above) = self.overlays.split_at(depth);
        let read = || find(below).map_or_else(|| self.state.get(key), Ok);
        if let Some(value) = top.get(key).cloned().or_else(|| find(above)) {
            return Ok(value);
        }
        match self.cache.as_ref().and_then(|(_, cache)| cache.upgrade()) {
            Some(cache) => cache.get_or_read(key, read),
            None => read(),
        }
    }

    /// Hands `each` the rows of `range`, as if `top` lay on the stack.
    pub fn scan(
        &self,
        top: &Layer,
        range: &KeyRange,
        mut each: impl FnMut(&[u8], &[u8]) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        if range.end.is_some_and(|end| end <= range.start) {
            return Ok(());
        }
        let end = range.end.map_or(Bound::Unbounded, Bound::Excluded);
        let mut layers: Vec<_> = (self.newest_first(top))
            .map(|layer| layer.within((Bound::Included(range.start), end)))
            .map(|writes| match range.reverse {
                true => Box::new(writes.rev()),
                false => writes,
            })
            .filter_map(|writes| {
                let mut writes = writes.peekable();
                writes.peek().is_some().then_some(writes)
            })
            .collect();
        let order = |a: &[u8], b: &[u8]| if range.reverse { b.cmp(a) } else { a.cmp(b) };
        let mut stored = self.state.seek(range);

        loop {
            self.state.vet(stored.status())?;
            // Of equal keys `min_by` takes the first, which is the newest.
            let write = (layers
                .iter_mut()
                .filter_map(|writes| writes.peek().copied()))
            .min_by(|(a, _), (b, _)| order(a, b))
            .filter(|(key, _)| stored.key().is_none_or(|row| order(key, row).is_le()));
            let (key, value) = match (write, stored.item()) {
                (Some((key, value)), _) => (key.as_slice(), value.as_deref()),
                (None, Some((key, value))) => (key, Some(value)),
                (None, None) => return Ok(()),
            };
            if let Some(value) = value
                && each(key, value)?.is_break()
            {
                return Ok(());
            }
            for writes in &mut layers {
                writes.next_if(|(written, _)| *written == key);
            }
            match (stored.key() == Some(key), range.reverse) {
                (true, true) => stored.prev(),
                (true, false) => stored.next(),
                (false, _) => {}
            }
        }
    }

    /// Every key and value, in order.
    pub fn rows(&self) -> impl Iterator<Item = Result<(Vec<u8>, Vec<u8>)>> {
        let mut next_start = Some(Vec::new());
        let portions = std::iter::from_fn(move || {
            let (start, mut rows) = (next_start.take()?, Vec::new());
            let range = KeyRange {
                start: &start,
                end: None,
                reverse: false,
            };
            let scanned = self.scan(&Layer::new(), &range, |key, value| {
                if rows.len() == ROWS_AT_ONCE {
                    next_start = Some(key.to_vec());
                    return Ok(ControlFlow::Break(()));
                }
                rows.push((key.to_vec(), value.to_vec()));
                Ok(ControlFlow::Continue(()))
            });
            Some(scanned.map(|()| rows))
        });
        portions.flatten_ok()
    }

    fn newest_first<'a>(&'a self, top: &'a Layer) -> impl Iterator<Item = &'a dyn Overlay> {
        let below = self.overlays.iter().rev().map(|overlay| &**overlay);
        std::iter::once(top as &dyn Overlay).chain(below)
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::{btree_map, vec};
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::store::{Backlog, testing};

    fn key() -> impl Strategy<Value = Vec<u8>> {
        vec(0..4_u8, 0..3)
    }

    fn layer() -> impl Strategy<Value = Layer> {
        btree_map(key(), proptest::option::of(vec(any::<u8>(), 0..2)), 0..12)
    }

    fn backlog_scanned_midway(mut layer: Layer) -> Backlog {
        let mut backlog = Backlog::default();
        backlog.add(layer.split_off(&[2][..]));
        drop(backlog.within((Bound::Unbounded, Bound::Unbounded)));
        backlog.add(layer);
        backlog
    }

    proptest! {
        #![proptest_config(Config {
            cases: 64,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn a_stack_reads_like_one_map(
            stored in layer(),
            layers in vec(layer(), 0..5),
            top in layer(),
            ranges in vec((key(), proptest::option::of(key()), any::<bool>()), 16),
        ) {
            let (_folder, database, generation) = testing::empty_state();
            let mut backlog = Backlog::default();
            backlog.add(stored.clone());
            prop_assert!(backlog.sorted().eq(&stored));
            database.commit(&generation, backlog.sorted()).unwrap();
            let mut stack = Stack::new(database.state(&generation).unwrap());
            let (mut merged, mut caches) = (stored, Vec::new());
            for (index, layer) in layers.into_iter().enumerate() {
                merged.extend(layer.clone());
                stack = match index % 3 {
                    0 => stack.under(Arc::new(backlog_scanned_midway(layer))),
                    1 => stack.under(Arc::new(layer)),
                    _ => stack.under(Arc::new(SharedLayer::from_iter(layer))),
                };
                caches.extend((index == 1).then(|| stack.cache()));
            }
            merged.extend(top.clone());

            for (start, end, reverse) in ranges {
                prop_assert_eq!(stack.get(&top, &start).unwrap(), merged.get(&start).cloned().flatten());
                let mut expected: Vec<_> = merged.iter()
                    .filter(|(key, _)| **key >= start && end.as_ref().is_none_or(|end| *key < end))
                    .filter_map(|(key, value)| Some((key.clone(), value.clone()?)))
                    .collect();
                if reverse {
                    expected.reverse();
                }
                let mut rows = Vec::new();
                let range = KeyRange { start: &start, end: end.as_deref(), reverse };
                stack.scan(&top, &range, |key, value| {
                    rows.push((key.to_vec(), value.to_vec()));
                    Ok(ControlFlow::Continue(()))
                }).unwrap();
                prop_assert_eq!(rows, expected);
            }
        }
    }
}
