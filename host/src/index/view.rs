//! What a request reads: one plugin, one tip, and nothing that can change.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use bitcoin::Txid;
use bitcoin::hashes::Hash;

use super::PendingLayer;
use crate::sandbox::{Block, Context, Plugin, Source, StateView, Transaction};
use crate::store::{Chain, Stack};

#[derive(Clone)]
pub struct View {
    pub plugin: Arc<Plugin>,
    /// Ends at the last block that was applied.
    pub chain: Chain,
    pub final_height: Option<u32>,
    tip: Option<Block>,
    pub confirmed: Stack,
    pub pending: PendingLayer,
    with_pending: Stack,
}

impl View {
    pub fn new(
        plugin: Arc<Plugin>,
        chain: Chain,
        final_height: Option<u32>,
        confirmed: Stack,
    ) -> Result<Self> {
        let tip = match chain.tip() {
            Some(tip) => Some(Block {
                height: tip.height,
                hash: tip.hash.to_byte_array().to_vec(),
                time: chain.header(tip)?.time,
            }),
            None => None,
        };
        Ok(Self {
            plugin,
            chain,
            final_height,
            tip,
            with_pending: confirmed.clone(),
            confirmed,
            pending: PendingLayer::default(),
        })
    }

    pub fn with_pending(&self, pending: PendingLayer) -> Self {
        Self {
            with_pending: self
                .confirmed
                .clone()
                .under(Arc::new(pending.writes.clone())),
            pending,
            ..self.clone()
        }
    }

    pub fn tip_age(&self) -> Option<Duration> {
        let time = UNIX_EPOCH + Duration::from_secs(self.tip.as_ref()?.time.into());
        Some(time.elapsed().unwrap_or_default())
    }

    pub fn context(&self, node_height: Option<u32>, settings: &[(String, String)]) -> Context {
        Context {
            network: self.chain.origin().into(),
            start_height: self.chain.origin().start_height,
            tip: self.tip.clone(),
            final_height: self.final_height,
            node_height,
            settings: settings.to_vec(),
        }
    }
}

impl Source for View {
    fn stack(&self, view: StateView) -> &Stack {
        match view {
            StateView::Confirmed => &self.confirmed,
            StateView::WithPending => &self.with_pending,
        }
    }

    fn find(&self, txid: Txid) -> Result<Option<Transaction>> {
        let Some((block, transaction)) = self.chain.find(txid)? else {
            return Ok(self
                .pending
                .get(txid)
                .map(|shown| shown.transaction.clone()));
        };
        // Another replica's archive may not have been scanned for it.
        if !self.plugin.prefixes.match_transaction(&transaction.raw) {
            return Ok(None);
        }
        let header = self.chain.header(block)?;
        Ok(Some(Transaction::mined(transaction, block.height, &header)))
    }
}
