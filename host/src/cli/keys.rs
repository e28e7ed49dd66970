//! `q` on a terminal stops the host.

use std::io::{self, Read};
use std::thread;

use rustix::process::getpgrp;
use rustix::termios::{LocalModes, OptionalActions, Termios, tcgetattr, tcgetpgrp, tcsetattr};

/// Gives the terminal its settings back when dropped.
pub struct Keys(Termios);

impl Keys {
    /// `None` unless the host has a terminal's foreground: a background job that
    /// touched its terminal would be suspended.
    pub fn watch(on_quit: impl FnOnce() + Send + 'static) -> Option<Self> {
        tcgetpgrp(io::stdin())
            .ok()
            .filter(|&group| group == getpgrp())?;
        let original = tcgetattr(io::stdin()).ok()?;
        let mut unbuffered = original.clone();
        unbuffered
            .local_modes
            .remove(LocalModes::ICANON | LocalModes::ECHO);
        tcsetattr(io::stdin(), OptionalActions::Now, &unbuffered).ok()?;
        thread::spawn(move || {
            let mut keys = io::stdin().lock().bytes().map_while(Result::ok);
            if keys.any(|key| key.eq_ignore_ascii_case(&b'q')) {
                on_quit();
            }
        });
        Some(Self(original))
    }
}

impl Drop for Keys {
    fn drop(&mut self) {
        let _ = tcsetattr(io::stdin(), OptionalActions::Now, &self.0);
    }
}
