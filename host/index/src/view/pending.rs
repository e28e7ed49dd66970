//! The mempool as one more layer on the confirmed state. It never touches disk.

use std::sync::{Arc, OnceLock};

use bitcoin::Txid;
use memo_sandbox::{Event, Transaction};
use memo_store::{Layer, SharedLayer, Stack, Write};

/// Cloning it is cheap, and a clone shares all that is not changed afterwards.
#[derive(Clone, Default)]
pub struct PendingLayer {
    pub build: PendingBuild,
    /// False while it lacks transactions because the mempool, or the state, cannot be read yet.
    pub is_loaded: bool,
    /// The writes of the first batch, which after a block is the whole mempool. They are taken as
    /// they come, since copying them into `later` would hold up the block.
    first: Arc<Layer>,
    later: SharedLayer,
    pub shown: imbl::Vector<Arc<ShownTransaction>>,
    by_txid: imbl::HashMap<Txid, Arc<ShownTransaction>>,
}

/// Replaced when the layer is rebuilt. Two layers that share it differ only by what was appended.
#[derive(Clone, Default)]
pub struct PendingBuild(Arc<()>);

impl PartialEq for PendingBuild {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

pub struct ShownTransaction {
    pub txid: Txid,
    pub transaction: Transaction,
    /// Kept, because every new subscriber is sent them. `None` if the plugin failed.
    pub events: OnceLock<Option<Arc<[Event]>>>,
}

impl PendingLayer {
    pub fn get(&self, txid: Txid) -> Option<&Arc<ShownTransaction>> {
        self.by_txid.get(&txid)
    }

    pub fn raw(&self, txid: Txid) -> Option<&[u8]> {
        Some(&self.get(txid)?.transaction.raw)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.build == other.build
            && (self.shown.len(), self.is_loaded) == (other.shown.len(), other.is_loaded)
    }

    /// What this has and `other` lacks, in order.
    pub fn without(&self, other: &Self) -> imbl::Vector<Arc<ShownTransaction>> {
        if self.build == other.build {
            return self.shown.skip(other.shown.len().min(self.shown.len()));
        }
        self.shown
            .iter()
            .filter(|shown| other.get(shown.txid).is_none())
            .cloned()
            .collect()
    }

    /// Does now what the first scan would wait for.
    pub fn prepare_for_scans(&self) {
        self.first.prepare_for_scans();
    }

    pub fn on(&self, confirmed: Stack) -> Stack {
        (confirmed.under(self.first.clone())).under(Arc::new(self.later.clone()))
    }

    pub fn append(&mut self, batch: &[Arc<ShownTransaction>], writes: Layer) {
        if self.shown.is_empty() {
            self.first = Arc::new(writes);
        } else {
            let owned = |(key, value): Write| (Vec::from(key), value.map(Vec::from));
            self.later.extend(writes.writes().map(owned));
        }
        self.shown.extend(batch.iter().cloned());
        self.by_txid
            .extend(batch.iter().map(|shown| (shown.txid, shown.clone())));
    }
}
