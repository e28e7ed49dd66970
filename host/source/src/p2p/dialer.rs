//! Keeps connections open: one to each named peer, and under `--public` several to strangers.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bitcoin::p2p::ServiceFlags;
use memo_health::Backoff;
use parking_lot::Mutex;
use tracing::{debug, warn};

use super::connection::{Connection, ask_for_headers};
use super::headers::SILENT;
use super::peer::PeerId;
use super::state::{Shared, TICK};

pub const STRANGERS: usize = 8;
/// A named peer's pause after a fault. It doubles with each, up to the longest.
const FIRST_BAN: Duration = Duration::from_secs(2);
const LONGEST_BAN: Duration = Duration::from_secs(300);
/// Remembered addresses get this long before the seeds are asked.
const SEEDS_DELAY: Duration = Duration::from_secs(2);
const SEEDS_INTERVAL: Duration = Duration::from_secs(30);
/// With fewer peers than this, the seeds are asked again.
pub const ENOUGH_PEERS: usize = 3;
/// After this long, a peer that has told no chain is named as the cause of an outage.
const FIRST_ANSWER_TIME: Duration = Duration::from_secs(3);

pub struct Dialer<'a> {
    shared: &'a Shared,
    last_id: AtomicU64,
    /// Strangers that are connected, or being dialled.
    taken: Mutex<Vec<SocketAddr>>,
    /// By peer, why it is not connected. Strangers and seeds share one entry.
    failures: Mutex<BTreeMap<String, String>>,
    lacking_since: Mutex<Instant>,
}

impl<'a> Dialer<'a> {
    pub fn new(shared: &'a Shared) -> Self {
        Self {
            shared,
            last_id: 0.into(),
            taken: Mutex::default(),
            failures: Mutex::default(),
            lacking_since: Instant::now().into(),
        }
    }

    /// Returns on shutdown.
    pub fn keep_named(&self, name: &str) {
        let (mut backoff, mut ban) = (Backoff::default(), FIRST_BAN);
        loop {
            let id = self.next_id();
            let pause = match self.open_named(id, name) {
                Err(error) => {
                    let reason = format!("{error:#}");
                    if self
                        .failures
                        .lock()
                        .insert(name.into(), reason.clone())
                        .is_none()
                    {
                        warn!("peer {name} is not usable: {reason}");
                    }
                    backoff.next_pause()
                }
                Ok(connection) => {
                    let started = Instant::now();
                    let is_at_fault = self.serve(connection, true);
                    if started.elapsed() > LONGEST_BAN {
                        (backoff, ban) = (Backoff::default(), FIRST_BAN);
                    }
                    match is_at_fault {
                        true => {
                            ban = LONGEST_BAN.min(2 * ban);
                            ban / 2
                        }
                        false => backoff.next_pause(),
                    }
                }
            };
            if !self.shared.shutdown.sleep(pause) {
                return;
            }
        }
    }

    /// Keeps one connection, to one stranger after another. Returns on shutdown.
    pub fn keep_stranger(&self) {
        while self.shared.shutdown.sleep(TICK) {
            let mut taken = self.taken.lock();
            let Some(address) = self.shared.addresses.lock().pick(&taken) else {
                continue;
            };
            taken.push(address);
            drop(taken);
            let id = self.next_id();
            let is_at_fault =
                match Connection::open(self.shared, (id, address.to_string()), address) {
                    // It would take the place of one that has history.
                    Ok(connection) if !connection.peer.services.has(ServiceFlags::NETWORK) => false,
                    Ok(connection) => {
                        let peer = connection.peer.clone();
                        self.serve(connection, false) && !peer.is_excused()
                    }
                    Err(error) => {
                        self.note_public_failure(format!("{address}: {error:#}"));
                        false
                    }
                };
            self.shared
                .addresses
                .lock()
                .has_left((id, address), is_at_fault);
            self.taken.lock().retain(|&it| it != address);
        }
    }

    /// Asks one seed whenever peers are few. Returns on shutdown.
    pub fn keep_seeding(&self, seed: &str) {
        let Shared {
            settings,
            addresses,
            shutdown,
            ..
        } = self.shared;
        let has_memory = !addresses.lock().served().is_empty();
        let mut pause = if has_memory {
            SEEDS_DELAY
        } else {
            Duration::ZERO
        };
        while shutdown.sleep(pause) {
            pause = SEEDS_INTERVAL;
            if self.shared.headers.lock().whole_claims() < ENOUGH_PEERS {
                match (settings.resolver)(&format!("{seed}:{}", settings.network.port)) {
                    Ok(found) => addresses.lock().seed(found),
                    Err(error) => self.note_public_failure(format!("the DNS seed {seed}: {error}")),
                }
            }
        }
    }

    /// Tells the source's health whether any peer is usable.
    pub fn review(&self) {
        let (outage, mut lacking_since) = (&self.shared.outage, self.lacking_since.lock());
        if self.shared.headers.lock().is_fed() {
            *lacking_since = Instant::now();
            return outage.recovered("a peer answers again");
        }
        let (peers, failures) = (self.shared.peers(), self.failures.lock());
        let has_waited = lacking_since.elapsed() > FIRST_ANSWER_TIME;
        let all_failed =
            !self.shared.settings.is_public && failures.len() == self.shared.settings.named.len();
        if has_waited || all_failed {
            let silent = peers
                .iter()
                .filter(|it| !failures.contains_key(&it.name))
                .map(|it| format!("{}: {SILENT}", it.name));
            let reasons = failures
                .iter()
                .map(|(name, reason)| format!("{name}: {reason}"))
                .chain(silent);
            let reasons = Vec::from_iter(reasons).join("; ");
            outage.failed(match reasons.is_empty() {
                true => "no peer has answered yet".into(),
                false => format!("no peer is usable ({reasons})"),
            });
        }
    }

    fn open_named(&self, id: PeerId, name: &str) -> Result<Connection> {
        let addresses = (self.shared.settings.resolver)(name)?.into_iter();
        let mut tries = addresses.map(|it| Connection::open(self.shared, (id, name.into()), it));
        let first = tries.next().context("its name has no address")?;
        first.or_else(|error| tries.flatten().next().ok_or(error))
    }

    /// Returns whether the peer was dropped for a fault.
    fn serve(&self, connection: Connection, is_named: bool) -> bool {
        let (shared, peer) = (self.shared, connection.peer.clone());
        self.failures.lock().remove(&peer.name);
        shared.headers.lock().join(peer.id, is_named);
        shared.connected.lock().push(peer.clone());
        if shared.shutdown.is_requested() {
            peer.close("the host is stopping".into());
        }
        ask_for_headers(shared, &peer);
        let ending = connection.run(shared);
        let is_at_fault = !ending.is::<io::Error>() && !shared.shutdown.is_requested();
        let story = format!("peer {} is dropped: {ending}", peer.name);
        if is_at_fault {
            *shared.last_fault.lock() = Some(story.clone());
        }
        match is_named {
            true => {
                _ = self
                    .failures
                    .lock()
                    .insert(peer.name.clone(), ending.to_string())
            }
            false => self.note_public_failure(format!("{}: {ending}", peer.name)),
        }
        match is_named && is_at_fault {
            true => warn!("{story}"),
            false => debug!("{story}"),
        }
        shared.connected.lock().retain(|it| it.id != peer.id);
        shared.change_headers(|it| it.leave(peer.id));
        is_at_fault
    }

    fn note_public_failure(&self, reason: String) {
        self.failures.lock().insert("the last tried".into(), reason);
    }

    fn next_id(&self) -> PeerId {
        self.last_id.fetch_add(1, Ordering::Relaxed)
    }
}
