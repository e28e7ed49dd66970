//! The transactions that were sent through this host last. An Electrum server learns of them
//! seconds later, and a wallet asks for its change at once.

use std::collections::{HashSet, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use bitcoin::{OutPoint, Txid};
use memo_primitives::{for_each_outpoint, for_each_output};
use memo_source::{Candidates, Coin};

const CHANGES: usize = 40_000;
/// After this a server's word holds, so that a transaction which was dropped stops counting.
const KEPT_TIME: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct RecentlySent {
    changes: VecDeque<(Instant, OutPoint, Change)>,
    hasher: RandomState,
}

enum Change {
    Spent,
    /// With a hash of its script. An output with tokens matches no address, and waits for the server.
    Made {
        script: u64,
        satoshis: u64,
    },
}

impl RecentlySent {
    pub fn add(&mut self, txid: Txid, raw: &[u8]) {
        let now = Instant::now();
        for_each_outpoint(raw, |it| self.changes.push_back((now, it, Change::Spent)));
        for_each_output(raw, |vout, output| {
            let (script, satoshis) = (self.hasher.hash_one(output.script_pubkey()), output.value());
            self.changes.push_back((
                now,
                OutPoint::new(txid, vout),
                Change::Made { script, satoshis },
            ));
        });
        self.changes
            .drain(..self.changes.len().saturating_sub(CHANGES));
    }

    /// Adds the outputs that pay `script`, and marks those that were spent as not known to be coins.
    pub fn amend(&self, script: &[u8], candidates: &mut Candidates) {
        let (wanted, mut spent) = (self.hasher.hash_one(script), HashSet::new());
        for (_, output, change) in self
            .changes
            .iter()
            .rev()
            .take_while(|(at, ..)| at.elapsed() < KEPT_TIME)
        {
            match *change {
                Change::Spent => _ = spent.insert(output),
                Change::Made { script, satoshis } if script == wanted => {
                    candidates.entry(*output).or_insert(Some(Coin {
                        satoshis,
                        height: None,
                        token: None,
                    }));
                }
                Change::Made { .. } => {}
            }
        }
        candidates
            .iter_mut()
            .filter(|(output, _)| spent.contains(output))
            .for_each(|(_, coin)| *coin = None);
    }
}
