//! The transactions and addresses that the operator has hidden.
//!
//! The host keeps such transactions out of events and of reads of the archive. The rest is the
//! plugin's to do, which reads the list as keys: `00` and a txid in display order, or `01` and a key's hash.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, anyhow};
use memo_decoder::{Address, KeyHash, Network, Txid};
use memo_primitives::KeyRange;
use memo_sandbox::Transaction;
use memo_store::Hidden;
use parking_lot::RwLock;

pub const UNHEEDED: &str = "the plugin that serves is older than block lists, so its routes still show what is hidden: swap to a newer one";

/// All views share it, so that a change acts on those that slow readers hold too.
#[derive(Default)]
pub struct BlockList {
    keys: RwLock<BTreeSet<Vec<u8>>>,
    changes: AtomicU64,
}

impl BlockList {
    pub fn load(&self, stored: &Hidden) -> Result<()> {
        let mut keys = self.keys.write();
        *keys = stored.read()?.into_keys().collect();
        self.changes.fetch_add(1, Ordering::SeqCst);
        Ok(())
    }

    pub fn version(&self) -> u64 {
        self.changes.load(Ordering::SeqCst)
    }

    pub fn is_empty(&self) -> bool {
        self.keys.read().is_empty()
    }

    pub fn has(&self, key: &[u8]) -> bool {
        self.keys.read().contains(key)
    }

    pub fn has_txid(&self, txid: bitcoin::Txid) -> bool {
        self.has(&key_of_txid(Txid::from_wire(*txid.as_ref())))
    }

    /// By its txid, or by who signed it.
    pub fn hides(&self, Transaction { raw, spent, .. }: &Transaction) -> bool {
        let Some(Ok(parsed)) = (!self.is_empty()).then(|| memo_decoder::Transaction::parse(raw))
        else {
            return false;
        };
        let spent = Vec::from_iter(spent.iter().map(|it| Some(&*it.as_ref()?.script)));
        self.has(&key_of_txid(parsed.txid()))
            || parsed
                .signer(&spent)
                .is_some_and(|it| self.has(&key_of_account(it.key_hash)))
    }

    /// The keys, each behind `prefix`, that lie in a range which starts with it.
    pub fn scan(&self, prefix: &[u8], range: &KeyRange) -> Vec<Vec<u8>> {
        let start = &range.start[prefix.len()..];
        let end = range.end.and_then(|it| it.strip_prefix(prefix));
        let keys = self.keys.read();
        let found = keys.range::<[u8], _>((
            Included(start),
            end.map_or(Unbounded, |it| Excluded(it.max(start))),
        ));
        let whole = found.map(|key| [prefix, key].concat());
        match range.reverse {
            true => whole.rev().take(range.limit as usize).collect(),
            false => whole.take(range.limit as usize).collect(),
        }
    }
}

/// Its key, and its usual spelling.
pub fn parse(text: &str, network: Network) -> Result<(Vec<u8>, String)> {
    if let Ok(txid) = text.trim().parse::<Txid>() {
        return Ok((key_of_txid(txid), txid.to_string()));
    }
    let address = Address::parse(text, network).map_err(|error| {
        anyhow!("{text:?} is neither a txid of 64 hex digits nor an address: {error}")
    })?;
    let account = (address.key_hash())
        .ok_or_else(|| anyhow!("{address} is a script's address, and signs nothing"))?;
    Ok((key_of_account(account), address.to_string()))
}

fn key_of_txid(txid: Txid) -> Vec<u8> {
    [&[0][..], &txid.to_display()].concat()
}

fn key_of_account(KeyHash(hash): KeyHash) -> Vec<u8> {
    [&[1][..], &hash].concat()
}
