//! What the requests in the sandbox may use together. Each has its own limits too, but those
//! allow one request more than all may have at once.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::available_parallelism;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// A request has this much memory to itself, which is enough for an ordinary page.
const OWN_MEMORY_BYTES: usize = 3 << 20;
/// What they need beyond that comes from this. One request at a time may go past it.
const POOL_BYTES: usize = 64 << 20;
/// A request that has read more than this, about 200,000 rows, takes a turn. There is one for
/// every two cores, so that deep pages leave the rest to ordinary ones and to blocks.
const OWN_DATA_BYTES: u64 = 32 << 20;
/// So many requests wait for a turn, for so long. They hold their slots meanwhile.
const WAITING: (usize, Duration) = (4, Duration::from_secs(2));

static POOL_USED: AtomicUsize = AtomicUsize::new(0);
static MEMORY_TURNS: Turns = Turns::new(1);
static DATA_TURNS: LazyLock<Turns> = LazyLock::new(|| {
    Turns::new(available_parallelism().map_or(1, |cores| cores.get().div_ceil(2)))
});

/// A refusal that says nothing against the request or the plugin.
#[derive(Debug, thiserror::Error)]
#[error("the host is busy with {0}: try again shortly")]
pub struct Busy(pub &'static str);

/// One request's part, which is given back when it is dropped.
#[derive(Default)]
pub struct Share {
    pooled_bytes: usize,
    memory_turn: Option<Turn>,
    data_turn: Option<Turn>,
}

impl Share {
    /// For a memory that is to have `bytes` in all.
    pub fn grow_to(&mut self, bytes: usize) -> Result<(), Busy> {
        let more = bytes.saturating_sub(OWN_MEMORY_BYTES + self.pooled_bytes);
        if more == 0 || self.memory_turn.is_some() {
            return Ok(());
        }
        let take = |used: usize| Some(used + more).filter(|&used| used <= POOL_BYTES);
        match POOL_USED.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take) {
            Ok(_) => self.pooled_bytes += more,
            Err(_) => self.memory_turn = Some(MEMORY_TURNS.take()?),
        }
        Ok(())
    }

    pub fn has_read(&mut self, bytes: u64) -> Result<(), Busy> {
        if bytes > OWN_DATA_BYTES && self.data_turn.is_none() && self.memory_turn.is_none() {
            self.data_turn = Some(DATA_TURNS.take()?);
        }
        Ok(())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        POOL_USED.fetch_sub(self.pooled_bytes, Ordering::Relaxed);
    }
}

struct Turns {
    count: usize,
    /// Those that are taken, and the requests that wait.
    state: Mutex<(usize, usize)>,
    returned: Condvar,
}

struct Turn(&'static Turns);

impl Turns {
    const fn new(count: usize) -> Self {
        Self {
            count,
            state: Mutex::new((0, 0)),
            returned: Condvar::new(),
        }
    }

    fn take(&'static self) -> Result<Turn, Busy> {
        let ((most_waiting, patience), mut state) = (WAITING, self.state.lock());
        let is_full = |&mut (taken, _): &mut (usize, usize)| taken == self.count;
        if state.1 < most_waiting {
            state.1 += 1;
            self.returned.wait_while_for(&mut state, is_full, patience);
            state.1 -= 1;
        }
        if is_full(&mut state) {
            return Err(Busy("other large requests"));
        }
        state.0 += 1;
        Ok(Turn(self))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.0.state.lock().0 -= 1;
        self.0.returned.notify_one();
    }
}
