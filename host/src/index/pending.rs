//! The mempool as one more layer on the confirmed view. It never touches disk.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use anyhow::Result;
use bitcoin::{BlockHash, Txid};
use tracing::warn;

use super::View;
use crate::mempool::Unmined;
use crate::sandbox::{Event, Transaction};
use crate::store::{Layer, SharedLayer, Write};

/// Cloning it is cheap, and a clone shares all that is not changed afterwards.
#[derive(Clone, Default)]
pub struct PendingLayer {
    /// Two layers with one lineage differ only by what was appended.
    lineage: Arc<()>,
    /// False while it is empty only because the mempool has not been read.
    pub is_loaded: bool,
    pub writes: SharedLayer,
    pub shown: imbl::Vector<Arc<Shown>>,
    by_txid: imbl::HashMap<Txid, Arc<Shown>>,
}

pub struct Shown {
    pub txid: Txid,
    pub transaction: Transaction,
    /// Kept, because every new subscriber is sent them. `None` if the plugin failed.
    pub events: OnceLock<Option<Arc<[Event]>>>,
}

/// What the tracker has reported, and the layer made of it.
#[derive(Default)]
pub struct Mempool {
    transactions: Vec<Arc<Unmined>>,
    /// How many of `transactions` the layer has dealt with.
    applied: usize,
    /// A listing that waits for its tip to be indexed. Taking it sooner would
    /// hide the transactions that have just been mined.
    upcoming: Option<(BlockHash, Vec<Arc<Unmined>>)>,
    listed_at: Option<BlockHash>,
    failed: HashSet<Txid>,
    layer: PendingLayer,
    newest: Option<Instant>,
}

impl PendingLayer {
    pub fn get(&self, txid: Txid) -> Option<&Arc<Shown>> {
        self.by_txid.get(&txid)
    }

    /// What this has and `other` lacks, in order.
    pub fn without(&self, other: &Self) -> Vec<Arc<Shown>> {
        if Arc::ptr_eq(&self.lineage, &other.lineage) {
            return (other.shown.len()..self.shown.len())
                .map(|at| self.shown[at].clone())
                .collect();
        }
        self.shown
            .iter()
            .filter(|shown| other.get(shown.txid).is_none())
            .cloned()
            .collect()
    }

    fn append(&mut self, batch: &[Arc<Shown>], writes: &Layer) {
        let owned = |(key, value): Write| (Vec::from(key), value.map(Vec::from));
        self.writes.extend(writes.writes().map(owned));
        self.shown.extend(batch.iter().cloned());
        self.by_txid
            .extend(batch.iter().map(|shown| (shown.txid, shown.clone())));
    }
}

impl Mempool {
    pub fn arrived(&mut self, transactions: Vec<Arc<Unmined>>) {
        match &mut self.upcoming {
            Some((_, listed)) => listed.extend(transactions),
            None => self.transactions.extend(transactions),
        }
    }

    pub fn listed(&mut self, tip: BlockHash, transactions: Vec<Arc<Unmined>>) {
        self.upcoming = Some((tip, transactions));
    }

    pub fn is_listed_at(&self, tip: BlockHash) -> bool {
        self.upcoming
            .as_ref()
            .map(|&(tip, _)| tip)
            .or(self.listed_at)
            == Some(tip)
    }

    pub fn is_loaded(&self) -> bool {
        self.listed_at.is_some()
    }

    /// For a host that is catching up. A listing that waits for its tip is kept.
    pub fn unload(&mut self) {
        *self = Self {
            upcoming: self.upcoming.take(),
            ..Self::default()
        };
    }

    pub fn failed(&self) -> usize {
        self.failed.len()
    }

    /// For when the confirmed view is replaced.
    pub fn rebase(&mut self, from: &View, to: &View) {
        let has_new_plugin = from.plugin.sha256 != to.plugin.sha256;
        if has_new_plugin {
            self.failed.clear();
        }
        let extent = |view: &View| (view.chain.origin().start_height, view.chain.tip());
        if has_new_plugin || extent(from) != extent(to) {
            self.drop_layer();
        }
    }

    fn drop_layer(&mut self) {
        self.layer = PendingLayer::default();
        self.applied = 0;
    }

    /// The layer on `confirmed`, and when the newest transaction that it gains was noticed.
    pub fn layer_on(&mut self, confirmed: &View) -> (PendingLayer, Option<Instant>) {
        let tip = confirmed.chain.tip().map(|tip| tip.hash);
        if let Some((tip, listed)) = self
            .upcoming
            .take_if(|(listed_at, _)| Some(*listed_at) == tip)
        {
            let same = |(a, b): (&Arc<_>, &Arc<_>)| Arc::ptr_eq(a, b);
            let applied = &self.transactions[..self.applied];
            if applied.len() > listed.len() || !applied.iter().zip(&listed).all(same) {
                self.drop_layer();
            }
            if !self.failed.is_empty() {
                self.failed =
                    &self.failed & &listed.iter().map(|it| it.transaction.txid()).collect();
            }
            (self.transactions, self.listed_at) = (listed, Some(tip));
        }

        let new = self.transactions[self.applied..].to_vec();
        self.applied = self.transactions.len();
        let height = confirmed.chain.next_height();
        let batch: Vec<_> = (new.iter())
            .filter(|unmined| !self.failed.contains(&unmined.transaction.txid()))
            .map(|unmined| {
                Arc::new(Shown {
                    txid: unmined.transaction.txid(),
                    transaction: Transaction::pending(unmined, height),
                    events: OnceLock::new(),
                })
            })
            .collect();
        self.apply_or_set_aside(confirmed, &batch);
        // A rebuild applies old transactions again, and they are no news.
        let noticed = new
            .last()
            .map(|unmined| unmined.noticed)
            .filter(|&at| Some(at) > self.newest);
        self.newest = noticed.or(self.newest);
        self.layer.is_loaded = self.is_loaded();
        (self.layer.clone(), noticed)
    }

    /// Halves a batch that fails, down to the transactions that are to blame.
    fn apply_or_set_aside(&mut self, confirmed: &View, batch: &[Arc<Shown>]) {
        match (self.apply(confirmed, batch), batch) {
            (Ok(()), _) | (_, []) => {}
            (Err(error), [shown]) => {
                warn!("pending transaction {} is set aside: {error:#}", shown.txid);
                self.failed.insert(shown.txid);
            }
            (Err(_), _) => {
                let (first, second) = batch.split_at(batch.len() / 2);
                self.apply_or_set_aside(confirmed, first);
                self.apply_or_set_aside(confirmed, second);
            }
        }
    }

    fn apply(&mut self, confirmed: &View, batch: &[Arc<Shown>]) -> Result<()> {
        let mut unmined = Vec::with_capacity(batch.len());
        for shown in batch {
            if confirmed.chain.find(shown.txid)?.is_none() {
                unmined.push(shown.clone());
            }
        }
        let under = confirmed
            .confirmed
            .clone()
            .under(Arc::new(self.layer.writes.clone()));
        let transactions = unmined.iter().map(|shown| shown.transaction.clone());
        let writes =
            confirmed
                .plugin
                .apply(confirmed.chain.origin().into(), under, transactions)?;
        self.layer.append(&unmined, &writes);
        Ok(())
    }
}
