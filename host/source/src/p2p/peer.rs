//! A connected peer as other threads see it: what it owes, and how fast it is.

use std::collections::HashMap;
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Sender, SyncSender};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use bitcoin::BlockHash;
use bitcoin::consensus::Encodable;
use bitcoin::p2p::ServiceFlags;
use bitcoin::p2p::message_blockdata::Inventory;
use parking_lot::{Condvar, Mutex};

use super::network::Network;
use super::wire;

pub type PeerId = u64;

/// A pruned peer serves this many blocks, and disconnects if it is asked for an older one.
const PRUNED_BLOCKS: u32 = 288;
/// The next block is not read while more than this waits to be scanned.
const UNSCANNED_BYTES: usize = 4 << 20;
/// Without progress for this long, or for four round trips, its blocks are asked of another too.
const STALL_TIME: Duration = Duration::from_millis(150);
/// It is dropped after this long without progress...
const SILENCE_TIME: Duration = Duration::from_secs(20);
/// ...or if it still owes blocks this long after another has supplied them...
const OUTRUN_TIME: Duration = Duration::from_secs(3);
/// ...or if a block comes at less than this, once `SILENCE_TIME` has passed.
const LEAST_BYTES_A_SECOND: f64 = 10_000.0;

pub struct Peer {
    pub id: PeerId,
    pub name: String,
    pub services: ServiceFlags,
    network: &'static Network,
    round_trip: Duration,
    socket: TcpStream,
    outbox: SyncSender<Vec<u8>>,
    /// Why it was closed.
    fault: OnceLock<String>,
    /// Whether that may be the doing of this machine or its line.
    is_excused: AtomicBool,
    debt: Mutex<Debt>,
    scanned: Condvar,
}

struct Debt {
    wanted: HashMap<BlockHash, Vec<Sender<Arc<Delivery>>>>,
    /// Since the last block came, or the first was asked for.
    waiting_since: Instant,
    /// Of the block that is coming.
    received: usize,
    /// Of all the blocks before.
    delivered: usize,
    progressed: Instant,
    outrun: Option<Instant>,
    /// A moving average, and 0 until it has sent a block.
    seconds_per_block: f64,
    unscanned: usize,
}

/// A block's bytes, unchecked. Its peer reads no further while too many of these live.
pub struct Delivery {
    pub peer: Arc<Peer>,
    pub hash: BlockHash,
    pub raw: Vec<u8>,
}

impl Peer {
    pub fn new(
        (id, name): (PeerId, String),
        (network, services): (&'static Network, ServiceFlags),
        round_trip: Duration,
        (socket, outbox): (TcpStream, SyncSender<Vec<u8>>),
    ) -> Self {
        let now = Instant::now();
        let debt = Debt {
            wanted: HashMap::new(),
            waiting_since: now,
            received: 0,
            delivered: 0,
            progressed: now,
            outrun: None,
            seconds_per_block: 0.0,
            unscanned: 0,
        };
        Self {
            id,
            name,
            services,
            network,
            round_trip,
            socket,
            outbox,
            fault: OnceLock::new(),
            is_excused: false.into(),
            debt: debt.into(),
            scanned: Condvar::new(),
        }
    }

    /// It never blocks.
    pub fn send(&self, command: &str, payload: &impl Encodable) {
        if self
            .outbox
            .try_send(wire::message(self.network, command, payload))
            .is_err()
        {
            self.excuse("it reads nothing".into());
        }
    }

    /// Its thread then ends, with the first reason given.
    pub fn close(&self, reason: String) {
        let _ = self.fault.set(reason);
        let _ = self.socket.shutdown(Shutdown::Both);
        // An empty message wakes the writer.
        let _ = self.outbox.try_send(Vec::new());
        self.debt.lock().wanted.clear();
        self.scanned.notify_all();
    }

    /// Closes it for being late, which proves nothing against it.
    pub fn excuse(&self, reason: String) {
        self.is_excused
            .fetch_or(self.fault().is_none(), Ordering::Relaxed);
        self.close(reason);
    }

    pub fn is_excused(&self) -> bool {
        self.is_excused.load(Ordering::Relaxed)
    }

    /// The bytes of blocks that it has sent so far.
    pub fn received(&self) -> usize {
        let debt = self.debt.lock();
        debt.delivered + debt.received
    }

    pub fn fault(&self) -> Option<&str> {
        self.fault.get().map(String::as_str)
    }

    /// The first block that it serves, if its tip is at `height`.
    pub fn lowest_height(&self, height: u32) -> u32 {
        match self.services.has(ServiceFlags::NETWORK) {
            true => 0,
            false => height.saturating_sub(PRUNED_BLOCKS - 1),
        }
    }

    pub fn request(&self, hashes: &[BlockHash], to: &Sender<Arc<Delivery>>) {
        let mut debt = self.debt.lock();
        if debt.wanted.is_empty() {
            debt.restart_clocks();
        }
        for &hash in hashes {
            debt.wanted.entry(hash).or_default().push(to.clone());
        }
        drop(debt);
        self.send(
            "getdata",
            &Vec::from_iter(hashes.iter().map(|&it| Inventory::Block(it))),
        );
    }

    pub fn owes(&self, hash: BlockHash) -> bool {
        self.debt.lock().wanted.contains_key(&hash)
    }

    /// How long it would take for one more block, to choose between peers.
    pub fn backlog(&self) -> (Duration, usize) {
        let debt = self.debt.lock();
        let owed = debt.wanted.len();
        (
            Duration::from_secs_f64(debt.seconds_per_block * (owed + 1) as f64),
            owed,
        )
    }

    pub fn is_stalled(&self) -> bool {
        let debt = self.debt.lock();
        debt.outrun.is_some()
            || debt.is_awaited() && debt.progressed.elapsed() > STALL_TIME.max(4 * self.round_trip)
    }

    /// Another peer has supplied this block.
    pub fn outrun_at(&self, hash: BlockHash) {
        let mut debt = self.debt.lock();
        if debt.wanted.contains_key(&hash) {
            debt.outrun.get_or_insert_with(Instant::now);
        }
    }

    pub fn is_too_slow(&self) -> bool {
        let debt = self.debt.lock();
        let allowed =
            SILENCE_TIME + Duration::from_secs_f64(debt.received as f64 / LEAST_BYTES_A_SECOND);
        let is_late =
            debt.progressed.elapsed() > SILENCE_TIME || debt.waiting_since.elapsed() > allowed;
        debt.is_awaited() && (is_late || debt.outrun.is_some_and(|at| at.elapsed() > OUTRUN_TIME))
    }

    /// For its reader, before a block.
    pub fn wait_for_room(&self) {
        let mut debt = self.debt.lock();
        if debt.unscanned > UNSCANNED_BYTES {
            self.scanned.wait_while(&mut debt, |it| {
                it.unscanned > UNSCANNED_BYTES && self.fault().is_none()
            });
        }
    }

    /// For its reader, within a block.
    pub fn note_progress(&self, received: usize) {
        let mut debt = self.debt.lock();
        (debt.received, debt.progressed) = (received, Instant::now());
    }

    pub fn deliver(self: &Arc<Self>, hash: BlockHash, raw: Vec<u8>) {
        let mut debt = self.debt.lock();
        let waiting = debt.wanted.remove(&hash).unwrap_or_default();
        debt.seconds_per_block +=
            (debt.waiting_since.elapsed().as_secs_f64() - debt.seconds_per_block) / 16.0;
        debt.unscanned += raw.len();
        debt.delivered += raw.len();
        debt.outrun = debt.outrun.filter(|_| !debt.wanted.is_empty());
        debt.restart_clocks();
        drop(debt);
        let delivery = Arc::new(Delivery {
            peer: self.clone(),
            hash,
            raw,
        });
        waiting.iter().for_each(|to| _ = to.send(delivery.clone()));
    }
}

impl Debt {
    /// Whether the wait is the peer's doing, and not ours.
    fn is_awaited(&self) -> bool {
        !self.wanted.is_empty() && self.unscanned <= UNSCANNED_BYTES
    }

    fn restart_clocks(&mut self) {
        (self.waiting_since, self.progressed, self.received) = (Instant::now(), Instant::now(), 0);
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        let mut debt = self.peer.debt.lock();
        if debt.unscanned > UNSCANNED_BYTES {
            debt.restart_clocks();
        }
        debt.unscanned -= self.raw.len();
        self.peer.scanned.notify_one();
    }
}
