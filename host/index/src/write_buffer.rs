//! Lets a plugin's handlers read and write a draft.

use anyhow::Result;
use memo_primitives::KeyRange;
use memo_sandbox::{EachRow, StateReader, StateView, StateWriter};
use memo_store::{Draft, Write};

pub struct WriteBuffer(pub Draft);

impl StateReader for WriteBuffer {
    fn get(&self, _: StateView, key: &[u8]) -> Result<Option<Vec<u8>>> {
        let (under, top) = self.0.layers();
        under.get(top, key)
    }

    fn get_many(&self, _: StateView, keys: &[Vec<u8>]) -> Result<Vec<Option<Vec<u8>>>> {
        let (under, top) = self.0.layers();
        under.get_many(top, keys)
    }

    fn scan(&self, _: StateView, range: &KeyRange, each: EachRow) -> Result<()> {
        let (under, top) = self.0.layers();
        under.scan(top, range, each)
    }
}

impl StateWriter for WriteBuffer {
    fn write(&mut self, writes: &[Write]) -> Result<()> {
        self.0.write(writes)
    }
}
