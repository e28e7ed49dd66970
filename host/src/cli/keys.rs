//! `q` on a terminal stops the host.

use std::time::Duration;
use std::{io, thread};

use rustix::io::{ioctl_fionread, read};
use rustix::process::getpgrp;
use rustix::termios::{LocalModes, OptionalActions, Termios, tcgetattr, tcgetpgrp, tcsetattr};

const WATCH_INTERVAL: Duration = Duration::from_millis(100);

/// Gives the terminal its settings back when dropped.
pub struct Keys(Termios);

impl Keys {
    /// `None` unless the host has a terminal's foreground.
    pub fn watch(on_quit: impl FnOnce() + Send + 'static) -> Option<Self> {
        if !is_in_foreground() {
            return None;
        }
        let original = tcgetattr(io::stdin()).ok()?;
        let mut unbuffered = original.clone();
        unbuffered
            .local_modes
            .remove(LocalModes::ICANON | LocalModes::ECHO);
        tcsetattr(io::stdin(), OptionalActions::Now, &unbuffered).ok()?;
        thread::spawn(move || {
            while !was_q_typed() {
                thread::sleep(WATCH_INTERVAL);
            }
            on_quit();
        });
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
