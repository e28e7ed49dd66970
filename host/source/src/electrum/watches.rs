//! Tells when addresses' histories change, by subscriptions on a connection of its own.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;
use memo_health::Backoff;
use parking_lot::{Condvar, Mutex};
use serde_json::{Value, json};
use tracing::debug;

use super::link::BATCH;
use super::script_hash;
use super::server::ElectrumServer;
use super::session::{Refused, Session};
use crate::error::SourceError;
use crate::lookup::OnChange;

/// Counted once for each watch that has it.
const MOST_SCRIPTS: usize = 200_000;
/// Notifications are read with the reply to a ping. These are its pauses, for a local server and a public one.
const PING_PAUSES: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(1));
/// For scripts whose subscription the server has refused, as it does past its limit.
const POLL_PAUSE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Watches {
    state: Mutex<State>,
    added: Condvar,
}

#[derive(Default)]
struct State {
    /// By script hash.
    scripts: HashMap<String, Watched>,
    count: usize,
    last_id: u64,
    has_changed: bool,
}

struct Watched {
    script: Vec<u8>,
    watchers: HashMap<u64, OnChange>,
}

pub struct Watch {
    watches: Arc<Watches>,
    id: u64,
    hashes: Vec<String>,
}

impl Watches {
    pub fn add(
        self: &Arc<Self>,
        scripts: &[Vec<u8>],
        on_change: OnChange,
    ) -> Result<Watch, SourceError> {
        let hashes = Vec::from_iter(scripts.iter().map(|it| script_hash(it)));
        let mut state = self.state.lock();
        if state.count + scripts.len() > MOST_SCRIPTS {
            return Err(SourceError::Busy(
                "the host watches as many addresses as it can",
            ));
        }
        state.count += scripts.len();
        state.last_id += 1;
        state.has_changed = true;
        let id = state.last_id;
        for (hash, script) in hashes.iter().zip(scripts) {
            let watched = state
                .scripts
                .entry(hash.clone())
                .or_insert_with(|| Watched {
                    script: script.clone(),
                    watchers: HashMap::new(),
                });
            watched.watchers.insert(id, on_change.clone());
        }
        self.added.notify_one();
        Ok(Watch {
            watches: self.clone(),
            id,
            hashes,
        })
    }

    /// It is connected only while something is watched. `server` gives the one to try after so many failures.
    pub fn run<'a>(&self, server: impl Fn(usize) -> &'a ElectrumServer) -> ! {
        let (mut backoff, mut failures) = (Backoff::default(), 0);
        loop {
            self.added
                .wait_while(&mut self.state.lock(), |it| it.scripts.is_empty());
            let (server, started) = (server(failures), Instant::now());
            if let Err(error) = self.follow(server) {
                debug!("cannot watch addresses at {server}: {error:#}");
                if started.elapsed() > POLL_PAUSE {
                    backoff = Backoff::default();
                }
                failures += 1;
                sleep(backoff.next_pause());
            }
        }
    }

    fn follow(&self, server: &ElectrumServer) -> Result<()> {
        let mut session = Session::open(server)?;
        let (mut asked, mut refused, mut polled) = (HashSet::new(), HashSet::new(), Instant::now());
        self.state.lock().has_changed = true;
        loop {
            let Some((new, gone)) = self.changes_since(&mut asked) else {
                return Ok(());
            };
            for hashes in gone.chunks(BATCH) {
                let params = Vec::from_iter(hashes.iter().map(|it| json!([it])));
                session.call_batch("blockchain.scripthash.unsubscribe", &params)?;
                hashes.iter().for_each(|it| _ = refused.remove(it));
            }
            for hashes in new.chunks(BATCH) {
                let agreed = session.subscribe(hashes)?;
                refused.extend(
                    hashes
                        .iter()
                        .zip(agreed)
                        .filter(|it| !it.1)
                        .map(|it| it.0.clone()),
                );
                // They may have changed before the server was asked.
                self.notify(hashes);
            }
            match session.call::<Value>("server.ping", json!([])) {
                Err(error) if !error.is::<Refused>() => return Err(error),
                _ => self.notify(&session.take_notified()),
            }
            if polled.elapsed() >= POLL_PAUSE {
                polled = Instant::now();
                self.notify(&refused);
            }
            let pause = if server.is_local() {
                PING_PAUSES.0
            } else {
                PING_PAUSES.1
            };
            self.added
                .wait_while_for(&mut self.state.lock(), |it| !it.has_changed, pause);
        }
    }

    /// Makes `asked` what is watched, and returns what that adds and removes. `None` if nothing is watched.
    fn changes_since(&self, asked: &mut HashSet<String>) -> Option<(Vec<String>, Vec<String>)> {
        let state = &mut *self.state.lock();
        if !std::mem::take(&mut state.has_changed) {
            return Some(Default::default());
        }
        let gone = Vec::from_iter(asked.extract_if(|it| !state.scripts.contains_key(it)));
        let new = Vec::from_iter(
            state
                .scripts
                .keys()
                .filter(|&it| !asked.contains(it))
                .cloned(),
        );
        asked.extend(new.iter().cloned());
        (!asked.is_empty()).then_some((new, gone))
    }

    fn notify<'a>(&self, hashes: impl IntoIterator<Item = &'a String>) {
        let state = self.state.lock();
        for Watched { script, watchers } in
            hashes.into_iter().filter_map(|it| state.scripts.get(it))
        {
            watchers.values().for_each(|on_change| on_change(script));
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let state = &mut *self.watches.state.lock();
        state.count -= self.hashes.len();
        state.has_changed = true;
        for hash in &self.hashes {
            if let Some(watched) = state.scripts.get_mut(hash) {
                watched.watchers.remove(&self.id);
                if watched.watchers.is_empty() {
                    state.scripts.remove(hash);
                }
            }
        }
    }
}
