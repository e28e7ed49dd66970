//! Limits on the memory that all clients hold together.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::body::Bytes;
use tokio::sync::Notify;

/// It takes charges until it is used up, so the last one may overdraw it.
pub struct Budget {
    limit: usize,
    used: AtomicUsize,
    freed: Notify,
}

/// Bytes of a budget, which are given back when this is dropped.
pub struct Charge {
    budget: Arc<Budget>,
    bytes: usize,
}

impl Budget {
    pub fn of(limit: usize) -> Arc<Self> {
        Arc::new(Self {
            limit,
            used: AtomicUsize::new(0),
            freed: Notify::new(),
        })
    }

    pub fn has_room(&self) -> bool {
        self.used.load(Ordering::SeqCst) < self.limit
    }

    pub async fn wait_for_room(&self) {
        loop {
            let freed = self.freed.notified();
            if self.has_room() {
                return;
            }
            freed.await;
        }
    }

    pub fn charge(self: &Arc<Self>, bytes: usize) -> Charge {
        self.used.fetch_add(bytes, Ordering::SeqCst);
        Charge {
            budget: self.clone(),
            bytes,
        }
    }

    /// Charges for `data` until the server has written it, or the connection has ended.
    pub fn hold(self: &Arc<Self>, data: Vec<u8>) -> Bytes {
        struct Held {
            data: Vec<u8>,
            _charge: Charge,
        }
        impl AsRef<[u8]> for Held {
            fn as_ref(&self) -> &[u8] {
                &self.data
            }
        }
        Bytes::from_owner(Held {
            _charge: self.charge(data.capacity()),
            data,
        })
    }
}

impl Charge {
    pub fn add(&mut self, bytes: usize) {
        self.budget.used.fetch_add(bytes, Ordering::SeqCst);
        self.bytes += bytes;
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        if self.budget.used.fetch_sub(self.bytes, Ordering::SeqCst) >= self.budget.limit {
            self.budget.freed.notify_waiters();
        }
    }
}
