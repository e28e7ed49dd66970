//! Whom a `send` pays, and how much.

use alloc::{collections::BinaryHeap, vec::Vec};

use crate::address::p2sh20_hash;
use crate::{Address, KeyHash, Network, Transaction};

/// What one transaction pays to each 20-byte hash, for many look-ups.
#[derive(Clone, Debug, Default)]
pub struct Payments {
    /// One entry a hash, sorted by it.
    totals: Vec<Payment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Payment {
    hash: [u8; 20],
    to_script: bool,
    satoshis: u64,
}

impl Payments {
    /// The address that a `send` to `hash` means, and the satoshis paid to it.
    ///
    /// The action does not say what kind of hash it holds. It is a script's if the
    /// transaction pays it as P2SH and not as P2PKH, and otherwise a key's.
    pub fn recipient(&self, hash: KeyHash, network: Network) -> (Address, u64) {
        let found = self
            .totals
            .binary_search_by_key(&hash.0, |payment| payment.hash);
        match found.map(|index| self.totals[index]) {
            Ok(Payment {
                hash,
                to_script: true,
                satoshis,
            }) => (Address::from_script_hash(hash, network), satoshis),
            Ok(Payment { satoshis, .. }) => (hash.address(network), satoshis),
            Err(_) => (hash.address(network), 0),
        }
    }
}

impl Transaction<'_> {
    /// [`Payments::recipient`], for one look-up. Each call reads every output, so
    /// keep [`Transaction::payments`] to resolve all of a transaction's sends.
    pub fn recipient(&self, hash: KeyHash, network: Network) -> (Address, u64) {
        self.payments().recipient(hash, network)
    }

    /// Sums the P2PKH and P2SH20 outputs by hash, whether or not they carry tokens.
    pub fn payments(&self) -> Payments {
        // A heap, because the standard sort would be a seventh of the npm package's WASM.
        let payments: BinaryHeap<_> = self
            .outputs()
            .filter_map(|output| {
                let (hash, to_script) = match KeyHash::from_p2pkh(output.script) {
                    Some(KeyHash(hash)) => (hash, false),
                    None => (p2sh20_hash(output.script)?, true),
                };
                Some(Payment {
                    hash,
                    to_script,
                    satoshis: output.satoshis,
                })
            })
            .collect();
        // P2PKH sorts first, so it is the kind that is kept when a hash has both.
        let mut totals = payments.into_sorted_vec();
        totals.dedup_by(|next, kept| {
            if (next.hash, next.to_script) == (kept.hash, kept.to_script) {
                kept.satoshis = kept.satoshis.saturating_add(next.satoshis);
            }
            next.hash == kept.hash
        });
        Payments { totals }
    }
}
