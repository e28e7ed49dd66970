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
    places: HashMap<Txid, Range<usize>, RandomState>,
}

impl TransactionWindow {
    pub fn add(&mut self, txid: Txid, raw: &[u8]) {
        if self.newer.bytes.len() + raw.len() > HALF_BYTES {
            mem::swap(&mut self.newer, &mut self.older);
            self.newer.bytes.clear();
            self.newer.places.clear();
        }
        let Half { bytes, places } = &mut self.newer;
        places.insert(txid, bytes.len()..bytes.len() + raw.len());
        bytes.extend_from_slice(raw);
    }

    pub fn fill(&self, unresolved: &mut Unresolved) {
        for parent in unresolved.parents() {
            for Half { bytes, places } in [&self.newer, &self.older] {
                if let Some(place) = places.get(&parent) {
                    unresolved.fill(parent, &bytes[place.clone()]);
                }
            }
        }
    }
}
