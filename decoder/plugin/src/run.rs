//! Applies many transactions in one call. Their reads of each other's writes stay in the sandbox,
//! and so do most writes that a later one replaces.

use alloc::vec::Vec;
use core::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use memo_decoder::Txid;

use crate::Plugin;
use crate::contract::{Network, Range, Row, Transaction, View, Write};
use crate::store::{Store, compare};

/// Room for what Memo writes for a transaction.
const USUAL_WRITES: usize = 10;
const USUAL_BYTES: usize = 1200;

struct Run<'a> {
    under: &'a dyn Store,
    /// As `apply-run` returns them.
    packed: Vec<u8>,
    /// The newest write to each key. Keys that are made to collide only use up the run's fuel, and
    /// the host then applies its transactions singly.
    slots: HashTable<Slot>,
}

#[derive(Clone, Copy)]
struct Slot {
    hash: u64,
    key_start: usize,
    key_end: usize,
    value_length: Option<usize>,
}

pub fn apply_run<P: Plugin>(
    store: &dyn Store,
    network: Network,
    transactions: &[Transaction],
) -> Vec<u8> {
    let mut run = Run {
        under: store,
        packed: Vec::with_capacity(transactions.len() * USUAL_BYTES),
        slots: HashTable::with_capacity(transactions.len() * USUAL_WRITES),
    };
    for transaction in transactions {
        for Write { key, value } in P::apply(&run, network, transaction) {
            run.write(&key, value.as_deref());
        }
    }
    run.packed
}

impl Slot {
    fn is_of(&self, (hash, key): (u64, &[u8]), packed: &[u8]) -> bool {
        self.hash == hash && compare(&packed[self.key_start..self.key_end], key).is_eq()
    }

    /// After a byte that says that there is one, and its length.
    fn value_start(&self) -> usize {
        self.key_end + 1 + size_of::<u32>()
    }
}

impl Run<'_> {
    fn write(&mut self, key: &[u8], value: Option<&[u8]>) {
        let (hash, packed) = (FixedState::default().hash_one(key), &mut self.packed);
        let entry = (self.slots).entry(hash, |it| it.is_of((hash, key), packed), |it| it.hash);
        if let (Entry::Occupied(entry), Some(value)) = (&entry, value)
            && entry.get().value_length == Some(value.len())
        {
            return packed[entry.get().value_start()..][..value.len()].copy_from_slice(value);
        }
        let key_start = packed.len() + size_of::<u32>();
        borsh::to_writer(packed, &(key, value)).expect("a Vec takes any write");
        entry.insert(Slot {
            hash,
            key_start,
            key_end: key_start + key.len(),
            value_length: value.map(<[u8]>::len),
        });
    }
}

impl Store for Run<'_> {
    fn get(&self, view: View, key: &[u8]) -> Option<Vec<u8>> {
        let hash = FixedState::default().hash_one(key);
        match (self.slots).find(hash, |it| it.is_of((hash, key), &self.packed)) {
            Some(slot) => Some(self.packed[slot.value_start()..][..slot.value_length?].to_vec()),
            None => self.under.get(view, key),
        }
    }

    /// The host then applies the run's transactions singly.
    fn scan(&self, _: View, _: &Range) -> Vec<Row> {
        panic!("a run cannot be scanned")
    }

    fn find(&self, txid: Txid) -> Option<Transaction> {
        self.under.find(txid)
    }

    fn has_feature(&self, name: &str) -> bool {
        self.under.has_feature(name)
    }
}
