//! What one call into a plugin may use. `docs/plugins.md` repeats the figures.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
pub use memo_primitives::KEY_BYTES;

use crate::contract::types::{Event, Response, Subscription};
use crate::reservation::Reservation;

pub const FILE_BYTES: usize = 16 << 20;
pub const MEMORY_BYTES: usize = 512 << 20;
pub const STACK_BYTES: usize = 512 << 10;
pub const TABLE_ELEMENTS: usize = 20_000;
pub const VALUE_BYTES: usize = 4 << 20;
pub const SCAN_ROWS: u32 = 10_000;
const REPLY_BYTES: usize = 64 << 20;
/// Requests in the sandbox at once; more wait their turn.
pub const CONCURRENT_REQUESTS: usize = 32;
pub const CONCURRENT_CATCH_UPS: usize = 4;
pub const CONCURRENT_RENEWALS: usize = 4;
/// GraphQL queries that wait for the source, and subscriptions that do.
pub const CONCURRENT_LOOKUPS: (usize, usize) = (4, 2);
const SUBSCRIPTION_BYTES: usize = 16 << 20;

/// Each key or row costs this much of the data allowance, besides its bytes.
const ITEM_COST: u64 = 128;
const REQUEST_DATA_BYTES: u64 = 512 << 20;
/// For all the levels of a GraphQL query: about 50,000 actions, which take under a second to read.
const GRAPH_DATA_BYTES: u64 = 24 << 20;
const GRAPH_FUEL: u64 = 2_000_000_000;
const REQUEST_TIME: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
#[error("it {0}")]
pub struct Exhausted(&'static str);

pub struct Budget {
    /// About one unit per WASM instruction.
    pub fuel: u64,
    /// Bytes read and written.
    data: u64,
    used_data: u64,
    deadline: Option<Instant>,
    /// Its part of the common limits. Only a client's request has one.
    pub reservation: Option<Reservation>,
}

impl Budget {
    /// A function of the transaction alone, so every machine reaches the same verdict.
    pub fn for_transaction(size: usize) -> Self {
        Self {
            fuel: 100_000_000 + 20_000 * size as u64,
            data: (16 << 20) + 1024 * size as u64,
            used_data: 0,
            deadline: None,
            reservation: None,
        }
    }

    /// The least that any transaction has, so that a run gets no further than its transactions would.
    pub fn for_run() -> Self {
        Self::for_transaction(0)
    }

    pub fn for_announcement() -> Self {
        Self {
            fuel: 10_000_000_000,
            data: REQUEST_DATA_BYTES,
            used_data: 0,
            deadline: Some(Instant::now() + REQUEST_TIME),
            reservation: None,
        }
    }

    pub fn for_request() -> Self {
        Self {
            reservation: Some(Reservation::default()),
            ..Self::for_announcement()
        }
    }

    pub fn for_graph() -> Self {
        Self {
            fuel: GRAPH_FUEL,
            data: GRAPH_DATA_BYTES,
            ..Self::for_request()
        }
    }

    /// For a further call to the same instance, which may come after a wait for the source.
    pub fn restart_clock(&mut self) {
        self.deadline = Some(Instant::now() + REQUEST_TIME);
    }

    pub fn charge(&mut self, bytes: usize) -> Result<()> {
        self.used_data += ITEM_COST + bytes as u64;
        ensure!(
            self.used_data <= self.data,
            Exhausted("used up its allowance of data")
        );
        if let Some(reservation) = &mut self.reservation {
            reservation.has_read(self.used_data)?;
        }
        Ok(())
    }

    pub fn check_time(&self) -> wasmtime::Result<()> {
        let in_time = self.deadline.is_none_or(|end| Instant::now() < end);
        wasmtime::ensure!(in_time, Exhausted("ran out of time"));
        Ok(())
    }
}

pub fn check_reply(reply: &Response) -> Result<()> {
    let headers = reply
        .headers
        .iter()
        .map(|(name, value)| name.len() + value.len());
    let bytes = reply.body.len() + headers.sum::<usize>();
    ensure!(
        bytes <= REPLY_BYTES,
        "its reply is over {} MiB",
        REPLY_BYTES >> 20
    );
    Ok(())
}

/// The events of one transaction of `size` bytes.
pub fn check_events(events: &[Event], size: usize) -> Result<()> {
    let limit = (1 << 20) + 512 * size;
    let bytes = events
        .iter()
        .map(|event| ITEM_COST as usize + event.data.len() + cost(&event.tags));
    ensure!(
        bytes.sum::<usize>() <= limit,
        "its events are over {limit} bytes"
    );
    Ok(())
}

pub fn check_subscription(subscription: &Subscription) -> Result<()> {
    let groups = subscription
        .require
        .iter()
        .chain([&subscription.exclude, &subscription.renew_on]);
    let bytes: usize = groups.map(|tags| ITEM_COST as usize + cost(tags)).sum();
    ensure!(
        bytes <= SUBSCRIPTION_BYTES,
        "its filter is over {} MiB",
        SUBSCRIPTION_BYTES >> 20
    );
    Ok(())
}

fn cost(tags: &[Vec<u8>]) -> usize {
    tags.iter().map(|tag| ITEM_COST as usize + tag.len()).sum()
}
