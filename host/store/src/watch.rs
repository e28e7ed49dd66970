//! Storage errors that waiting does not cure. They end the host, since opening the database anew
//! is the only way to recover.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::database::Database;
use crate::database::damage::{ReadError, is_out_of_space};

/// Reads that keep failing are tried for this long.
const RETRY_TIME: Duration = Duration::from_secs(20);

/// Watches one piece of work that is retried.
pub struct StorageWatch {
    database: Arc<Database>,
    failing_since: Option<Instant>,
}

impl StorageWatch {
    pub(crate) fn new(database: Arc<Database>) -> Self {
        Self {
            database,
            failing_since: None,
        }
    }

    /// Gives the database up once storage has been the cause of every failure for a while.
    pub fn note<T>(&mut self, outcome: &Result<T>) {
        let error = outcome.as_ref().err().filter(|error| needs_restart(error));
        let since = self.failing_since.take().unwrap_or_else(Instant::now);
        if let Some(error) = error {
            self.failing_since = Some(since);
            if since.elapsed() >= RETRY_TIME {
                self.database.damage.give_up(format!("{error:#}"));
            }
        }
    }
}

fn needs_restart(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        (cause.downcast_ref()).is_some_and(|it: &ReadError| !it.is_repairable)
            || cause.downcast_ref().is_some_and(|it| !is_out_of_space(it))
    })
}
