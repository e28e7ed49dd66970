//! Logs go to standard error, above the progress bar if there is one.

use std::io::{self, IsTerminal, Write};

use indicatif::MultiProgress;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::settings::{LogFormat, Settings};

pub fn start(settings: &Settings, bars: MultiProgress) {
    let lines = tracing_subscriber::fmt::layer()
        .with_target(false)
        .with_ansi(io::stderr().is_terminal())
        .with_writer(move || AboveBars(bars.clone()));
    let lines = match settings.log_format {
        LogFormat::Plain => lines.boxed(),
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
    };
    let level = if settings.debug_level > 0 {
        Level::DEBUG
    } else {
        Level::INFO
    };
    // Libraries log requests, credentials included, at their finer levels.
    let filter = Targets::new()
        .with_default(Level::WARN)
        .with_target("memo_", level);
    tracing_subscriber::registry()
        .with(lines)
        .with(filter)
        .init();
}

struct AboveBars(MultiProgress);

impl Write for AboveBars {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        // A log that cannot be written is no reason to stop.
        let _ = self.0.suspend(|| io::stderr().write_all(line));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
