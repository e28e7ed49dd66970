//! All that a plugin can reach: reads of its own keys and of the archive.

use std::ops::ControlFlow;
use std::sync::Arc;

use bitcoin::Txid;
use bitcoin::hashes::Hash;
use wasmtime::{Error, Result, StoreLimits, StoreLimitsBuilder, ensure, format_err};

use super::contract::state::{Range, Row, View};
use super::contract::{Transaction, archive, state, types};
use super::limits::{self, Budget};
use crate::store::{KeyRange, Layer, Stack};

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
    pub limits: StoreLimits,
}

impl Imports {
    pub fn new(source: Option<Arc<dyn Source>>, budget: Budget) -> Self {
        let limits = StoreLimitsBuilder::new()
            .memory_size(limits::MEMORY_BYTES)
            .table_elements(limits::TABLE_ELEMENTS)
            .trap_on_grow_failure(true)
            .build();
        Self {
            source,
            written: Layer::new(),
            budget,
            limits,
        }
    }

    fn source(&mut self) -> Result<Arc<dyn Source>> {
        self.budget.check_time()?;
        self.budget.charge(0)?;
        (self.source.clone()).ok_or_else(|| format_err!("this call may not read anything"))
    }
}

impl types::Host for Imports {}

impl state::Host for Imports {
    fn get(&mut self, view: View, keys: Vec<Vec<u8>>) -> Result<Vec<Option<Vec<u8>>>> {
        let source = self.source()?;
        let stack = source.stack(view);
        let values = keys.iter().map(|key| {
            let value = stack.get(&self.written, key).map_err(Error::from_anyhow)?;
            (self.budget).charge(key.len() + value.as_ref().map_or(0, Vec::len))?;
            Ok(value)
        });
        values.collect()
    }

    fn scan(&mut self, view: View, range: Range) -> Result<Vec<Row>> {
        let source = self.source()?;
        ensure!(
            (1..=limits::SCAN_ROWS).contains(&range.limit),
            "a scan's limit must be 1 to {}",
            limits::SCAN_ROWS
        );
        let keys = KeyRange {
            start: &range.start,
            end: range.end.as_deref(),
            reverse: range.reverse,
        };
        let mut rows = Vec::new();
        let scan = source.stack(view).scan(&self.written, &keys, |key, value| {
            self.budget.charge(key.len() + value.len())?;
            rows.push(Row {
                key: key.to_vec(),
                value: value.to_vec(),
            });
            Ok(match rows.len() < range.limit as usize {
                true => ControlFlow::Continue(()),
                false => ControlFlow::Break(()),
            })
        });
        scan.map_err(Error::from_anyhow)?;
        Ok(rows)
    }
}

impl archive::Host for Imports {
    fn find(&mut self, txid: Vec<u8>) -> Result<Option<Transaction>> {
        let found = self.source()?.find(Txid::from_slice(&txid)?);
        let found = found.map_err(Error::from_anyhow)?;
        (self.budget).charge(found.as_ref().map_or(0, |found| found.raw.len()))?;
        Ok(found)
    }
}
