//! The writes of one block, or of some pending transactions, while the plugin makes them.

use anyhow::Result;
use memo_primitives::KeyRange;
use memo_sandbox::{EachRow, StateReader, StateView, StateWriter};
use memo_store::{Layer, Stack};

/// Room for the writes of most blocks.
const USUAL_KEYS: usize = 100;
const USUAL_BYTES: usize = 8 << 10;

pub struct WriteBuffer {
    under: Stack,
    writes: Layer,
}

impl WriteBuffer {
    pub fn on(under: Stack) -> Self {
        Self {
            under,
            writes: Layer::default(),
        }
    }

    pub fn into_writes(self) -> Layer {
        self.writes
    }
}

impl StateReader for WriteBuffer {
    fn get(&self, _: StateView, key: &[u8]) -> Result<Option<Vec<u8>>> {
        self.under.get(&self.writes, key)
    }

    fn get_many(&self, _: StateView, keys: &[Vec<u8>]) -> Result<Vec<Option<Vec<u8>>>> {
        self.under.get_many(&self.writes, keys)
    }

    fn scan(&self, _: StateView, range: &KeyRange, each: EachRow) -> Result<()> {
        self.under.scan(&self.writes, range, each)
    }
}

impl StateWriter for WriteBuffer {
    fn write(&mut self, key: &[u8], value: Option<&[u8]>) {
        // Not sooner, since many blocks write nothing.
        if self.writes.size() == 0 {
            self.writes = Layer::with_capacity(USUAL_KEYS, USUAL_BYTES);
        }
        self.writes.insert(key, value);
    }
}
