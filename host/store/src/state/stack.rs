//! Reads through layers of writes, down to the state.

use std::path::Path;
use std::sync::{Arc, Weak};

use anyhow::Result;
use itertools::Itertools;
use memo_primitives::KeyRange;

use super::overlay::{Overlay, Value, merge};
use super::row_cache::Rows;
use super::snapshot::StateSnapshot;
use super::{Layer, RowCache};

const ROWS_AT_ONCE: u32 = 1024;

#[derive(Clone)]
pub struct Stack {
    state: StateSnapshot,
    /// Oldest first.
    overlays: Vec<Arc<dyn Overlay>>,
    /// Holds reads of the state and of the first `cached_overlays`.
    cache: Weak<RowCache>,
    cached_overlays: usize,
}

impl Stack {
    pub(super) fn new(state: StateSnapshot) -> Self {
        Self {
            state,
            overlays: Vec::new(),
            cache: Weak::new(),
            cached_overlays: 0,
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
        (self.cache, self.cached_overlays) = (Arc::downgrade(&cache), self.overlays.len());
        cache
    }

    /// Reads as if `top` lay on the stack, like `get_many` and `scan`.
    pub fn get(&self, top: &Layer, key: &[u8]) -> Result<Value> {
        let cache = self.cache.upgrade();
        if let Some(value) = self.known(top, key, cache.as_deref())? {
            return Ok(value);
        }
        let value = self.state.get(key)?;
        cache.inspect(|cache| cache.keep_value(key, &value));
        Ok(value)
    }

    pub fn get_many(&self, top: &Layer, keys: &[Vec<u8>]) -> Result<Vec<Value>> {
        let cache = self.cache.upgrade();
        let (mut values, mut unknown) = (Vec::with_capacity(keys.len()), Vec::new());
        for (place, key) in keys.iter().enumerate() {
            let value = self.known(top, key, cache.as_deref())?;
            unknown.extend(value.is_none().then_some(place));
            values.push(value.flatten());
        }
        if unknown.is_empty() {
            return Ok(values);
        }
        let stored = (self.state).get_many(unknown.iter().map(|&place| &*keys[place]))?;
        for (place, value) in unknown.into_iter().zip(stored) {
            (cache.as_ref()).inspect(|cache| cache.keep_value(&keys[place], &value));
            values[place] = value;
        }
        Ok(values)
    }

    /// Hands `each` the rows of `range`.
    pub fn scan(
        &self,
        top: &Layer,
        range: &KeyRange,
        mut each: impl FnMut(&[u8], &[u8]) -> Result<()>,
    ) -> Result<()> {
        if range.end.is_some_and(|end| end <= range.start) {
            return Ok(());
        }
        let is_untouched = |layer: &dyn Overlay| layer.within(range).next().is_none();
        let cache = self.cache.upgrade();
        let Some(cache) = cache.filter(|_| self.above_cache(top).all(is_untouched)) else {
            let layers = self.above_cache(top).chain(self.below_cache());
            return merge(layers, &self.state, range, each);
        };
        if let Some(rows) = cache.scan(range) {
            return rows.iter().try_for_each(|(key, value)| each(key, value));
        }
        let mut rows = Some(Rows::default());
        merge(self.below_cache(), &self.state, range, |key, value| {
            rows = rows.take().and_then(|rows| rows.with(key, value));
            each(key, value)
        })?;
        if let Some(rows) = rows {
            cache.keep_scan(range, rows);
        }
        Ok(())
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
                limit: ROWS_AT_ONCE + 1,
            };
            let scanned = self.scan(&Layer::default(), &range, |key, value| {
                match rows.len() as u32 {
                    ROWS_AT_ONCE => next_start = Some(key.to_vec()),
                    _ => rows.push((key.to_vec(), value.to_vec())),
                }
                Ok(())
            });
            Some(scanned.map(|()| rows))
        });
        portions.flatten_ok()
    }

    /// Where its temporary files go.
    pub(super) fn folder(&self) -> &Path {
        self.state.folder()
    }

    /// `None` if only RocksDB can tell.
    fn known(&self, top: &Layer, key: &[u8], cache: Option<&RowCache>) -> Result<Option<Value>> {
        let look_in = |layer: &dyn Overlay| layer.lookup(key).transpose();
        let above = self.above_cache(top).find_map(look_in).transpose()?;
        if let Some(value) = above.or_else(|| cache?.value(key)) {
            return Ok(Some(value));
        }
        let below = self.below_cache().find_map(look_in).transpose()?;
        (cache.zip(below.as_ref())).inspect(|(cache, value)| cache.keep_value(key, value));
        Ok(below.or_else(|| self.state.known(key)))
    }

    /// Newest first, like `below_cache`.
    fn above_cache<'a>(&'a self, top: &'a Layer) -> impl Iterator<Item = &'a dyn Overlay> {
        let overlays = self.overlays[self.cached_overlays..].iter().rev();
        std::iter::once(top as &dyn Overlay).chain(overlays.map(|overlay| &**overlay))
    }

    fn below_cache(&self) -> impl Iterator<Item = &dyn Overlay> {
        let overlays = self.overlays[..self.cached_overlays].iter().rev();
        overlays.map(|overlay| &**overlay)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::collection::{btree_map, vec};
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::state::{Draft, SharedLayer, Write, testing};

    type Map = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

    fn key() -> impl Strategy<Value = Vec<u8>> {
        vec(0..4_u8, 0..3)
    }

    fn layer() -> impl Strategy<Value = Map> {
        // The long ones take several pages of a file.
        let long = any::<u8>().prop_map(|byte| vec![byte; 5000]);
        let value = prop_oneof![3 => vec(any::<u8>(), 0..4), 1 => long];
        btree_map(key(), proptest::option::of(value), 0..12)
    }

    fn writes(map: &Map) -> impl Iterator<Item = Write<'_>> {
        map.iter().map(|(key, value)| (&**key, value.as_deref()))
    }

    fn layer_of(map: &Map) -> Layer {
        let mut layer = Layer::default();
        writes(map).for_each(|(key, value)| layer.insert(key, value));
        layer
    }

    fn scanned_midway(older: &Map, newer: &Map) -> Layer {
        let mut layer = layer_of(older);
        layer.prepare_for_scans();
        layer.add(&layer_of(newer));
        layer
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
            layers in vec(layer(), 0..7),
            overwritten in layer(),
            top in layer(),
            ranges in vec((key(), proptest::option::of(key()), any::<bool>(), 1..12_u32), 16),
        ) {
            let (_folder, state, generation) = testing::empty_state();
            prop_assert!(layer_of(&stored).sorted().eq(writes(&stored)));
            state.commit(&generation, writes(&stored)).unwrap();
            let mut stack = Stack::new(state.snapshot(&generation).unwrap());
            let (mut merged, mut caches) = (stored, Vec::new());
            for (index, layer) in layers.into_iter().enumerate() {
                if index % 2 == 1 {
                    merged.extend(overwritten.clone());
                }
                merged.extend(layer.clone());
                stack = match index % 4 {
                    0 => stack.under(Arc::new(layer_of(&layer))),
                    1 => stack.under(Arc::new(scanned_midway(&overwritten, &layer))),
                    2 => stack.under(Arc::new(SharedLayer::from_iter(layer))),
                    _ => {
                        let mut draft = Draft::with_limit(stack.clone(), 100);
                        for write in writes(&overwritten).chain(writes(&layer)) {
                            draft.write(&[write]).unwrap();
                        }
                        stack.under(Arc::new(draft.finish().unwrap()))
                    }
                };
                caches.extend((index == 1).then(|| stack.cache()));
            }
            merged.extend(top.clone());
            let top = layer_of(&top);

            // The second round reads what the first has cached.
            for (start, end, reverse, limit) in [ranges.clone(), ranges].concat() {
                let keys = [end.clone().unwrap_or_default(), start.clone(), start.clone()];
                let values = keys.each_ref().map(|key| merged.get(key).cloned().flatten());
                prop_assert_eq!(&stack.get(&top, &keys[0]).unwrap(), &values[0]);
                prop_assert_eq!(stack.get_many(&top, &keys).unwrap(), values);
                let mut expected: Vec<_> = merged.iter()
                    .filter(|(key, _)| **key >= start && end.as_ref().is_none_or(|end| *key < end))
                    .filter_map(|(key, value)| Some((key.clone(), value.clone()?)))
                    .collect();
                if reverse {
                    expected.reverse();
                }
                expected.truncate(limit as usize);
                let mut rows = Vec::new();
                let range = KeyRange { start: &start, end: end.as_deref(), reverse, limit };
                stack.scan(&top, &range, |key, value| {
                    rows.push((key.to_vec(), value.to_vec()));
                    Ok(())
                }).unwrap();
                prop_assert_eq!(rows, expected);
            }
        }
    }
}
