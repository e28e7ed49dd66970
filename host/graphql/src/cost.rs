//! What one query may use. `docs/graphql.md` repeats the figures.

use std::fmt;

use anyhow::{Result, ensure};

const REPLY_BYTES: u64 = 64 << 20;
/// Memory is asked for in steps of this size, and the first is free.
const MEMORY_STEP: usize = 1 << 20;

/// The query has passed a limit, and would again.
#[derive(Debug)]
pub struct TooCostly(pub String);

/// Counts work in units of about one value of the reply.
pub struct Meter<'a> {
    allowed: u64,
    spent: u64,
    reply_bytes: u64,
    held: usize,
    granted: usize,
    ask_for_memory: &'a mut dyn FnMut(usize) -> Result<()>,
}

impl<'a> Meter<'a> {
    /// `ask_for_memory` is given a number of further bytes, and may refuse them.
    pub fn new(allowed: u64, ask_for_memory: &'a mut dyn FnMut(usize) -> Result<()>) -> Self {
        Self {
            allowed,
            spent: 0,
            reply_bytes: 0,
            held: 0,
            granted: MEMORY_STEP,
            ask_for_memory,
        }
    }

    /// To be called before the work.
    pub fn spend(&mut self, units: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(units as u64);
        ensure!(
            self.spent <= self.allowed,
            TooCostly(format!("it costs over {} units", self.allowed))
        );
        Ok(())
    }

    /// For memory that is kept until the query ends.
    pub fn hold(&mut self, bytes: usize) -> Result<()> {
        self.held += bytes;
        if self.held > self.granted {
            let more = (self.held - self.granted).next_multiple_of(MEMORY_STEP);
            (self.ask_for_memory)(more)?;
            self.granted += more;
        }
        Ok(())
    }

    /// For bytes that the reply will have so many times.
    pub(crate) fn add_to_reply(&mut self, bytes: usize, times: u64) -> Result<()> {
        self.reply_bytes = (self.reply_bytes).saturating_add(times.saturating_mul(bytes as u64));
        ensure!(
            self.reply_bytes <= REPLY_BYTES,
            TooCostly(format!("its reply would be over {} MiB", REPLY_BYTES >> 20))
        );
        Ok(())
    }

    pub(crate) fn reply_bytes(&self) -> usize {
        self.reply_bytes as usize
    }
}

impl fmt::Display for TooCostly {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let remedy = "ask for fewer fields, or give its lists a lower limit";
        write!(out, "the query is too costly, since {}: {remedy}", self.0)
    }
}

impl std::error::Error for TooCostly {}
