//! The writes of a block or of a run of blocks: while they are made, and afterwards.

use std::iter;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use memo_primitives::KeyRange;

use super::overlay::{EVERYTHING, Newest, Overlay, Value, Write, Writes, borrowed};
use super::sorted_file::SortedFile;
use super::{Layer, Stack};

/// More than this goes to disk. It is about 6,000 posts.
const IN_MEMORY_BYTES: usize = 6 << 20;

pub enum BlockWrites {
    Memory(Layer),
    Disk(SortedFile),
}

/// Writes on top of a stack. Its reads see them.
pub struct Draft {
    /// With `parts` on top.
    under: Stack,
    /// Oldest first.
    parts: Vec<Arc<SortedFile>>,
    top: Layer,
    limit: usize,
}

impl Draft {
    pub fn on(under: Stack) -> Self {
        Self::with_limit(under, IN_MEMORY_BYTES)
    }

    /// It never touches the disk.
    pub fn in_memory(under: Stack) -> Self {
        Self::with_limit(under, usize::MAX)
    }

    pub(super) fn with_limit(under: Stack, limit: usize) -> Self {
        Self {
            under,
            parts: Vec::new(),
            top: Layer::default(),
            limit,
        }
    }

    /// For reading: the stack, and the layer to read as if it lay on it.
    pub fn layers(&self) -> (&Stack, &Layer) {
        (&self.under, &self.top)
    }

    pub fn write(&mut self, writes: &[Write]) -> Result<()> {
        let bytes = (writes.iter()).map(|(key, value)| key.len() + value.map_or(0, <[u8]>::len));
        self.top.reserve(writes.len(), bytes.sum());
        (writes.iter()).for_each(|&(key, value)| self.top.insert(key, value));
        if self.top.size() > self.limit {
            let writes = self.top.sorted().map(borrowed);
            let part = SortedFile::write(self.under.folder(), self.top.len(), writes)?;
            let part = Arc::new(part);
            self.under = self.under.clone().under(part.clone());
            self.parts.push(part);
            self.top = Layer::default();
        }
        Ok(())
    }

    /// For one that is [`in_memory`](Self::in_memory).
    pub fn into_layer(self) -> Layer {
        assert!(self.parts.is_empty(), "some writes are on disk");
        self.top
    }

    pub fn finish(self) -> Result<BlockWrites> {
        if self.parts.is_empty() {
            return Ok(BlockWrites::Memory(self.top));
        }
        // In one file, so that a read takes one page.
        let keys = self.top.len() + self.parts.iter().map(|it| it.keys).sum::<usize>();
        let parts = self.parts.iter().rev().map(|it| &**it as &dyn Overlay);
        let mut newest = Newest::of(iter::once(&self.top as _).chain(parts), &EVERYTHING)?;
        let writes = iter::from_fn(|| newest.take_next().transpose());
        SortedFile::write(self.under.folder(), keys, writes).map(BlockWrites::Disk)
    }
}

impl BlockWrites {
    /// Does now what the first scan would wait for.
    pub fn prepare_for_scans(&self) {
        if let Self::Memory(layer) = self {
            layer.prepare_for_scans();
        }
    }

    /// How many keys that start with `prefix` are given a value.
    pub fn count_under(&self, prefix: &[u8]) -> Result<usize> {
        let file = match self {
            Self::Disk(file) => file,
            Self::Memory(layer) => {
                let is_put = |(key, value): &Write| value.is_some() && key.starts_with(prefix);
                return Ok(layer.writes().filter(is_put).count());
            }
        };
        let range = KeyRange {
            start: prefix,
            ..EVERYTHING
        };
        file.within(&range).process_results(|writes| {
            let under = writes.take_while(|(key, _)| key.starts_with(prefix));
            under.filter(|(_, value)| value.is_some()).count()
        })
    }

    /// Hands `each` all of them, as many at a time as fit in memory.
    pub(super) fn each_part(&self, mut each: impl FnMut(&Layer) -> Result<()>) -> Result<()> {
        if let Self::Memory(layer) = self {
            return each(layer);
        }
        let mut part = Layer::default();
        for write in self.sorted() {
            let (key, value) = write?;
            part.insert(&key, value.as_deref());
            if part.size() > IN_MEMORY_BYTES {
                each(&part)?;
                part.clear();
            }
        }
        each(&part)
    }

    pub(super) fn sorted(&self) -> Writes<'_> {
        match self {
            Self::Memory(layer) => Box::new(layer.sorted().map(borrowed)),
            Self::Disk(file) => file.within(&EVERYTHING),
        }
    }

    fn overlay(&self) -> &dyn Overlay {
        match self {
            Self::Memory(layer) => layer,
            Self::Disk(file) => file,
        }
    }
}

impl Overlay for BlockWrites {
    fn lookup(&self, key: &[u8]) -> Result<Option<Value>> {
        self.overlay().lookup(key)
    }

    fn within<'a>(&'a self, range: &KeyRange<'a>) -> Writes<'a> {
        self.overlay().within(range)
    }
}
