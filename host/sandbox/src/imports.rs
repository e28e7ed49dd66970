//! All that a plugin can reach: reads of its own keys and of the archive.

use std::sync::Arc;

use bitcoin::Txid;
use bitcoin::hashes::Hash;
use memo_primitives::{KeyRange, Write};
use wasmtime::{Error, ResourceLimiter, Result, bail, ensure};

use crate::contract::state::{Range, Row, View};
use crate::contract::{Transaction, archive, features, state, types};
use crate::limits::{self, Budget, Exhausted};
use crate::state::{StateReader, StateWriter};

/// As many as RocksDB reads together. They are charged for before more are read.
const KEYS_AT_ONCE: usize = 32;

/// What one instance may reach.
#[derive(Default)]
pub enum Access {
    #[default]
    Nothing,
    Read(Arc<dyn StateReader>),
    /// For `apply`, which may not read the archive: that differs between hosts.
    Write(Box<dyn StateWriter>),
}

/// The host's side of one instance.
pub struct Imports {
    pub access: Access,
    pub budget: Budget,
    pub features: Arc<[String]>,
    /// The call has failed because the state could not be read.
    pub read_failed: bool,
}

impl Access {
    pub fn write(&mut self, writes: &[Write]) -> anyhow::Result<()> {
        match self {
            Self::Write(state) => state.write(writes),
            _ => anyhow::bail!("this call may not write"),
        }
    }
}

impl Imports {
    /// Charges for one call, and runs `read`.
    fn read<T>(
        &mut self,
        read: impl FnOnce(&dyn StateReader, &mut Budget) -> anyhow::Result<T>,
    ) -> Result<T> {
        self.budget.check_time()?;
        self.budget.charge(0).map_err(Error::from_anyhow)?;
        let state: &dyn StateReader = match &self.access {
            Access::Nothing => bail!("this call may not read anything"),
            Access::Read(state) => &**state,
            Access::Write(state) => &**state,
        };
        read(state, &mut self.budget).map_err(|error| {
            self.read_failed = !error.is::<Exhausted>();
            Error::from_anyhow(error)
        })
    }
}

impl ResourceLimiter for Imports {
    fn memory_growing(&mut self, _: usize, bytes: usize, _: Option<usize>) -> Result<bool> {
        ensure!(
            bytes <= limits::MEMORY_BYTES,
            "it wants over {} MiB of memory",
            limits::MEMORY_BYTES >> 20
        );
        if let Some(reservation) = &mut self.budget.reservation {
            reservation.grow_to(bytes)?;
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

impl features::Host for Imports {
    fn is_on(&mut self, name: String) -> Result<bool> {
        self.budget.charge(name.len()).map_err(Error::from_anyhow)?;
        Ok(self.features.contains(&name))
    }
}

impl state::Host for Imports {
    fn get(&mut self, view: View, key: Vec<u8>) -> Result<Option<Vec<u8>>> {
        self.read(|state, budget| {
            let value = state.get(view, &key)?;
            budget.charge(key.len() + value.as_ref().map_or(0, Vec::len))?;
            Ok(value)
        })
    }

    fn get_many(&mut self, view: View, keys: Vec<Vec<u8>>) -> Result<Vec<Option<Vec<u8>>>> {
        self.read(|state, budget| {
            let mut values = Vec::new();
            for keys in keys.chunks(KEYS_AT_ONCE) {
                for (key, value) in keys.iter().zip(state.get_many(view, keys)?) {
                    budget.charge(key.len() + value.as_ref().map_or(0, Vec::len))?;
                    values.push(value);
                }
            }
            Ok(values)
        })
    }

    fn scan(&mut self, view: View, range: Range) -> Result<Vec<Row>> {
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
        self.read(|state, budget| {
            let mut rows = Vec::new();
            state.scan(view, &keys, &mut |key, value| {
                budget.charge(key.len() + value.len())?;
                rows.push(Row {
                    key: key.to_vec(),
                    value: value.to_vec(),
                });
                Ok(())
            })?;
            Ok(rows)
        })
    }
}

impl archive::Host for Imports {
    fn find(&mut self, txid: Vec<u8>) -> Result<Option<Transaction>> {
        ensure!(
            !matches!(self.access, Access::Write(_)),
            "apply may not read the archive"
        );
        let txid = Txid::from_slice(&txid)?;
        self.read(|state, budget| {
            let found = state.find(txid)?;
            budget.charge(found.as_ref().map_or(0, |found| found.raw.len()))?;
            Ok(found)
        })
    }
}
