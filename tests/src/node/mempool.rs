//! Unconfirmed transactions and who spends what among them.

use std::collections::{BTreeMap, HashMap};

use bitcoin::{OutPoint, Txid};

use crate::Tx;

pub struct Entry {
    pub tx: Tx,
    pub time: u64,
    arrival: u64,
}

#[derive(Default)]
pub struct Mempool {
    entries: HashMap<Txid, Entry>,
    spenders: BTreeMap<OutPoint, Txid>,
    arrivals: u64,
}

impl Mempool {
    pub fn insert(&mut self, tx: &Tx, time: u64) {
        self.arrivals += 1;
        self.spenders
            .extend(tx.spends().map(|outpoint| (outpoint, tx.txid())));
        self.entries.insert(
            tx.txid(),
            Entry {
                tx: tx.clone(),
                time,
                arrival: self.arrivals,
            },
        );
    }

    /// Takes out a mined transaction, or else whatever conflicts with it.
    pub fn confirm(&mut self, tx: &Tx) {
        if self.entries.is_empty() || self.remove(&tx.txid()) {
            return;
        }
        for outpoint in tx.spends() {
            if let Some(rival) = self.spender(&outpoint) {
                self.remove_with_descendants(rival);
            }
        }
    }

    pub fn remove_with_descendants(&mut self, txid: Txid) {
        let mut doomed = vec![txid];
        while let Some(txid) = doomed.pop() {
            if self.remove(&txid) {
                doomed.extend(self.children(txid));
            }
        }
    }

    pub fn get(&self, txid: &Txid) -> Option<&Entry> {
        self.entries.get(txid)
    }

    pub fn spender(&self, outpoint: &OutPoint) -> Option<Txid> {
        self.spenders.get(outpoint).copied()
    }

    pub fn children(&self, txid: Txid) -> impl Iterator<Item = Txid> {
        let outputs = OutPoint::new(txid, 0)..=OutPoint::new(txid, u32::MAX);
        self.spenders.range(outputs).map(|(_, child)| *child)
    }

    pub fn in_arrival_order(&self) -> Vec<&Entry> {
        let mut entries: Vec<_> = self.entries.values().collect();
        entries.sort_unstable_by_key(|entry| entry.arrival);
        entries
    }

    fn remove(&mut self, txid: &Txid) -> bool {
        let Some(entry) = self.entries.remove(txid) else {
            return false;
        };
        for outpoint in entry.tx.spends() {
            self.spenders.remove(&outpoint);
        }
        true
    }
}
