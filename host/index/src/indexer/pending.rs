//! Applies the tracker's pending transactions on top of the confirmed view.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use anyhow::Result;
use bitcoin::{BlockHash, Txid};
use memo_health::Stage;
use memo_sandbox::{Applier, PluginFailure, Transaction};
use memo_store::{Chain, Draft};
use tracing::warn;

use crate::update::PendingTransaction;
use crate::view::{PendingLayer, ShownTransaction, View};
use crate::write_buffer::WriteBuffer;

/// What the tracker has reported, and the layer made of it.
#[derive(Default)]
pub struct Mempool {
    transactions: Vec<Arc<PendingTransaction>>,
    /// How many of `transactions` the layer has dealt with.
    applied: usize,
    /// A listing that waits for its tip to be indexed. Taking it sooner would
    /// hide the transactions that have just been mined.
    upcoming: Option<(BlockHash, Vec<Arc<PendingTransaction>>)>,
    listed_at: Option<BlockHash>,
    failed: HashSet<Txid>,
    layer: PendingLayer,
    newest: Option<Instant>,
}

impl Mempool {
    pub fn arrived(&mut self, transactions: Vec<Arc<PendingTransaction>>) {
        match &mut self.upcoming {
            Some((_, listed)) => listed.extend(transactions),
            None => self.transactions.extend(transactions),
        }
    }

    pub fn listed(&mut self, tip: BlockHash, transactions: Vec<Arc<PendingTransaction>>) {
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
        let has_new_plugin = !from.plugin.is_same(&to.plugin);
        if has_new_plugin {
            self.failed.clear();
        }
        let extent = |chain: &Chain| (chain.origin().start_height, chain.revision(), chain.tip());
        if has_new_plugin || extent(&from.chain) != extent(&to.chain) {
            self.drop_layer();
        }
    }

    fn drop_layer(&mut self) {
        self.layer = PendingLayer::default();
        self.applied = 0;
    }

    pub fn layer(&self) -> PendingLayer {
        let mut layer = self.layer.clone();
        layer.is_loaded = self.is_loaded() && self.applied == self.transactions.len();
        layer
    }

    /// Applies what is new on top of `confirmed`, and returns when the newest of it was noticed.
    /// After a failure, the next call goes on from there.
    pub fn apply_on(&mut self, confirmed: &View) -> Result<Option<Instant>> {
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
        if !new.is_empty() {
            Stage::Mempool.run(new.len(), || self.apply_or_set_aside(confirmed, &new))?;
        }
        // A rebuild applies old transactions again, and they are no news.
        let noticed = new
            .last()
            .map(|unmined| unmined.noticed)
            .filter(|&at| Some(at) > self.newest);
        self.newest = noticed.or(self.newest);
        Ok(noticed)
    }

    /// Halves a batch on which the plugin fails, down to the transactions that are to blame.
    fn apply_or_set_aside(
        &mut self,
        confirmed: &View,
        batch: &[Arc<PendingTransaction>],
    ) -> Result<()> {
        match (self.apply(confirmed, batch), batch) {
            (Ok(()), _) => {}
            (Err(error), _) if !error.is::<PluginFailure>() => return Err(error),
            (Err(error), [unmined]) => {
                let txid = unmined.transaction.txid();
                warn!("pending transaction {txid} is set aside: {error:#}");
                self.failed.insert(txid);
            }
            (Err(_), _) => {
                let (first, second) = batch.split_at(batch.len() / 2);
                self.apply_or_set_aside(confirmed, first)?;
                return self.apply_or_set_aside(confirmed, second);
            }
        }
        self.applied += batch.len();
        Ok(())
    }

    fn apply(&mut self, confirmed: &View, batch: &[Arc<PendingTransaction>]) -> Result<()> {
        let mut unmined = Vec::with_capacity(batch.len());
        let (mut earlier, mut find_mined) = (HashMap::new(), confirmed.chain.finder());
        for it in batch {
            let txid = it.transaction.txid();
            let pending = |parent| {
                earlier
                    .get(&parent)
                    .copied()
                    .or_else(|| self.layer.raw(parent))
            };
            if !self.failed.contains(&txid)
                && confirmed.keeps_after(&it.transaction.raw, pending)?
                && find_mined(txid)?.is_none()
            {
                earlier.insert(txid, &*it.transaction.raw);
                unmined.push(Arc::new(ShownTransaction {
                    txid,
                    transaction: Transaction::pending(
                        it.transaction.clone(),
                        confirmed.chain.next_height(),
                        it.seen,
                    ),
                    events: OnceLock::new(),
                }));
            }
        }
        let under = self.layer.on(confirmed.confirmed.clone());
        let transactions = unmined.iter().map(|shown| shown.transaction.clone());
        let writes = Applier::new(&confirmed.plugin, confirmed.chain.origin().into())
            .apply(WriteBuffer(Draft::in_memory(under)), transactions)?
            .0
            .into_layer();
        self.layer.append(&unmined, writes);
        Ok(())
    }
}
