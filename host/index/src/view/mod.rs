//! What a request reads: one plugin, one tip, and nothing that can change.

mod pending;

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use bitcoin::hashes::Hash;
use bitcoin::{OutPoint, Txid};
use memo_primitives::{BlockId, KeyRange, outpoints};
use memo_sandbox::{Block, Context, EachRow, Network, Plugin, StateReader, StateView, Transaction};
use memo_store::{Chain, Layer, Stack};
use tokio::sync::watch;

pub use self::pending::{PendingBuild, PendingLayer, ShownTransaction};
use crate::block_list::BlockList;

#[derive(Clone)]
pub struct View {
    pub(crate) plugin: Arc<Plugin>,
    /// Ends at the last block that was applied.
    pub(crate) chain: Chain,
    pub(crate) final_height: Option<u32>,
    tip: Option<Block>,
    pub(crate) confirmed: Stack,
    pub(crate) pending: PendingLayer,
    with_pending: Stack,
    pub(crate) block_list: Arc<BlockList>,
    /// The list's when this view was published.
    pub(crate) block_list_version: u64,
    /// It rises with each view that is published.
    pub(crate) serial: u64,
}

/// The view that was published last. Only the indexer replaces it.
#[derive(Clone, Default)]
pub struct LatestView(watch::Sender<Option<Arc<View>>>);

impl LatestView {
    /// `None` until a new folder has learnt its network from the source.
    pub fn get(&self) -> Option<Arc<View>> {
        self.0.borrow().clone()
    }

    pub fn set(&self, view: Arc<View>) {
        // This drops the previous view outside the lock, which matters since that takes a while.
        self.0.send_replace(Some(view));
    }

    /// Waits for a view that satisfies `wanted`, which must be quick.
    pub async fn wait_for(&self, mut wanted: impl FnMut(&View) -> bool) {
        let mut views = self.0.subscribe();
        loop {
            let view = views.borrow_and_update().clone();
            if view.is_some_and(|it| wanted(&it)) {
                return;
            }
            // It cannot fail while `self` holds the sender.
            let _ = views.changed().await;
        }
    }
}

impl View {
    pub fn tip(&self) -> Option<BlockId> {
        self.chain.tip()
    }

    pub fn final_height(&self) -> Option<u32> {
        self.final_height
    }

    pub fn is_pending(&self, txid: Txid) -> bool {
        self.pending.get(txid).is_some()
    }

    /// The plugin's part of the GraphQL schema, if it has one.
    pub fn schema(&self) -> Option<&Arc<str>> {
        self.plugin.schema.as_ref()
    }

    pub fn network(&self) -> memo_decoder::Network {
        match Network::from(self.chain.origin()) {
            Network::Mainnet => memo_decoder::Network::Mainnet,
            Network::Testnet => memo_decoder::Network::Testnet,
            Network::Regtest => memo_decoder::Network::Regtest,
        }
    }

    pub fn heights_after(&self, former: Option<BlockId>) -> Result<Range<u32>> {
        self.chain.heights_after(former)
    }

    /// False while it lacks pending transactions that could not be read yet.
    pub fn has_mempool(&self) -> bool {
        self.pending.is_loaded
    }

    pub(crate) fn new(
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
            block_list: Arc::default(),
            block_list_version: 0,
            serial: 0,
        })
    }

    pub(crate) fn with_pending(&self, pending: PendingLayer) -> Self {
        Self {
            with_pending: pending.on(self.confirmed.clone()),
            pending,
            ..self.clone()
        }
    }

    pub(crate) fn hiding(self, block_list: Arc<BlockList>) -> Self {
        Self {
            block_list_version: block_list.version(),
            block_list,
            ..self
        }
    }

    pub(crate) fn unfiltered(&self) -> Self {
        self.clone().hiding(Arc::default())
    }

    pub(crate) fn is_hidden(&self, txid: Txid) -> Result<bool> {
        Ok(self.block_list.has_txid(txid)
            || self
                .find_any(txid)?
                .is_some_and(|it| self.block_list.hides(&it)))
    }

    /// As [`StateReader::find`], but hidden ones too.
    pub(crate) fn find_any(&self, txid: Txid) -> Result<Option<Transaction>> {
        let Some((block, transaction)) = self.chain.find(txid)? else {
            return Ok(self
                .pending
                .get(txid)
                .map(|shown| shown.transaction.clone()));
        };
        // Another replica's archive may not have been scanned for it.
        if !self.chain.keeps(&self.plugin.prefixes, &transaction.raw)? {
            return Ok(None);
        }
        let header = self.chain.header(block)?;
        Ok(Some(Transaction::mined(transaction, block.height, &header)))
    }

    /// Whether the plugin is given an unmined transaction. `pending` finds those ahead of it.
    pub(crate) fn keeps_after<'a>(
        &self,
        raw: &[u8],
        pending: impl Fn(Txid) -> Option<&'a [u8]>,
    ) -> Result<bool> {
        let prefixes = &self.plugin.prefixes;
        let is_followed = |it: OutPoint| pending(it.txid).is_some_and(|raw| prefixes.follow(raw));
        Ok(self.chain.keeps(prefixes, raw)? || outpoints(raw).into_iter().any(is_followed))
    }

    /// Whether the plugin means the block list by this key.
    fn listed<'a>(&self, key: &'a [u8]) -> Option<&'a [u8]> {
        key.strip_prefix(self.plugin.block_list_prefix()?)
    }

    pub(crate) fn tip_age(&self) -> Option<Duration> {
        let time = UNIX_EPOCH + Duration::from_secs(self.tip.as_ref()?.time.into());
        Some(time.elapsed().unwrap_or_default())
    }

    pub(crate) fn context(
        &self,
        node_height: Option<u32>,
        settings: &[(String, String)],
    ) -> Context {
        Context {
            network: self.chain.origin().into(),
            start_height: self.chain.origin().start_height,
            tip: self.tip.clone(),
            final_height: self.final_height,
            node_height,
            settings: settings.to_vec(),
        }
    }

    fn stack(&self, view: StateView) -> &Stack {
        match view {
            StateView::Confirmed => &self.confirmed,
            StateView::WithPending => &self.with_pending,
        }
    }
}

impl StateReader for View {
    fn get(&self, view: StateView, key: &[u8]) -> Result<Option<Vec<u8>>> {
        match self.listed(key) {
            Some(entry) => Ok(self.block_list.has(entry).then(Vec::new)),
            None => self.stack(view).get(&Layer::default(), key),
        }
    }

    fn get_many(&self, view: StateView, keys: &[Vec<u8>]) -> Result<Vec<Option<Vec<u8>>>> {
        if keys.iter().any(|key| self.listed(key).is_some()) {
            return keys.iter().map(|key| self.get(view, key)).collect();
        }
        self.stack(view).get_many(&Layer::default(), keys)
    }

    fn scan(&self, view: StateView, range: &KeyRange, each: EachRow) -> Result<()> {
        if let Some(prefix) = self
            .plugin
            .block_list_prefix()
            .filter(|it| range.start.starts_with(it))
        {
            return (self.block_list.scan(prefix, range).iter()).try_for_each(|key| each(key, &[]));
        }
        self.stack(view).scan(&Layer::default(), range, each)
    }

    fn find(&self, txid: Txid) -> Result<Option<Transaction>> {
        Ok(self.find_any(txid)?.filter(|it| !self.block_list.hides(it)))
    }
}
