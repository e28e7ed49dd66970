//! Coins from the node alone, which has no index of addresses: one `scantxoutset` for each, and
//! from then on its blocks and its mempool. These are read when someone asks, and not before.

mod watched;

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bitcoin::{OutPoint, Txid};
use memo_health::Outage;
use memo_primitives::{BlockId, for_each_output, locking_script};
use parking_lot::{Condvar, Mutex};

use self::watched::Watched;
use super::Node;
use super::calls::Client;
use crate::coins::{Candidates, CoinSource};
use crate::error::SourceError;

/// Scripts that wait for a scan. One scan takes them all.
const QUEUED_SCRIPTS: usize = 1000;
/// A call waits this long for its scan, which takes far longer on mainnet.
const SCAN_WAIT: Duration = Duration::from_secs(2);
/// After a scan the node is left alone for as long as it took, and for this long at least.
const LEAST_REST: Duration = Duration::from_millis(200);
/// When nobody has asked for this many blocks, scanning again is cheaper than reading them.
const BLOCKS_BEHIND: u32 = 288;
const SHUTDOWN_CHECK: Duration = Duration::from_millis(500);

pub struct NodeCoins {
    node: Arc<Node>,
    state: Mutex<State>,
    /// A script was queued, or a scan has ended.
    changed: Condvar,
    scanning: Outage,
}

#[derive(Default)]
struct State {
    watched: Watched,
    /// The last block that `watched` has seen.
    tip: Option<BlockId>,
    /// For each pending transaction, a hash of each output's script.
    mempool: HashMap<Txid, Vec<u64>>,
    hasher: RandomState,
    /// When the last complete refresh began.
    refreshed: Option<Instant>,
}

impl NodeCoins {
    pub fn new(node: Arc<Node>) -> Self {
        Self {
            node,
            state: Mutex::default(),
            changed: Condvar::new(),
            scanning: Outage::default(),
        }
    }

    fn scan(&self, scripts: &[Vec<u8>], started: Instant) -> Result<(), SourceError> {
        let coins = self.node.mempool.scan(scripts)?;
        let watched = &mut self.state.lock().watched;
        for coin in coins {
            watched.insert(&coin.script.0, OutPoint::new(coin.txid, coin.vout));
        }
        for script in scripts {
            // One that was forgotten and added again meanwhile may have missed blocks.
            if let Some(script) = watched.get(script).filter(|it| it.added <= started) {
                script.is_scanned = true;
            }
        }
        Ok(())
    }
}

impl CoinSource for NodeCoins {
    fn candidates(&self, script: &[u8], _: Option<BlockId>) -> Result<Candidates, SourceError> {
        let (asked, mut state) = (Instant::now(), self.state.lock());
        let mut fresh_since = asked;
        let mined = loop {
            // Calls that waited together share one refresh.
            if state.refreshed.is_none_or(|at| at < fresh_since) {
                state.refresh(&self.node.mempool)?;
            }
            match state.watched.get(script) {
                Some(script) if script.is_scanned => break script.outputs.clone(),
                Some(_) => {}
                None => {
                    if state.watched.unscanned().count() >= QUEUED_SCRIPTS {
                        return Err(SourceError::Busy(
                            "too many addresses wait for the node's scan",
                        ));
                    }
                    state.watched.add(script);
                    self.changed.notify_all();
                }
            }
            if self
                .changed
                .wait_until(&mut state, asked + SCAN_WAIT)
                .timed_out()
            {
                let scanning =
                    "the node is scanning for this address's coins, which is needed once";
                let failure = self.scanning.reason().map(SourceError::Unavailable);
                return Err(failure.unwrap_or(SourceError::Busy(scanning)));
            }
            fresh_since = Instant::now();
        };
        let wanted = state.hasher.hash_one(script);
        let pending = state.mempool.iter().flat_map(|(&txid, scripts)| {
            let outputs = (0..).zip(scripts).filter(move |&(_, &it)| it == wanted);
            outputs.map(move |(vout, _)| OutPoint::new(txid, vout))
        });
        Ok(mined
            .into_iter()
            .chain(pending)
            .map(|it| (it, None))
            .collect())
    }

    fn transaction(&self, txid: Txid, height: Option<u32>) -> Result<Option<Vec<u8>>, SourceError> {
        let node = &self.node.mempool;
        match (node.transaction(txid, None)?, height) {
            (None, Some(height)) => node.transaction(txid, node.block_hash(height)?),
            (found, _) => Ok(found),
        }
    }

    fn run(&self) {
        while !self.node.shutdown.is_requested() {
            let mut state = self.state.lock();
            let (scripts, started) = (
                Vec::from_iter(state.watched.unscanned().cloned()),
                Instant::now(),
            );
            if scripts.is_empty() {
                self.changed.wait_for(&mut state, SHUTDOWN_CHECK);
                continue;
            }
            drop(state);
            match self.scan(&scripts, started) {
                Ok(()) => self.scanning.recovered("the node scans for coins again"),
                Err(error) => self
                    .scanning
                    .failed(format!("cannot scan for coins: {error}")),
            }
            self.changed.notify_all();
            let _ = self.node.shutdown.sleep(started.elapsed().max(LEAST_REST));
        }
    }
}

impl State {
    /// The mempool comes first, so that a transaction that is mined meanwhile is met in its block.
    fn refresh(&mut self, node: &Client) -> Result<(), SourceError> {
        let (started, listed) = (
            Instant::now(),
            HashSet::<_>::from_iter(node.mempool_txids()?),
        );
        self.mempool.retain(|txid, _| listed.contains(txid));
        let unknown: Vec<_> = (listed
            .into_iter()
            .filter(|it| !self.mempool.contains_key(it)))
        .collect();
        node.raw_transactions(&unknown, |txid, raw| {
            let scripts = self.mempool.entry(txid).or_default();
            for_each_output(&raw, |_, output| {
                scripts.push(self.hasher.hash_one(locking_script(output.script_pubkey())));
            });
        })?;
        self.read_blocks(node)?;
        self.refreshed = Some(started);
        Ok(())
    }

    fn read_blocks(&mut self, node: &Client) -> Result<(), SourceError> {
        let info = node.chain_info()?;
        let tip = BlockId {
            height: info.height,
            hash: info.hash,
        };
        while let Some(last) = self.tip.filter(|&last| last != tip)
            && (1..=BLOCKS_BEHIND).contains(&tip.height.saturating_sub(last.height))
            && let Some(hash) = node.block_hash(last.height + 1)?
        {
            let mut is_connected = false;
            // It is not there if the node has pruned it.
            node.optional(node.raw_blocks(&[hash], |raw| {
                let parent = raw.get(4..36);
                is_connected = parent == Some(&last.hash[..]) && self.watched.connect(raw);
                Ok(())
            }))?;
            if !is_connected {
                break;
            }
            self.tip = Some(BlockId {
                height: last.height + 1,
                hash,
            });
        }
        // A reorg may bring back coins that no scan has seen, so every script is scanned again.
        if self.tip.replace(tip) != Some(tip) {
            self.watched = Watched::default();
        }
        Ok(())
    }
}
