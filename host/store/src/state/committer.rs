//! Moves final blocks into a generation. One batch gathers while the one before is written.

use std::mem;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::Result;
use itertools::Itertools;
use memo_health::Stage;
use memo_primitives::BlockId;

use super::key_filter::KeyFilter;
use super::snapshot::{HandlerCache, StateSnapshot};
use super::{BlockWrites, Generation, Layer, Stack, State};

/// A larger batch rewrites fewer keys and leaves fewer runs, but two are held in memory.
pub const BATCH_BYTES: usize = 20 << 20;
/// A smaller batch goes through the memtable, since each table is one more sorted run.
const INGESTED_BYTES: usize = 4 << 20;

pub struct Committer {
    state: State,
    /// As of the last batch that is known to be written.
    pub generation: Generation,
    snapshot: StateSnapshot,
    cache: Arc<HandlerCache>,
    writing: Option<(Arc<BlockWrites>, JoinHandle<Result<Generation>>)>,
    gathering: Arc<Layer>,
    /// The last block in `gathering`.
    gathered: Option<BlockId>,
}

impl Committer {
    pub fn open(state: State, generation: Generation) -> Result<Self> {
        Ok(Self {
            snapshot: state.snapshot(&generation)?,
            cache: Arc::default(),
            state,
            generation,
            writing: None,
            gathering: Arc::default(),
            gathered: None,
        })
    }

    /// Reads every block that was added. While some are unwritten, it must be dropped before the
    /// next is added.
    pub fn stack(&self) -> Stack {
        self.stack_on(self.snapshot.clone())
    }

    /// As [`Self::stack`], and quicker, but it must always be dropped before the next block is added.
    pub fn stack_for_handlers(&self) -> Stack {
        let mut snapshot = self.snapshot.clone();
        snapshot.cache = Some(self.cache.clone());
        self.stack_on(snapshot)
    }

    /// Frees the memory that speeds up many blocks in a row.
    pub fn drop_cache(&mut self) {
        self.cache = Arc::default();
        if self.gathered.is_none() {
            self.gathering = Arc::default();
        }
    }

    /// `writes` are of the blocks up to `block`. After a failure here or in `finish`, every block
    /// above the generation's cursor is forgotten.
    pub fn add(&mut self, block: BlockId, writes: Arc<BlockWrites>) -> Result<()> {
        let BlockWrites::Memory(layer) = &*writes else {
            self.write_gathered()?;
            self.await_batch()?;
            return self.start_batch(block, writes);
        };
        let gathering = Arc::get_mut(&mut self.gathering).expect("no stack outlives its block");
        gathering.add(layer);
        self.gathered = Some(block);
        match gathering.size() < BATCH_BYTES {
            true => Ok(()),
            false => self.write_gathered(),
        }
    }

    pub fn finish(&mut self) -> Result<()> {
        self.write_gathered()?;
        self.await_batch()
    }

    fn stack_on(&self, snapshot: StateSnapshot) -> Stack {
        let mut stack = Stack::new(snapshot);
        if let Some((writes, _)) = &self.writing {
            stack = stack.under(writes.clone());
        }
        match self.gathered {
            Some(_) => stack.under(self.gathering.clone()),
            None => stack,
        }
    }

    fn write_gathered(&mut self) -> Result<()> {
        let Some(cursor) = self.gathered.take() else {
            return Ok(());
        };
        let batch = Arc::unwrap_or_clone(mem::take(&mut self.gathering));
        self.await_batch()?;
        self.start_batch(cursor, Arc::new(BlockWrites::Memory(batch)))
    }

    fn start_batch(&mut self, cursor: BlockId, batch: Arc<BlockWrites>) -> Result<()> {
        let generation = Generation {
            cursor: Some(cursor),
            ..self.generation.clone()
        };
        let (state, cache, writes) = (self.state.clone(), self.cache.clone(), batch.clone());
        let first = (self.generation.cursor).map_or(generation.start_height, |it| it.height + 1);
        let write = move || {
            let blocks = (cursor.height + 1).saturating_sub(first) as usize;
            Stage::Commit.run(blocks, || write(&state, &generation, &writes, &cache.keys))?;
            Ok(generation)
        };
        let writer = thread::Builder::new().name("commit".into()).spawn(write)?;
        self.writing = Some((batch, writer));
        Ok(())
    }

    /// Nothing may be gathering.
    fn await_batch(&mut self) -> Result<()> {
        let Some((batch, writer)) = self.writing.take() else {
            return Ok(());
        };
        let written = Stage::Commit.wait(|| writer.join());
        let generation = written.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        (self.snapshot, self.generation) = (self.state.snapshot(&generation)?, generation);
        let cache = mem::take(&mut self.cache);
        // After a failure it stays away, since one that has missed a part would be wrong.
        batch.each_part(|part| {
            cache.rows.update(part);
            cache.keys.add(part, &self.snapshot)
        })?;
        self.cache = cache;
        // New memory would cost a page fault for each page.
        if let Some(BlockWrites::Memory(mut written)) = Arc::into_inner(batch) {
            written.clear();
            self.gathering = Arc::new(written);
        }
        Ok(())
    }
}

fn write(
    state: &State,
    generation: &Generation,
    batch: &BlockWrites,
    stored: &KeyFilter,
) -> Result<()> {
    // A key that came and went within the batch needs no mark, which scans would step over.
    let is_needed = |key: &[u8], is_deleted: bool| {
        if is_deleted {
            stored.note_miss(key);
        }
        !is_deleted || stored.may_hold(key)
    };
    match batch {
        BlockWrites::Memory(layer) if layer.size() < INGESTED_BYTES => {
            let writes = layer.sorted();
            state.commit(
                generation,
                writes.filter(|it| is_needed(it.0, it.1.is_none())),
            )
        }
        _ => {
            let writes = batch.sorted();
            state.ingest(
                generation,
                writes.filter_ok(|it| is_needed(&it.0, it.1.is_none())),
            )
        }
    }
}

#[cfg(test)]
mod tests;
