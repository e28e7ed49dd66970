//! Keeps the [`Pool`] equal to the node's mempool, and tells the indexer.

use std::collections::HashSet;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bitcoin::{BlockHash, Txid};
use itertools::Itertools;
use memo_health::{Backoff, Shutdown};
use memo_primitives::{KeptTransaction, Prefixes, Unresolved};
use memo_source::Source;
use memo_store::{Archive, Chain};
use tracing::warn;

use super::pool::Pool;
use super::{Inbox, Observation, QUEUED_MESSAGES, TrackerMessage};
use crate::update::Update;

/// Routine reading of a large mempool takes at most a tenth of the time.
const REST_PER_READING: u32 = 10;
/// Up to this many failures in a row, such as full queues, are not logged.
const QUIET_FAILURES: u32 = 3;
const OBSERVATIONS_AT_ONCE: usize = 1000;
/// Few, because without `-txindex` a transaction that was just mined costs the node a whole block.
const FETCHED_AT_ONCE: usize = 250;

pub struct Tracker {
    pub source: Arc<dyn Source>,
    pub archive: Archive,
    pub indexer: Sender<Update>,
    pub shutdown: Shutdown,
    /// The most kept transactions to hold.
    pub limit: usize,
}

struct Tracking<'a> {
    tracker: &'a Tracker,
    inbox: Inbox,
    pool: Pool,
    /// The tip of the last full listing. `None` unless the indexer has had every arrival since.
    listed_at: Option<BlockHash>,
    rested_at: Instant,
    /// Observations that wait for the next listing.
    deferred: Vec<Observation>,
    /// The archive's, at the last listing.
    prefixes: Prefixes,
}

impl Tracker {
    /// Returns on shutdown.
    pub fn run(&self, inbox: Inbox) {
        let health = inbox.health.clone();
        let mut tracking = Tracking {
            tracker: self,
            inbox,
            pool: Pool::new(self.limit),
            listed_at: None,
            rested_at: Instant::now(),
            deferred: Vec::new(),
            prefixes: Prefixes::default(),
        };
        let (mut backoff, mut failures) = (Backoff::default(), 0);
        while let Some(observations) = tracking.wait() {
            let outage = &health.reading;
            if let Err(error) = tracking.step(observations) {
                tracking.start_over();
                // A node that is down altogether is the follower's to report.
                let is_down = self.source.failing_for(Duration::ZERO).is_some();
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
            *health.counts.lock() = tracking.pool.counts();
        }
    }
}

impl Tracking<'_> {
    /// Waits for something to do. `None` once the host is stopping.
    fn wait(&mut self) -> Option<Vec<Observation>> {
        let Inbox { queue, flags, .. } = &self.inbox;
        let timeout = match flags.at_tip.load(Ordering::SeqCst) {
            true if flags.urgent.load(Ordering::SeqCst) => Duration::ZERO,
            true if flags.due.load(Ordering::SeqCst) => {
                self.rested_at.saturating_duration_since(Instant::now())
            }
            _ => Duration::MAX,
        };
        let first = match queue.recv_timeout(timeout) {
            Err(RecvTimeoutError::Disconnected) => return None,
            first => first.ok(),
        };
        let messages = first.into_iter().chain(queue.try_iter());
        Some(observations(messages).take(OBSERVATIONS_AT_ONCE).collect())
    }

    fn start_over(&mut self) {
        self.listed_at = None;
        self.inbox.flags.urgent.store(true, Ordering::SeqCst);
    }

    fn step(&mut self, observations: Vec<Observation>) -> Result<()> {
        let flags = &self.inbox.flags;
        if !flags.at_tip.load(Ordering::SeqCst) {
            self.listed_at = None;
            self.deferred.clear();
            return Ok(());
        }
        // After a gap, an observation may be the child of a transaction that was missed.
        if flags.urgent.swap(false, Ordering::SeqCst) || self.listed_at.is_none() {
            self.listed_at = None;
            return self.reconcile(observations);
        }
        self.take_arrivals(observations)?;
        if self.rested_at <= Instant::now() && self.inbox.flags.due.load(Ordering::SeqCst) {
            self.reconcile(Vec::new())?;
        }
        Ok(())
    }

    /// Appends what ZMQ announced, at a cost that does not depend on the mempool's size.
    fn take_arrivals(&mut self, mut observations: Vec<Observation>) -> Result<()> {
        let announced = Vec::from_iter(observations.iter().map(|it| it.txid).unique());
        observations.retain(|observation| !self.pool.contains(observation.txid));
        let kept = observations.iter().filter(|it| it.raw.is_some());
        let kept: Vec<_> = kept.map(|observation| observation.txid).collect();
        // ZMQ announces a block's transactions in the same way.
        let mut present = self.tracker.source.in_mempool(&kept)?.into_iter();
        observations
            .retain(|observation| observation.raw.is_none() || present.next() == Some(true));

        let arrivals = observations.into_iter().filter_map(|observation| {
            let txid = observation.txid;
            self.pool.add(observation).then_some(txid)
        });
        let mut kept: HashSet<_> = arrivals.collect();
        kept.extend(self.follow_spends(&announced)?);
        let arrivals = Vec::from_iter(announced.into_iter().filter(|it| kept.contains(it)));
        if self.verify(&arrivals)? {
            let _ = self
                .tracker
                .indexer
                .send(Update::Arrived(self.pool.rank(arrivals)));
        }
        Ok(())
    }

    /// Reads the whole list of txids, which alone shows what has left.
    fn reconcile(&mut self, mut announced: Vec<Observation>) -> Result<()> {
        let started = Instant::now();
        self.inbox.flags.due.store(false, Ordering::SeqCst);
        announced.append(&mut self.deferred);
        let prefixes = self.archive()?.origin().prefixes.clone();
        if mem::replace(&mut self.prefixes, prefixes.clone()) != prefixes {
            self.pool.forget_ordinary();
        }
        let Some((tip, txids)) = self.tracker.source.mempool(&prefixes)? else {
            self.defer(announced);
            self.start_over();
            return Ok(());
        };
        let listed: HashSet<_> = txids.iter().copied().collect();
        let mut changed = self.pool.keep_only(&listed);
        self.pool.readmit();
        self.rested_at = Instant::now() + started.elapsed() * REST_PER_READING;

        // What was announced before the listing and is not on it has been mined or dropped.
        announced.retain(|observation| listed.contains(&observation.txid));
        let recent = observations(self.inbox.queue.try_iter()).take(QUEUED_MESSAGES);
        let (recent, unlisted): (Vec<_>, _) =
            recent.partition(|observation| listed.contains(&observation.txid));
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
            .for_each(|observation| _ = self.pool.add(observation));
        for txids in unknown(&self.pool).chunks(FETCHED_AT_ONCE) {
            (self.tracker.source).pending_transactions(txids, &mut |raw| {
                self.pool.add(Observation::of(raw, &prefixes));
            })?;
        }
        self.follow_spends(&txids)?;
        changed |= self.verify(&self.pool.due_for_verifying())?;

        if changed || self.listed_at != Some(tip) {
            let transactions = self.pool.rank(self.pool.ancestors_first());
            let _ = self
                .tracker
                .indexer
                .send(Update::Listed { tip, transactions });
            self.listed_at = Some(tip);
        }
        *self.inbox.health.reconciled.lock() = Some(Instant::now());
        if self.inbox.flags.urgent.load(Ordering::SeqCst) {
            self.defer(unlisted);
            return Ok(());
        }
        self.take_arrivals(unlisted)
    }

    /// Keeps those of these members that were taken for ordinary and spend from a followed
    /// transaction. They are few, so each is fetched again.
    fn follow_spends(&mut self, txids: &[Txid]) -> Result<Vec<Txid>> {
        if !self.prefixes.follow_spends() || txids.is_empty() {
            return Ok(Vec::new());
        }
        let (chain, mut spenders) = (self.archive()?, Vec::new());
        for &txid in txids {
            for &parent in self.pool.parents_of_ordinary(txid).unwrap_or_default() {
                if self
                    .pool
                    .raw(parent)
                    .is_some_and(|raw| self.prefixes.follow(raw))
                    || chain.follows(&self.prefixes, parent)?
                {
                    spenders.push(txid);
                    break;
                }
            }
        }
        let source = &self.tracker.source;
        let mut present = source.in_mempool(&spenders)?.into_iter();
        spenders.retain(|_| present.next() == Some(true));
        for txids in spenders.chunks(FETCHED_AT_ONCE) {
            source.pending_transactions(txids, &mut |raw| self.pool.promote(raw))?;
        }
        Ok(spenders)
    }

    /// Past the bound, the listing will have them fetched instead.
    fn defer(&mut self, mut observations: Vec<Observation>) {
        observations.truncate(QUEUED_MESSAGES);
        self.deferred = observations;
    }

    /// Returns whether any became ready.
    fn verify(&mut self, txids: &[Txid]) -> Result<bool> {
        let mut any = false;
        for txids in txids.chunks(FETCHED_AT_ONCE) {
            let mut candidates: Vec<_> = txids
                .iter()
                .filter_map(|&it| self.pool.candidate(it))
                .collect();
            self.fill_spent(&mut candidates)?;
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

    /// From the cheapest place that has each output. One that is left may be found later.
    fn fill_spent(&self, candidates: &mut [KeptTransaction]) -> Result<()> {
        let mut unresolved = Unresolved::of(&mut *candidates);
        for parent in unresolved.parents() {
            if let Some(raw) = self.pool.raw(parent) {
                unresolved.fill(parent, raw);
            }
        }
        self.archive()?.fill(&mut unresolved)?;
        Ok(self.tracker.source.fill_pending(candidates)?)
    }

    fn archive(&self) -> Result<Chain> {
        self.tracker.archive.chain()?.context("nothing is archived")
    }
}

fn observations(
    messages: impl Iterator<Item = TrackerMessage>,
) -> impl Iterator<Item = Observation> {
    messages.filter_map(|message| match message {
        TrackerMessage::Observed(observation) => Some(observation),
        TrackerMessage::Wake => None,
    })
}
