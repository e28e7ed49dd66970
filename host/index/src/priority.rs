//! Lets requests go before work in the background.
//!
//! A low priority alone still lets a request wait milliseconds for a core, and so does the idle
//! class, which would also starve a replay on a busy host. So while requests come, that work is kept
//! off one core.

use std::time::{Duration, Instant};

use memo_health::{METRICS, Shutdown, Stage};

const NICENESS: i32 = 10;
const WATCH_INTERVAL: Duration = Duration::from_millis(100);
const CONFINE_INTERVAL: Duration = Duration::from_millis(500);
/// The core is given back after so many intervals without a request.
const QUIET_INTERVALS: u32 = 5;

/// Linux lowers this thread and those that it starts, for good. Other systems would lower the whole
/// process, so there it does nothing.
pub fn lower() {
    if cfg!(target_os = "linux") {
        let _ = rustix::process::nice(NICENESS);
    }
}

/// Returns on shutdown.
pub fn spare_a_core_for_requests(shutdown: &Shutdown) {
    let requests = || (METRICS.cached_replies.get(), Stage::Query.seconds());
    let (mut seen, mut quiet, mut confined) = (requests(), u32::MAX, Instant::now());
    while shutdown.sleep(WATCH_INTERVAL) {
        let was_quiet = quiet >= QUIET_INTERVALS;
        quiet = match std::mem::replace(&mut seen, requests()) == seen {
            true => quiet.saturating_add(1),
            false => 0,
        };
        let is_quiet = quiet >= QUIET_INTERVALS;
        // Also now and then, since a thread may have been lowered meanwhile.
        if is_quiet != was_quiet || !is_quiet && confined.elapsed() >= CONFINE_INTERVAL {
            let _ = confine_lowered_threads(!is_quiet);
            confined = Instant::now();
        }
    }
}

/// To the cores that this thread may use, or to all but one of them.
#[cfg(target_os = "linux")]
fn confine_lowered_threads(spares_one: bool) -> std::io::Result<()> {
    use rustix::process::{Pid, getpriority_process};
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

    let (mut cores, usual) = (sched_getaffinity(None)?, getpriority_process(None)?);
    if spares_one
        && cores.count() > 1
        && let Some(first) = (0..CpuSet::MAX_CPU).find(|&it| cores.is_set(it))
    {
        cores.unset(first);
    }
    for thread in std::fs::read_dir("/proc/self/task")? {
        let id = thread?.file_name().to_string_lossy().parse().ok();
        if let Some(id) = id.and_then(Pid::from_raw)
            && getpriority_process(Some(id)).is_ok_and(|it| it > usual)
        {
            // It may have ended.
            let _ = sched_setaffinity(Some(id), &cores);
        }
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn confine_lowered_threads(_: bool) -> std::io::Result<()> {
    Ok(())
}
