//! Fetches a batch of blocks from the peer that should be quickest, and from another if that one lags.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use bitcoin::BlockHash;
use memo_primitives::BlockId;

use super::peer::{Delivery, Peer};
use super::state::{Shared, TICK};
use crate::error::SourceError;
use crate::source::EachBlock;

/// With no peer to ask for this long, the caller is told why.
const PEERLESS_TIME: Duration = Duration::from_secs(1);
/// A batch is overdue after five times the usual time, and no sooner than this, if it comes at a quarter of the usual rate.
const LEAST_ALLOWANCE: Duration = Duration::from_secs(1);
/// Of blocks that come before their turn. Nodes answer in order.
const EARLY_BYTES: usize = 2 << 20;
/// Older blocks hold nothing that the pool has.
const POOL_DEPTH: u32 = 100;

struct Download<'a> {
    shared: &'a Shared,
    first: u32,
    hashes: &'a [BlockHash],
    /// The place of the next block to hand over.
    next: usize,
    /// Each with the end of the places that it was asked for.
    asked: Vec<(Arc<Peer>, usize)>,
    last_asked: Instant,
    allowance: Duration,
    usual_rate: f64,
    /// What the peer that was asked last had sent by then.
    received_before: usize,
    /// Of the blocks that were handed over.
    bytes: usize,
}

pub fn blocks(
    shared: &Shared,
    first: u32,
    hashes: &[BlockHash],
    patience: Duration,
    each: EachBlock,
) -> Result<(), SourceError> {
    let (started, (usual_time, usual_rate)) = (Instant::now(), *shared.usual_download.lock());
    let mut download = Download {
        shared,
        first,
        hashes,
        next: 0,
        asked: Vec::new(),
        last_asked: started,
        allowance: LEAST_ALLOWANCE.max(5 * usual_time),
        usual_rate,
        received_before: 0,
        bytes: 0,
    };
    let ((sender, inbox), mut early) = (mpsc::channel(), HashMap::<_, Arc<Delivery>>::new());
    while let Some(hash) = hashes.get(download.next) {
        if let Some(delivery) = early.remove(hash) {
            download.hand_over(&delivery, each);
            continue;
        }
        if started.elapsed() > patience {
            return Err(SourceError::Unavailable(format!(
                "no peer has sent block {} in time",
                download.block().height
            )));
        }
        download.keep_asking(&sender)?;
        let Ok(delivery) = inbox.recv_timeout(TICK) else {
            continue;
        };
        if hashes[download.next..].contains(&delivery.hash)
            && delivery.peer.fault().is_none_or(|_| delivery.hash == *hash)
        {
            let held: usize = early.values().map(|it| it.raw.len()).sum();
            match delivery.hash == *hash || held + delivery.raw.len() <= EARLY_BYTES {
                true => _ = early.insert(delivery.hash, delivery),
                false => delivery.peer.close("it skips blocks".into()),
            }
        }
    }
    for (peer, end) in &download.asked {
        peer.outrun_at(hashes[end - 1]);
    }
    let mut usual = shared.usual_download.lock();
    let took = started.elapsed().max(Duration::from_micros(1));
    *usual = (
        (usual.0 * 7 + took) / 8,
        (usual.1 * 7.0 + download.bytes as f64 / took.as_secs_f64()) / 8.0,
    );
    Ok(())
}

impl Download<'_> {
    fn block(&self) -> BlockId {
        BlockId {
            height: self.first + self.next as u32,
            hash: self.hashes[self.next],
        }
    }

    fn hand_over(&mut self, Delivery { peer, raw, .. }: &Delivery, each: EachBlock) {
        let (shared, block) = (self.shared, self.block());
        if let Err(error) = each(self.next, raw) {
            peer.close(format!("it sends a damaged block: {error}"));
            // Another may have sent this block already, in vain.
            return self.asked.clear();
        }
        shared
            .block_limit
            .fetch_max(2 * raw.len(), Ordering::Relaxed);
        let mut headers = shared.headers.lock();
        headers.deliver(block);
        let is_recent = headers
            .tip()
            .is_some_and(|tip| block.height + POOL_DEPTH > tip.height);
        drop(headers);
        if is_recent {
            shared.pool.remove_mined(raw);
        }
        (self.next, self.bytes) = (self.next + 1, self.bytes + raw.len());
    }

    fn keep_asking(&mut self, to: &Sender<Arc<Delivery>>) -> Result<(), SourceError> {
        if self.shared.shutdown.is_requested() {
            return Err(SourceError::Stopping);
        }
        self.asked
            .retain(|(peer, end)| peer.fault().is_none() && *end > self.next);
        let waited = self.last_asked.elapsed();
        let received = (self.asked.last()).map_or(0, |(peer, _)| {
            peer.received().saturating_sub(self.received_before)
        });
        // On a slow line a large block is late too, and a second copy would only take its bandwidth.
        let is_overdue = waited > self.allowance
            && received as f64 <= waited.as_secs_f64() * self.usual_rate / 4.0;
        if !is_overdue && self.asked.iter().any(|(peer, _)| !peer.is_stalled()) {
            return Ok(());
        }
        match self.choose()? {
            Some((peer, end)) => {
                self.received_before = peer.received();
                peer.request(&self.hashes[self.next..end], to);
                self.asked.push((peer, end));
                (self.last_asked, self.allowance) = (Instant::now(), 2 * self.allowance);
            }
            None if self.asked.is_empty() && self.last_asked.elapsed() > PEERLESS_TIME => {
                let (height, cause) = (self.block().height, self.why_no_peer());
                return Err(SourceError::Unavailable(format!(
                    "no peer has block {height}: {cause}"
                )));
            }
            None => {}
        }
        Ok(())
    }

    fn why_no_peer(&self) -> String {
        let Shared {
            headers,
            outage,
            last_fault,
            ..
        } = self.shared;
        if headers.lock().tip().is_none() {
            return outage
                .reason()
                .unwrap_or("their headers are still coming".into());
        }
        let fault = last_fault
            .lock()
            .as_ref()
            .map(|it| format!(" (earlier, {it})"));
        format!("add a PEER that is not pruned{}", fault.unwrap_or_default())
    }

    /// A peer that has the next block, and the end of the places that it has.
    fn choose(&self) -> Result<Option<(Arc<Peer>, usize)>, SourceError> {
        let (block, peers, headers) = (
            self.block(),
            self.shared.peers(),
            self.shared.headers.lock(),
        );
        if !headers.is_chosen(block) && headers.tip().is_some() {
            return Err(SourceError::Inconsistent(format!(
                "no peer has block {} any more",
                block.height
            )));
        }
        let holders = peers.into_iter().filter_map(|peer| {
            let (last, tip) = headers.reach(peer.id)?;
            let is_new =
                peer.fault().is_none() && self.asked.iter().all(|(it, _)| it.id != peer.id);
            let has_it = (peer.lowest_height(tip)..=last).contains(&block.height);
            let is_able = self.asked.is_empty() || !peer.is_stalled();
            (is_new && has_it && is_able).then(|| {
                (
                    peer,
                    self.hashes.len().min((last + 1 - self.first) as usize),
                )
            })
        });
        Ok(holders.min_by_key(|(peer, _)| (peer.is_stalled(), peer.backlog())))
    }
}
