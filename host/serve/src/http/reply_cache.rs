//! The plugin's finished replies for the newest view. Requests that come together share one computation.

use std::collections::HashMap;
use std::sync::Arc;

use memo_health::METRICS;
use memo_index::{Index, Version};
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::finished::{Finished, LARGE_REPLY_BYTES};

/// Bodies also count against the budget of unread replies, so this is well below that.
const CACHED_BYTES: usize = 12 << 20;
/// What an entry takes besides its key and its body.
const ENTRY_BYTES: usize = 1024;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    /// The path and the query.
    pub url: String,
    pub is_gzipped: bool,
}

type Slot = Arc<OnceCell<Finished>>;

#[derive(Default)]
pub struct ReplyCache(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    version: Option<Version>,
    slots: HashMap<Key, Slot>,
    bytes: usize,
}

impl ReplyCache {
    /// `compute` must read the view that is the newest when it runs. So a reply is never older than its request.
    pub async fn get(
        &self,
        index: &Index,
        key: Key,
        compute: impl Future<Output = Finished>,
    ) -> Finished {
        let slot = self.slot(index, &key);
        let mut is_computed = false;
        let first = || {
            is_computed = true;
            compute
        };
        let reply = slot.get_or_init(first).await.clone();
        match is_computed {
            true => self.admit(&key, &slot, &reply),
            false => METRICS.cached_replies.inc(),
        }
        reply
    }

    fn slot(&self, index: &Index, key: &Key) -> Slot {
        let mut entries = self.0.lock();
        // Under the lock, so that the version never goes back.
        let version = index.version();
        // Emptying it whole costs each popular page one more computation, and needs no record of use.
        if entries.version != version || entries.bytes > CACHED_BYTES {
            *entries = Entries {
                version,
                ..Entries::default()
            };
        }
        if let Some(slot) = entries.slots.get(key) {
            return slot.clone();
        }
        entries.bytes += ENTRY_BYTES + key.url.len();
        entries.slots.entry(key.clone()).or_default().clone()
    }

    fn admit(&self, key: &Key, slot: &Slot, reply: &Finished) {
        let mut entries = self.0.lock();
        if entries
            .slots
            .get(key)
            .is_some_and(|it| Arc::ptr_eq(it, slot))
        {
            // A large reply is shared only with the requests that waited for it.
            match reply.bytes() {
                bytes @ ..=LARGE_REPLY_BYTES if reply.is_repeatable() => entries.bytes += bytes,
                _ => _ = entries.slots.remove(key),
            }
        }
    }
}
