use alloc::boxed::Box;
use alloc::collections::BinaryHeap;
use alloc::vec::Vec;

/// Merges descending sources into one. A source is not read until its next
/// item could be the greatest, so thousands of quiet ones cost no scan.
pub struct Merge<'a, K, V> {
    /// Each source's head's key, or a bound on it while it has no head.
    heap: BinaryHeap<(K, usize)>,
    sources: Vec<Source<'a, K, V>>,
}

struct Source<'a, K, V> {
    head: Option<V>,
    rest: Box<dyn Iterator<Item = (K, V)> + 'a>,
}

impl<K: Ord, V> Default for Merge<'_, K, V> {
    fn default() -> Self {
        Self {
            heap: BinaryHeap::new(),
            sources: Vec::new(),
        }
    }
}

impl<'a, K: Ord + Copy, V> Merge<'a, K, V> {
    /// No key of `source` may be above `bound`.
    pub fn add(&mut self, bound: K, source: impl Iterator<Item = (K, V)> + 'a) {
        self.heap.push((bound, self.sources.len()));
        self.sources.push(Source {
            head: None,
            rest: Box::new(source),
        });
    }
}

impl<K: Ord + Copy, V> Iterator for Merge<'_, K, V> {
    type Item = (K, V);

    fn next(&mut self) -> Option<(K, V)> {
        loop {
            let (key, index) = self.heap.pop()?;
            let source = &mut self.sources[index];
            if let Some(value) = source.head.take() {
                self.heap.push((key, index));
                return Some((key, value));
            }
            if let Some((key, value)) = source.rest.next() {
                source.head = Some(value);
                self.heap.push((key, index));
            }
        }
    }
}
