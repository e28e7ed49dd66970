//! Brings a generation up to the archive's tip on a thread of its own, while another serves.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::confirmed::STEP_TIME;
use super::indexer::RETRY_INTERVAL;
use super::{Confirmed, Update};
use crate::sandbox::{Plugin, PluginReport};
use crate::shutdown::Shutdown;
use crate::status::Status;
use crate::store::{Database, StorageWatch};

/// On a machine that is kept busy, a replay gets about a tenth of a core.
const NICENESS: i32 = 10;
/// Each step ends by waiting for its writes. A crash loses one at most.
const LONG_STEP_TIME: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Purpose {
    /// Another plugin. It ends at its first failure.
    Swap,
    /// The same plugin, whose state no longer fits the archive. It retries.
    Rebuild,
}

/// How others watch a replay, and end it.
pub struct Ticket {
    pub plugin: Arc<Plugin>,
    pub purpose: Purpose,
    height: Mutex<Option<u32>>,
    cancelled: Shutdown,
    /// Set once the plugin serves, or never will.
    pub outcome: OnceLock<Result<(), String>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReplayReport {
    pub purpose: Purpose,
    pub plugin: PluginReport,
    pub height: Option<u32>,
}

pub enum Ending {
    AtTip(Box<Confirmed>),
    /// The archive has changed under what it had applied.
    Outdated,
    Cancelled,
}

pub struct Replay {
    pub ticket: Arc<Ticket>,
    has_ended: Arc<AtomicBool>,
    thread: JoinHandle<Result<Ending>>,
}

impl Ticket {
    pub fn new(plugin: Arc<Plugin>, purpose: Purpose) -> Arc<Self> {
        Arc::new(Self {
            plugin,
            purpose,
            height: Mutex::default(),
            cancelled: Shutdown::default(),
            outcome: OnceLock::new(),
        })
    }

    pub fn cancel(&self) {
        self.cancelled.request();
    }

    pub fn report(&self) -> ReplayReport {
        ReplayReport {
            purpose: self.purpose,
            plugin: self.plugin.report(),
            height: *self.height.lock(),
        }
    }
}

impl Replay {
    pub fn start(
        ticket: Arc<Ticket>,
        confirmed: Confirmed,
        (database, status): (Arc<Database>, Arc<Status>),
        indexer: Sender<Update>,
    ) -> Result<Self> {
        let has_ended = Arc::new(AtomicBool::new(false));
        let thread = thread::Builder::new().name("replay".into()).spawn({
            let (ticket, has_ended) = (ticket.clone(), has_ended.clone());
            move || {
                // Readers go first. Only on Linux is this the thread's own, and its writers'.
                if cfg!(target_os = "linux") {
                    let _ = rustix::process::nice(NICENESS);
                }
                let work = AssertUnwindSafe(|| run(&ticket, confirmed, &database, &status));
                let ending = catch_unwind(work);
                has_ended.store(true, Ordering::SeqCst);
                let _ = indexer.send(Update::Replayed);
                ending.unwrap_or_else(|panic| resume_unwind(panic))
            }
        })?;
        Ok(Self {
            ticket,
            has_ended,
            thread,
        })
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended.load(Ordering::SeqCst)
    }

    pub fn join(self) -> Result<Ending> {
        (self.thread.join()).unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Waits for the block that is under way.
    pub fn stop(self) {
        self.ticket.cancel();
        let _ = self.join();
    }
}

fn run(
    ticket: &Ticket,
    mut confirmed: Confirmed,
    database: &Arc<Database>,
    status: &Status,
) -> Result<Ending> {
    let mut storage = StorageWatch::default();
    while !ticket.cancelled.is_requested() {
        let chain = database.chain()?.context("nothing is archived")?;
        if !confirmed.fits(&chain)? {
            return Ok(Ending::Outdated);
        }
        let started = Instant::now();
        let advanced = confirmed.advance_until(&chain, |height| {
            *ticket.height.lock() = Some(height);
            ticket.cancelled.is_requested() || started.elapsed() >= LONG_STEP_TIME
        });
        *ticket.height.lock() = confirmed.tip().map(|tip| tip.height);
        // After a long step the archive may be further, and the switch has time for a short one.
        let is_at_tip = confirmed.tip() == chain.tip() && started.elapsed() < STEP_TIME;
        storage.note(database, &advanced);
        match advanced {
            Err(error) if ticket.purpose == Purpose::Rebuild => {
                status.rebuilding.failed(format!("{error:#}"));
                let _ = ticket.cancelled.sleep(RETRY_INTERVAL);
            }
            Err(error) => return Err(error),
            Ok(()) if is_at_tip && !ticket.cancelled.is_requested() => {
                return Ok(Ending::AtTip(Box::new(confirmed)));
            }
            Ok(()) => status.rebuilding.recovered("rebuilding has resumed"),
        }
    }
    Ok(Ending::Cancelled)
}
