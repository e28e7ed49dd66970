//! `q` on a terminal stops the host.

use std::io;
use std::time::Duration;

use memo_health::Shutdown;
use rustix::io::{ioctl_fionread, read};
use rustix::process::getpgrp;
use rustix::termios::{LocalModes, OptionalActions, Termios, tcgetattr, tcgetpgrp, tcsetattr};

const WATCH_INTERVAL: Duration = Duration::from_millis(100);

/// Gives the terminal its settings back when dropped.
pub struct Keys(Termios);

impl Keys {
    /// `None` unless the host has a terminal's foreground.
    pub fn unbuffer() -> Option<Self> {
        if !is_in_foreground() {
            return None;
        }
        let original = tcgetattr(io::stdin()).ok()?;
        let mut unbuffered = original.clone();
        unbuffered
            .local_modes
            .remove(LocalModes::ICANON | LocalModes::ECHO);
        tcsetattr(io::stdin(), OptionalActions::Now, &unbuffered).ok()?;
        Some(Self(original))
    }
}

impl Drop for Keys {
    fn drop(&mut self) {
        if is_in_foreground() {
            let _ = tcsetattr(io::stdin(), OptionalActions::Now, &self.0);
        }
    }
}

/// Returns whether `q` came before the shutdown.
pub fn wait_for_q(shutdown: &Shutdown) -> bool {
    while shutdown.sleep(WATCH_INTERVAL) {
        if was_q_typed() {
            return true;
        }
    }
    false
}

/// It never waits in a read, since the host may be sent to the background meanwhile.
fn was_q_typed() -> bool {
    let mut keys = [0; 64];
    is_in_foreground()
        && ioctl_fionread(io::stdin()).is_ok_and(|waiting| waiting > 0)
        && read(io::stdin(), &mut keys)
            .is_ok_and(|count| keys[..count].iter().any(|key| b"qQ".contains(key)))
}

/// A background job that touched its terminal would be suspended.
fn is_in_foreground() -> bool {
    tcgetpgrp(io::stdin()).is_ok_and(|group| group == getpgrp())
}
