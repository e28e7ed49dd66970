//! The last transactions that were scanned, kept or not. A coin is often spent soon after it is
//! paid, and each parent that is found here spares the source a look-up.

use std::collections::HashMap;
use std::mem;
use std::ops::Range;

use bitcoin::Txid;
use foldhash::fast::RandomState;
use memo_primitives::Unresolved;

/// For each of the two halves.
const HALF_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct TransactionWindow {
    newer: Half,
    older: Half,
}

#[derive(Default)]
struct Half {
    bytes: Vec<u8>,
    /// By the start of the txid, so that the table fits the processor's cache.
    places: HashMap<u64, Range<u32>, RandomState>,
}

impl TransactionWindow {
    pub fn add(&mut self, txid: Txid, raw: &[u8]) {
        if self.newer.bytes.len() + raw.len() > HALF_BYTES {
            mem::swap(&mut self.newer, &mut self.older);
            self.newer.bytes.clear();
            self.newer.places.clear();
        }
        let Half { bytes, places } = &mut self.newer;
        places.insert(
            start_of(txid),
            bytes.len() as u32..(bytes.len() + raw.len()) as u32,
        );
        bytes.extend_from_slice(raw);
    }

    pub fn fill(&self, unresolved: &mut Unresolved) {
        for parent in unresolved.parents() {
            for Half { bytes, places } in [&self.newer, &self.older] {
                let place = places.get(&start_of(parent));
                let raw = place.map(|it| &bytes[it.start as usize..it.end as usize]);
                if let Some(raw) = raw.filter(|raw| memo_primitives::txid(raw) == parent) {
                    unresolved.fill(parent, raw);
                }
            }
        }
    }
}

fn start_of(txid: Txid) -> u64 {
    u64::from_le_bytes(*txid[..].first_chunk().expect("32 is over 8"))
}
