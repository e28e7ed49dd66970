use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::Cell;

use memo_decoder::Txid;

use super::Store;
use crate::contract::{Range, Row, Transaction, View, Write};

type State = BTreeMap<Vec<u8>, Vec<u8>>;

/// Stands in for the host, so that handlers and routes can be tested natively.
#[derive(Clone, Default)]
pub struct MemoryStore {
    confirmed: State,
    with_pending: State,
    archive: BTreeMap<Txid, Transaction>,
    reads: Cell<usize>,
    features: Vec<String>,
}

impl MemoryStore {
    /// Turns a feature on. It must come before the first transaction.
    pub fn enable(&mut self, feature: &str) {
        self.features.push(feature.into());
    }

    /// Takes in what `apply` returned. Mined transactions come before pending ones.
    pub fn commit(&mut self, transaction: &Transaction, writes: &[Write]) {
        let confirmed = (!transaction.pending).then_some(&mut self.confirmed);
        for state in confirmed.into_iter().chain([&mut self.with_pending]) {
            for Write { key, value } in writes {
                match value {
                    Some(value) => state.insert(key.clone(), value.clone()),
                    None => state.remove(key),
                };
            }
        }
        self.archive.insert(transaction.id(), transaction.clone());
    }

    pub fn state(&self, view: View) -> &State {
        match view {
            View::Confirmed => &self.confirmed,
            View::WithPending => &self.with_pending,
        }
    }

    /// How many keys, scans, rows and transactions were read since the last call.
    pub fn take_reads(&self) -> usize {
        self.reads.take()
    }

    fn count(&self, reads: usize) {
        self.reads.update(|total| total + reads);
    }
}

impl Store for MemoryStore {
    fn get(&self, view: View, key: &[u8]) -> Option<Vec<u8>> {
        self.count(1);
        self.state(view).get(key).cloned()
    }

    fn scan(&self, view: View, range: &Range) -> Vec<Row> {
        let (state, start) = (self.state(view), &range.start);
        let rows = match &range.end {
            Some(end) => state.range::<Vec<u8>, _>(start..end.max(start)),
            None => state.range::<Vec<u8>, _>(start..),
        };
        let rows = rows.map(|(key, value)| Row {
            key: key.clone(),
            value: value.clone(),
        });
        let rows: Vec<_> = match range.reverse {
            true => rows.rev().take(range.limit as usize).collect(),
            false => rows.take(range.limit as usize).collect(),
        };
        self.count(1 + rows.len());
        rows
    }

    fn find(&self, txid: Txid) -> Option<Transaction> {
        self.count(1);
        self.archive.get(&txid).cloned()
    }

    fn has_feature(&self, name: &str) -> bool {
        self.features.iter().any(|it| it == name)
    }
}
