//! Keeps the [`Pool`] equal to the node's mempool, and tells the indexer.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bitcoin::{BlockHash, Txid};
use tracing::warn;

use super::pool::Pool;
use super::{Hint, Inbox, QUEUED_HINTS, Sighting, verify};
use crate::index::Update;
use crate::node::{Backoff, Node};
use crate::shutdown::Shutdown;
use crate::status::Status;
use crate::store::{Chain, Database};

/// Routine reading of a large mempool takes at most a tenth of the time.
const REST_PER_READING: u32 = 10;
/// So many failures in a row, such as full queues, are not worth a line.
const QUIET_FAILURES: u32 = 3;
const SIGHTINGS_AT_ONCE: usize = 1000;
/// Few, because without `-txindex` a transaction that was just mined costs the node a whole block.
const FETCHED_AT_ONCE: usize = 250;

pub struct Tracker {
    pub node: Node,
    pub database: Arc<Database>,
    pub status: Arc<Status>,
    pub indexer: Sender<Update>,
    pub shutdown: Shutdown,
    /// The most kept transactions to hold.
    pub limit: usize,
}

struct Tracking<'a> {
    tracker: &'a Tracker,
    inbox: Inbox,
    pool: Pool,
    /// The tip of the last whole listing, while the indexer has all that is ready since.
    listed_at: Option<BlockHash>,
    rested_at: Instant,
    /// Sightings that wait for the next listing.
    deferred: Vec<Sighting>,
}

impl Tracker {
    /// Returns on shutdown.
    pub fn run(&self, inbox: Inbox) {
        let mut tracking = Tracking {
            tracker: self,
            inbox,
            pool: Pool::new(self.limit),
            listed_at: None,
            rested_at: Instant::now(),
            deferred: Vec::new(),
        };
        let (mut backoff, mut failures) = (Backoff::default(), 0);
        while let Some(sightings) = tracking.wait() {
            let outage = &self.status.live.mempool;
            if let Err(error) = tracking.step(sightings) {
                tracking.start_over();
                // A node that is down altogether is the follower's to report.
                let is_down = self.status.node_link.lasting(Duration::ZERO).is_some();
                failures = if is_down { 0 } else { failures + 1 };
                if failures > QUIET_FAILURES {
                    outage.failed(format!("cannot follow the mempool: {error:#}"));
                }
                if !self.shutdown.sleep(backoff.next_pause()) {
                    return;
                }
            } else {
                outage.recovered("the mempool is followed again");
                (backoff, failures) = (Backoff::default(), 0);
            }
            self.status.live.counted(tracking.pool.counts());
        }
    }
}

impl Tracking<'_> {
    /// For something to do. `None` once the host is stopping.
    fn wait(&mut self) -> Option<Vec<Sighting>> {
        let Inbox { queue, flags } = &self.inbox;
        let patience = match flags.at_tip.load(Ordering::SeqCst) {
            true if flags.urgent.load(Ordering::SeqCst) => Duration::ZERO,
            true if flags.due.load(Ordering::SeqCst) => {
                self.rested_at.saturating_duration_since(Instant::now())
            }
            _ => Duration::MAX,
        };
        let first = match queue.recv_timeout(patience) {
            Err(RecvTimeoutError::Disconnected) => return None,
            first => first.ok(),
        };
        let hints = first.into_iter().chain(queue.try_iter());
        Some(sightings(hints).take(SIGHTINGS_AT_ONCE).collect())
    }

    fn start_over(&mut self) {
        self.listed_at = None;
        self.inbox.flags.urgent.store(true, Ordering::SeqCst);
    }

    fn step(&mut self, sightings: Vec<Sighting>) -> Result<()> {
        let flags = &self.inbox.flags;
        if !flags.at_tip.load(Ordering::SeqCst) {
            self.listed_at = None;
            self.deferred.clear();
            return Ok(());
        }
        // After a gap, a sighting may be the child of a transaction that was missed.
        if flags.urgent.swap(false, Ordering::SeqCst) || self.listed_at.is_none() {
            self.listed_at = None;
            return self.reconcile(sightings);
        }
        self.take_arrivals(sightings)?;
        if self.rested_at <= Instant::now() && self.inbox.flags.due.load(Ordering::SeqCst) {
            self.reconcile(Vec::new())?;
        }
        Ok(())
    }

    /// Appends what ZMQ announced, at a cost that does not depend on the mempool's size.
    fn take_arrivals(&mut self, mut sightings: Vec<Sighting>) -> Result<()> {
        sightings.retain(|sighting| !self.pool.contains(sighting.txid));
        let kept = sightings.iter().filter(|it| it.raw.is_some());
        let kept: Vec<_> = kept.map(|sighting| sighting.txid).collect();
        // ZMQ announces a block's transactions in the same way.
        let mut present = self.tracker.node.in_mempool(&kept)?.into_iter();
        sightings.retain(|sighting| sighting.raw.is_none() || present.next() == Some(true));

        let arrivals = sightings.into_iter().filter_map(|sighting| {
            let txid = sighting.txid;
            self.pool.add(sighting).then_some(txid)
        });
        let arrivals: Vec<_> = arrivals.collect();
        if self.verify(&arrivals)? {
            let _ = self
                .tracker
                .indexer
                .send(Update::Arrived(self.pool.rank(arrivals)));
        }
        Ok(())
    }

    /// Reads the whole list of txids, which alone shows what has left.
    fn reconcile(&mut self, mut announced: Vec<Sighting>) -> Result<()> {
        let started = Instant::now();
        self.inbox.flags.due.store(false, Ordering::SeqCst);
        announced.append(&mut self.deferred);
        let Some((tip, txids)) = self.tracker.node.mempool()? else {
            self.defer(announced);
            self.start_over();
            return Ok(());
        };
        let listed: HashSet<_> = txids.iter().copied().collect();
        let mut changed = self.pool.keep_only(&listed);
        self.pool.readmit();
        self.rested_at = Instant::now() + started.elapsed() * REST_PER_READING;

        // What was announced before the listing and is not on it has been mined or dropped.
        announced.retain(|sighting| listed.contains(&sighting.txid));
        let recent = sightings(self.inbox.queue.try_iter()).take(QUEUED_HINTS);
        let (recent, unlisted): (Vec<_>, _) =
            recent.partition(|sighting| listed.contains(&sighting.txid));
        announced.extend(recent);
        // A late ancestor may change the order of what is there already.
        let unknown = |pool: &Pool| -> Vec<_> {
            txids
                .iter()
                .copied()
                .filter(|&txid| !pool.contains(txid))
                .collect()
        };
        changed |= !unknown(&self.pool).is_empty();
        announced
            .into_iter()
            .for_each(|sighting| _ = self.pool.add(sighting));
        let prefixes = self.archive()?.origin().prefixes.clone();
        for txids in unknown(&self.pool).chunks(FETCHED_AT_ONCE) {
            (self.tracker.node).raw_transactions(txids, |_, raw| {
                self.pool.add(Sighting::of(raw, &prefixes));
            })?;
        }
        changed |= self.verify(&self.pool.due_for_verifying())?;

        if changed || self.listed_at != Some(tip) {
            let transactions = self.pool.rank(self.pool.ancestors_first());
            let _ = self
                .tracker
                .indexer
                .send(Update::Listed { tip, transactions });
            self.listed_at = Some(tip);
        }
        self.tracker.status.live.reconciled();
        if self.inbox.flags.urgent.load(Ordering::SeqCst) {
            self.defer(unlisted);
            return Ok(());
        }
        self.take_arrivals(unlisted)
    }

    /// Past the bound, the listing will have them fetched instead.
    fn defer(&mut self, mut sightings: Vec<Sighting>) {
        sightings.truncate(QUEUED_HINTS);
        self.deferred = sightings;
    }

    /// Returns whether any became ready.
    fn verify(&mut self, txids: &[Txid]) -> Result<bool> {
        let mut any = false;
        for txids in txids.chunks(FETCHED_AT_ONCE) {
            let mut candidates: Vec<_> = txids
                .iter()
                .filter_map(|&it| self.pool.candidate(it))
                .collect();
            verify::resolve(
                &mut candidates,
                &self.pool,
                &self.archive()?,
                &self.tracker.node,
            )?;
            for candidate in candidates {
                let txid = candidate.txid();
                if !candidate.spent.contains(&None) {
                    self.pool.verified(candidate);
                    any = true;
                } else if self.pool.postpone(txid) {
                    warn!(
                        "pending transaction {txid} is set aside until the node tells what it spends"
                    );
                }
            }
        }
        Ok(any)
    }

    fn archive(&self) -> Result<Chain> {
        self.tracker
            .database
            .chain()?
            .context("nothing is archived")
    }
}

fn sightings(hints: impl Iterator<Item = Hint>) -> impl Iterator<Item = Sighting> {
    hints.filter_map(|hint| match hint {
        Hint::Sighted(sighting) => Some(sighting),
        Hint::Wake => None,
    })
}
