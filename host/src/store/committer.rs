//! Moves final blocks into a generation. One batch gathers while the one before is written.

use std::mem;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::Result;

use super::key_filter::KeyFilter;
use super::{BlockId, Database, Generation, Layer, Stack, StateSnapshot};

/// A larger batch rewrites fewer keys, and the last one of a step keeps the next waiting longer.
pub const BATCH_BYTES: usize = 6 << 20;

pub struct Committer {
    database: Arc<Database>,
    /// As of the last batch that is known to be written.
    pub generation: Generation,
    state: StateSnapshot,
    writing: Option<(Arc<Layer>, JoinHandle<Result<Generation>>)>,
    gathering: Arc<Layer>,
    /// The last block in `gathering`.
    gathered: Option<BlockId>,
}

impl Committer {
    pub fn open(database: Arc<Database>, generation: Generation) -> Result<Self> {
        let mut state = database.state(&generation)?;
        // It must see every key, so a generation that is resumed goes without.
        state.filter = (generation.cursor.is_none()).then(|| Arc::new(KeyFilter::new()));
        Ok(Self {
            state,
            database,
            generation,
            writing: None,
            gathering: Arc::default(),
            gathered: None,
        })
    }

    /// With every block that was added. It must be dropped before the next is.
    pub fn stack(&self) -> Stack {
        let writing = self.writing.iter().map(|(writes, _)| writes);
        let unwritten = writing.chain(self.gathered.map(|_| &self.gathering));
        unwritten.fold(Stack::new(self.state.clone()), |stack, writes| {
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
            let (database, batch) = (self.database.clone(), writes.clone());
            let filter = self.state.filter.clone();
            let write = move || {
                filter.inspect(|filter| filter.add(&batch));
                (database.commit(&generation, batch.sorted())).map(|()| generation)
            };
            self.writing = Some((writes, thread::spawn(write)));
        }
        Ok(())
    }

    fn await_batch(&mut self) -> Result<()> {
        if let Some((_, writer)) = self.writing.take() {
            let written = writer.join();
            let generation = written.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            let mut state = self.database.state(&generation)?;
            state.filter = self.state.filter.take();
            self.state = state;
            self.generation = generation;
        }
        Ok(())
    }
}
