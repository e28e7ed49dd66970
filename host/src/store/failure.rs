//! Storage errors that waiting does not cure. They end the host, since opening the database anew
//! is the only way to recover.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::Database;
use super::damage::is_out_of_space;

/// Reads that keep failing are tried for this long.
const PATIENCE: Duration = Duration::from_secs(20);

/// A failed read, which is no fault of the plugin that asked for it.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ReadError {
    pub(super) message: String,
    /// It met damaged state, which a rebuild replaces.
    pub(super) is_repairable: bool,
}

/// Watches one piece of work that is retried.
#[derive(Default)]
pub struct StorageWatch {
    failing_since: Option<Instant>,
}

impl StorageWatch {
    /// Gives the database up once storage has been the cause of every failure for a while.
    pub fn note<T>(&mut self, database: &Database, outcome: &Result<T>) {
        let error = outcome.as_ref().err().filter(|error| needs_restart(error));
        let since = self.failing_since.take().unwrap_or_else(Instant::now);
        if let Some(error) = error {
            self.failing_since = Some(since);
            if since.elapsed() >= PATIENCE {
                database.give_up(format!("{error:#}"));
            }
        }
    }
}

impl Database {
    /// Why the database is of no further use to this process.
    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    pub(super) fn give_up(&self, reason: String) {
        self.failure.get_or_init(|| reason);
    }
}

fn needs_restart(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        (cause.downcast_ref()).is_some_and(|it: &ReadError| !it.is_repairable)
            || cause.downcast_ref().is_some_and(|it| !is_out_of_space(it))
    })
}
