//! Limits on what all requests in the sandbox use together. Without them, each of 32 requests could
//! take its own limit of memory.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::available_parallelism;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// A request has this much memory to itself, which is enough for an ordinary page.
const OWN_MEMORY_BYTES: usize = 3 << 20;
/// The pool for memory above each request's own. One request at a time may exceed it.
const POOL_BYTES: usize = 64 << 20;
/// A request that has read more than this, about 200,000 rows, needs a permit. There is one for
/// every two cores, so that deep pages leave the rest to ordinary ones and to blocks.
const OWN_DATA_BYTES: u64 = 32 << 20;
/// How many requests may wait for a permit, and for how long. They hold their slots meanwhile.
const WAITING: (usize, Duration) = (4, Duration::from_secs(2));

static POOL_USED: AtomicUsize = AtomicUsize::new(0);
static MEMORY_PERMITS: Semaphore = Semaphore::new(1);
static DATA_PERMITS: LazyLock<Semaphore> = LazyLock::new(|| {
    Semaphore::new(available_parallelism().map_or(1, |cores| cores.get().div_ceil(2)))
});

/// The host is overloaded. Neither the request nor the plugin is at fault.
#[derive(Debug, thiserror::Error)]
#[error("the host is busy with {0}: try again shortly")]
pub struct Busy(pub &'static str);

/// What one request holds of these totals. It is given back when it is dropped.
#[derive(Default)]
pub struct Reservation {
    pooled_bytes: usize,
    memory_permit: Option<Permit>,
    data_permit: Option<Permit>,
}

impl Reservation {
    /// For a memory that is to have `bytes` in all.
    pub fn grow_to(&mut self, bytes: usize) -> Result<(), Busy> {
        let more = bytes.saturating_sub(OWN_MEMORY_BYTES + self.pooled_bytes);
        if more == 0 || self.memory_permit.is_some() {
            return Ok(());
        }
        let take = |used: usize| Some(used + more).filter(|&used| used <= POOL_BYTES);
        match POOL_USED.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take) {
            Ok(_) => self.pooled_bytes += more,
            Err(_) => self.memory_permit = Some(MEMORY_PERMITS.take()?),
        }
        Ok(())
    }

    pub fn has_read(&mut self, bytes: u64) -> Result<(), Busy> {
        if bytes > OWN_DATA_BYTES && self.data_permit.is_none() && self.memory_permit.is_none() {
            self.data_permit = Some(DATA_PERMITS.take()?);
        }
        Ok(())
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        POOL_USED.fetch_sub(self.pooled_bytes, Ordering::Relaxed);
    }
}

struct Semaphore {
    count: usize,
    /// The number of permits that are taken, and of requests that wait.
    state: Mutex<(usize, usize)>,
    returned: Condvar,
}

struct Permit(&'static Semaphore);

impl Semaphore {
    const fn new(count: usize) -> Self {
        Self {
            count,
            state: Mutex::new((0, 0)),
            returned: Condvar::new(),
        }
    }

    fn take(&'static self) -> Result<Permit, Busy> {
        let ((most_waiting, timeout), mut state) = (WAITING, self.state.lock());
        let is_full = |&mut (taken, _): &mut (usize, usize)| taken == self.count;
        if state.1 < most_waiting {
            state.1 += 1;
            self.returned.wait_while_for(&mut state, is_full, timeout);
            state.1 -= 1;
        }
        if is_full(&mut state) {
            return Err(Busy("other large requests"));
        }
        state.0 += 1;
        Ok(Permit(self))
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.0.state.lock().0 -= 1;
        self.0.returned.notify_one();
    }
}
