//! Brings a generation up to the archive's tip on a thread of its own, while another serves.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use memo_health::{Outage, Shutdown};
use memo_sandbox::{Plugin, PluginReport};
use memo_store::Store;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::confirmed::{ConfirmedState, STEP_TIME};
use super::scan::{self, Rescanner};

/// How soon a step that failed is tried again, in case the cause has passed.
pub const RETRY_INTERVAL: Duration = Duration::from_secs(5);
/// On a machine that is kept busy, a replay gets about a tenth of a core.
/// Steps are long because each ends by waiting for its writes. A crash loses one step at most.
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
pub struct ReplayHandle {
    pub plugin: Arc<Plugin>,
    pub purpose: Purpose,
    height: Mutex<Option<u32>>,
    scanning: Mutex<Option<u32>>,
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
    /// While blocks are fetched again for a feature, the height that is next.
    #[serde(default)]
    pub scanning: Option<u32>,
}

pub enum ReplayOutcome {
    AtTip(Box<ConfirmedState>),
    /// The archive has changed under what it had applied.
    Outdated,
    Cancelled,
}

pub struct Replay {
    pub handle: Arc<ReplayHandle>,
    has_ended: Arc<AtomicBool>,
    thread: JoinHandle<Result<ReplayOutcome>>,
}

pub type OnEnd = Arc<dyn Fn() + Send + Sync>;

#[derive(Default)]
pub struct ReplayHealth {
    current: Mutex<Option<Arc<ReplayHandle>>>,
    pub(super) rebuilding: Outage,
}

impl ReplayHealth {
    /// The replay that is under way.
    pub fn current(&self) -> Option<Arc<ReplayHandle>> {
        self.current.lock().clone()
    }

    /// Why a rebuild is failing.
    pub fn failure(&self) -> Option<String> {
        self.rebuilding.reason()
    }

    pub(super) fn set_current(&self, handle: Option<Arc<ReplayHandle>>) {
        *self.current.lock() = handle;
    }
}

impl ReplayHandle {
    pub fn new(plugin: Arc<Plugin>, purpose: Purpose) -> Arc<Self> {
        Arc::new(Self {
            plugin,
            purpose,
            height: Mutex::default(),
            scanning: Mutex::default(),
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
            scanning: *self.scanning.lock(),
        }
    }
}

impl Replay {
    pub fn start(
        handle: Arc<ReplayHandle>,
        confirmed: ConfirmedState,
        (store, health, rescanner): (Store, Arc<ReplayHealth>, Arc<dyn Rescanner>),
        on_end: OnEnd,
    ) -> Result<Self> {
        let has_ended = Arc::new(AtomicBool::new(false));
        let thread = thread::Builder::new().name("replay".into()).spawn({
            let (handle, has_ended) = (handle.clone(), has_ended.clone());
            move || {
                crate::priority::lower();
                let work = AssertUnwindSafe(|| {
                    let (wanted, source) = (&handle.plugin.prefixes, (&store.archive, &*rescanner));
                    let progress = |height| *handle.scanning.lock() = Some(height);
                    scan::widen(source, wanted, &handle.cancelled, progress)?;
                    *handle.scanning.lock() = None;
                    run(&handle, confirmed, &store, &health)
                });
                let ending = catch_unwind(work);
                has_ended.store(true, Ordering::SeqCst);
                on_end();
                ending.unwrap_or_else(|panic| resume_unwind(panic))
            }
        })?;
        Ok(Self {
            handle,
            has_ended,
            thread,
        })
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended.load(Ordering::SeqCst)
    }

    pub fn join(self) -> Result<ReplayOutcome> {
        (self.thread.join()).unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Waits for the block that is under way.
    pub fn stop(self) {
        self.handle.cancel();
        let _ = self.join();
    }
}

fn run(
    handle: &ReplayHandle,
    mut confirmed: ConfirmedState,
    store: &Store,
    health: &ReplayHealth,
) -> Result<ReplayOutcome> {
    let mut storage = store.watch();
    while !handle.cancelled.is_requested() {
        let chain = store.archive.chain()?.context("nothing is archived")?;
        if !confirmed.fits(&chain)? {
            return Ok(ReplayOutcome::Outdated);
        }
        let started = Instant::now();
        let advanced = confirmed.advance_until(&chain, |height| {
            *handle.height.lock() = Some(height);
            handle.cancelled.is_requested() || started.elapsed() >= LONG_STEP_TIME
        });
        *handle.height.lock() = confirmed.tip().map(|tip| tip.height);
        // The archive may have grown during a long step, and the switch must have little left to do.
        let is_at_tip = confirmed.tip() == chain.tip() && started.elapsed() < STEP_TIME;
        storage.note(&advanced);
        match advanced {
            Err(error) if handle.purpose == Purpose::Rebuild => {
                health.rebuilding.failed(format!("{error:#}"));
                let _ = handle.cancelled.sleep(RETRY_INTERVAL);
            }
            Err(error) => return Err(error),
            Ok(()) if is_at_tip && !handle.cancelled.is_requested() => {
                return Ok(ReplayOutcome::AtTip(Box::new(confirmed)));
            }
            Ok(()) => health.rebuilding.recovered("rebuilding has resumed"),
        }
    }
    Ok(ReplayOutcome::Cancelled)
}
