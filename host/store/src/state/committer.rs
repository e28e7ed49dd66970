//! Moves final blocks into a generation. One batch gathers while the one before is written.

use std::mem;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::Result;
use memo_primitives::BlockId;

use super::snapshot::StateSnapshot;
use super::{Generation, Layer, Stack, State, layer};
use crate::bloom::BloomFilter;

/// A larger batch rewrites fewer keys, but each step ends by waiting for its last batch.
pub const BATCH_BYTES: usize = 6 << 20;

pub struct Committer {
    state: State,
    /// As of the last batch that is known to be written.
    pub generation: Generation,
    snapshot: StateSnapshot,
    writing: Option<(Arc<Layer>, JoinHandle<Result<Generation>>)>,
    gathering: Arc<Layer>,
    /// The last block in `gathering`.
    gathered: Option<BlockId>,
}

impl Committer {
    pub fn open(state: State, generation: Generation) -> Result<Self> {
        let mut snapshot = state.snapshot(&generation)?;
        // The filter must see every key, so a generation that is resumed has none.
        snapshot.filter = (generation.cursor.is_none()).then(|| Arc::new(BloomFilter::new()));
        Ok(Self {
            snapshot,
            state,
            generation,
            writing: None,
            gathering: Arc::default(),
            gathered: None,
        })
    }

    /// Reads every block that was added. It must be dropped before the next block is added.
    pub fn stack(&self) -> Stack {
        let writing = self.writing.iter().map(|(writes, _)| writes);
        let unwritten = writing.chain(self.gathered.map(|_| &self.gathering));
        unwritten.fold(Stack::new(self.snapshot.clone()), |stack, writes| {
            stack.under(writes.clone())
        })
    }

    pub fn add(&mut self, block: BlockId, layer: Layer) {
        let gathering = Arc::get_mut(&mut self.gathering);
        gathering
            .expect("no stack outlives its block")
            .absorb(layer);
        self.gathered = Some(block);
    }

    /// Starts on a batch if one is full. After a failure here or in `finish`, every block above
    /// the generation's cursor is forgotten.
    pub fn write_ahead(&mut self) -> Result<()> {
        match self.gathering.size() < BATCH_BYTES {
            true => Ok(()),
            false => self.start_batch(),
        }
    }

    pub fn finish(&mut self) -> Result<()> {
        self.start_batch()?;
        self.await_batch()
    }

    fn start_batch(&mut self) -> Result<()> {
        let (writes, cursor) = (mem::take(&mut self.gathering), self.gathered.take());
        self.await_batch()?;
        if cursor.is_some() {
            let generation = Generation {
                cursor,
                ..self.generation.clone()
            };
            let (state, batch) = (self.state.clone(), writes.clone());
            let filter = self.snapshot.filter.clone();
            let write = move || {
                // A key that came and went within the batch needs no mark, which scans would step over.
                let may_be_stored = |key| {
                    filter
                        .as_ref()
                        .is_none_or(|it| it.may_hold(layer::hash(key)))
                };
                let writes = batch.sorted();
                state.commit(
                    &generation,
                    writes.filter(|&(key, value)| value.is_some() || may_be_stored(key)),
                )?;
                filter.inspect(|filter| filter.add(batch.hashes()));
                Ok(generation)
            };
            self.writing = Some((
                writes,
                thread::Builder::new().name("commit".into()).spawn(write)?,
            ));
        }
        Ok(())
    }

    fn await_batch(&mut self) -> Result<()> {
        if let Some((_, writer)) = self.writing.take() {
            let written = writer.join();
            let generation = written.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            let mut snapshot = self.state.snapshot(&generation)?;
            snapshot.filter = self.snapshot.filter.take();
            self.snapshot = snapshot;
            self.generation = generation;
        }
        Ok(())
    }
}
