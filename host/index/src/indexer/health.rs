//! How the indexer is doing.

use std::time::Duration;

use memo_health::Outage;
use parking_lot::Mutex;

#[derive(Default)]
pub struct IndexerHealth {
    /// The archive is damaged, which nothing here can repair.
    pub(super) archive_damage: Outage,
    pub(super) indexing: Outage,
    /// Applying pending transactions.
    pub(super) layering: Outage,
    pub(super) published: Mutex<Published>,
}

/// As of the last view.
#[derive(Clone, Copy, Default)]
pub struct Published {
    pub has_mempool: bool,
    /// Pending transactions on which the plugin has failed.
    pub failed: usize,
    /// From learning of the latest tip to serving it.
    pub block_delay: Option<Duration>,
    /// The same for the latest pending transaction.
    pub pending_delay: Option<Duration>,
}

impl IndexerHealth {
    pub fn archive_damage(&self) -> Option<String> {
        self.archive_damage.reason()
    }

    pub fn block_failure(&self) -> Option<String> {
        self.indexing.reason()
    }

    pub fn pending_failure(&self) -> Option<String> {
        self.layering.reason()
    }

    pub fn published(&self) -> Published {
        *self.published.lock()
    }
}
