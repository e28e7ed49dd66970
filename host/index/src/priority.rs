//! Lets requests go before work in the background.

const NICENESS: i32 = 10;

/// Linux lowers this thread and those that it starts, for good. Other systems would lower the whole
/// process, so there it does nothing.
pub fn lower() {
    if cfg!(target_os = "linux") {
        let _ = rustix::process::nice(NICENESS);
    }
}
