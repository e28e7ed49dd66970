//! What a wallet needs of the host: to send a transaction, and to find its coins.

mod broadcast;
mod recent;

use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;

use bitcoin::{OutPoint, Txid};
use memo_sandbox::Network;
use memo_source::{Coin, CoinSource, Source, SourceError};
use parking_lot::Mutex;

pub use self::broadcast::{Broadcast, Sent};
use self::recent::RecentlySent;
use crate::follower::FollowerHandle;
use crate::mempool::TrackerHandle;
use crate::view::{LatestView, View};

pub struct Posting {
    pub may_broadcast: bool,
    source: Arc<dyn Source>,
    coins: Option<Arc<dyn CoinSource>>,
    served: LatestView,
    follower: FollowerHandle,
    tracker: TrackerHandle,
    recent: Mutex<RecentlySent>,
}

pub struct CoinPage {
    pub coins: Vec<(OutPoint, Coin)>,
    pub next: Option<OutPoint>,
}

impl Posting {
    pub(crate) fn new(
        may_broadcast: bool,
        (source, coins): (Arc<dyn Source>, Option<Arc<dyn CoinSource>>),
        served: LatestView,
        (follower, tracker): (FollowerHandle, TrackerHandle),
    ) -> Self {
        Self {
            may_broadcast,
            source,
            coins,
            served,
            follower,
            tracker,
            recent: Mutex::default(),
        }
    }

    pub fn has_coins(&self) -> bool {
        self.coins.is_some()
    }

    pub(crate) fn capabilities(&self) -> Vec<String> {
        let all = [
            ("broadcast", self.may_broadcast),
            ("coins", self.has_coins()),
        ];
        (all.into_iter().filter(|&(_, is_on)| is_on))
            .map(|(name, _)| name.into())
            .collect()
    }

    pub fn network(&self) -> Result<Network, SourceError> {
        Ok(self.view()?.chain.origin().into())
    }

    /// Looks at `limit` outputs after the cursor, so a page is short where some prove to be spent.
    pub fn coins(
        &self,
        script: &[u8],
        after: Option<OutPoint>,
        limit: usize,
    ) -> Result<CoinPage, SourceError> {
        let view = self.view()?;
        let anchor = view
            .final_height
            .and_then(|height| view.chain.at(height).ok()?);
        let mut candidates = self.coin_source()?.candidates(script, anchor)?;
        self.recent.lock().amend(script, &mut candidates);
        let mut rest = candidates.range((after.map_or(Unbounded, Excluded), Unbounded));
        let (outputs, told): (Vec<_>, Vec<_>) = rest
            .by_ref()
            .take(limit)
            .map(|(&it, coin)| (it, coin.clone()))
            .unzip();
        let next = rest.next().and(outputs.last().copied());
        // The source's word is fresher than an Electrum server's, and knows immature coins.
        let checked = self.source.unspent(&outputs)?.unwrap_or(told);
        let coins = outputs.into_iter().zip(checked);
        Ok(CoinPage {
            coins: coins.filter_map(|(it, coin)| Some((it, coin?))).collect(),
            next,
        })
    }

    /// In satoshis for 1,000 bytes.
    pub fn relay_fee(&self) -> Result<Option<u64>, SourceError> {
        self.source.relay_fee()
    }

    /// Any transaction, by which a wallet checks what a coin is.
    pub fn transaction(
        &self,
        txid: Txid,
        height: Option<u32>,
    ) -> Result<Option<Vec<u8>>, SourceError> {
        let view = self.view()?;
        if let Ok(Some(kept)) = view.find_any(txid) {
            return Ok((!view.block_list.hides(&kept)).then_some(kept.raw));
        }
        if view.block_list.has_txid(txid) {
            return Ok(None);
        }
        let raw = self.coin_source()?.transaction(txid, height)?;
        Ok(raw.filter(|raw| memo_primitives::txid(raw) == txid))
    }

    fn coin_source(&self) -> Result<&dyn CoinSource, SourceError> {
        (self.coins.as_deref()).ok_or_else(|| SourceError::Unavailable("coins are off".into()))
    }

    fn view(&self) -> Result<Arc<View>, SourceError> {
        (self.served.get())
            .ok_or_else(|| SourceError::Unavailable("the node has not answered yet".into()))
    }
}
