//! All that a plugin can reach: reads of its own keys and of the archive.

use std::sync::Arc;

use bitcoin::Txid;
use bitcoin::hashes::Hash;
use wasmtime::{Error, ResourceLimiter, Result, ensure, format_err};

use super::contract::state::{Range, Row, View};
use super::contract::{Transaction, archive, state, types};
use super::limits::{self, Budget};
use crate::store::{KeyRange, Layer, Stack};

/// As many as RocksDB reads together. They are charged for before more are read.
const KEYS_AT_ONCE: usize = 32;

/// What a call reads from.
pub trait Source: Send + Sync {
    fn stack(&self, view: View) -> &Stack;
    fn find(&self, txid: Txid) -> anyhow::Result<Option<Transaction>>;
}

/// The source for `apply`.
impl Source for Stack {
    fn stack(&self, _: View) -> &Stack {
        self
    }

    fn find(&self, _: Txid) -> anyhow::Result<Option<Transaction>> {
        anyhow::bail!("apply may not read the archive")
    }
}

/// The host's side of one instance.
pub struct Imports {
    source: Option<Arc<dyn Source>>,
    /// What the instance's earlier transactions wrote.
    pub written: Layer,
    pub budget: Budget,
}

impl Imports {
    pub fn new(source: Option<Arc<dyn Source>>, budget: Budget) -> Self {
        Self {
            source,
            written: Layer::default(),
            budget,
        }
    }

    /// Charges for one call.
    fn open(&mut self) -> Result<(&dyn Source, &Layer, &mut Budget)> {
        self.budget.check_time()?;
        self.budget.charge(0)?;
        let source = self.source.as_deref();
        let source = source.ok_or_else(|| format_err!("this call may not read anything"))?;
        Ok((source, &self.written, &mut self.budget))
    }
}

impl ResourceLimiter for Imports {
    fn memory_growing(&mut self, _: usize, bytes: usize, _: Option<usize>) -> Result<bool> {
        ensure!(
            bytes <= limits::MEMORY_BYTES,
            "it wants over {} MiB of memory",
            limits::MEMORY_BYTES >> 20
        );
        if let Some(share) = &mut self.budget.share {
            share.grow_to(bytes)?;
        }
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, elements: usize, _: Option<usize>) -> Result<bool> {
        ensure!(
            elements <= limits::TABLE_ELEMENTS,
            "it wants a table of over {} elements",
            limits::TABLE_ELEMENTS
        );
        Ok(true)
    }

    /// A trap, so that what `apply` writes never depends on the memory that the machine has.
    fn memory_grow_failed(&mut self, error: Error) -> Result<()> {
        Err(error.context("its memory cannot grow"))
    }

    fn table_grow_failed(&mut self, error: Error) -> Result<()> {
        Err(error.context("its table cannot grow"))
    }

    /// Without a pool, nothing else holds a plugin to one memory.
    fn memories(&self) -> usize {
        1
    }
}

impl types::Host for Imports {}

impl state::Host for Imports {
    fn get(&mut self, view: View, key: Vec<u8>) -> Result<Option<Vec<u8>>> {
        let (source, written, budget) = self.open()?;
        let value = (source.stack(view).get(written, &key)).map_err(Error::from_anyhow)?;
        budget.charge(key.len() + value.as_ref().map_or(0, Vec::len))?;
        Ok(value)
    }

    fn get_many(&mut self, view: View, keys: Vec<Vec<u8>>) -> Result<Vec<Option<Vec<u8>>>> {
        let (source, written, budget) = self.open()?;
        let mut values = Vec::new();
        for keys in keys.chunks(KEYS_AT_ONCE) {
            let found = source.stack(view).get_many(written, keys);
            for (key, value) in keys.iter().zip(found.map_err(Error::from_anyhow)?) {
                budget.charge(key.len() + value.as_ref().map_or(0, Vec::len))?;
                values.push(value);
            }
        }
        Ok(values)
    }

    fn scan(&mut self, view: View, range: Range) -> Result<Vec<Row>> {
        let (source, written, budget) = self.open()?;
        ensure!(
            (1..=limits::SCAN_ROWS).contains(&range.limit),
            "a scan's limit must be 1 to {}",
            limits::SCAN_ROWS
        );
        let keys = KeyRange {
            start: &range.start,
            end: range.end.as_deref(),
            reverse: range.reverse,
            limit: range.limit,
        };
        let mut rows = Vec::new();
        let scan = source.stack(view).scan(written, &keys, |key, value| {
            budget.charge(key.len() + value.len())?;
            rows.push(Row {
                key: key.to_vec(),
                value: value.to_vec(),
            });
            Ok(())
        });
        scan.map_err(Error::from_anyhow)?;
        Ok(rows)
    }
}

impl archive::Host for Imports {
    fn find(&mut self, txid: Vec<u8>) -> Result<Option<Transaction>> {
        let (source, _, budget) = self.open()?;
        let found = source.find(Txid::from_slice(&txid)?);
        let found = found.map_err(Error::from_anyhow)?;
        budget.charge(found.as_ref().map_or(0, |found| found.raw.len()))?;
        Ok(found)
    }
}
