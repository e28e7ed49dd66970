//! The outputs of the transactions that were sent through this host last. An Electrum server
//! learns of them seconds later, and a wallet asks for its change at once.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};

use bitcoin::{OutPoint, Txid};
use memo_primitives::{for_each_output, locking_script};

const OUTPUTS: usize = 20_000;

#[derive(Default)]
pub struct RecentlySent {
    /// Each with a hash of its script.
    outputs: VecDeque<(u64, OutPoint)>,
    hasher: RandomState,
}

impl RecentlySent {
    pub fn add(&mut self, txid: Txid, raw: &[u8]) {
        for_each_output(raw, |vout, output| {
            let script = self.hasher.hash_one(locking_script(output.script_pubkey()));
            self.outputs.push_back((script, OutPoint::new(txid, vout)));
        });
        self.outputs
            .drain(..self.outputs.len().saturating_sub(OUTPUTS));
    }

    pub fn paying(&self, script: &[u8]) -> Vec<OutPoint> {
        let wanted = self.hasher.hash_one(script);
        (self.outputs.iter().filter(|(it, _)| *it == wanted))
            .map(|&(_, output)| output)
            .collect()
    }
}
