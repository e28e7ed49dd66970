//! What is due by the clock: requests, deadlines, and saving.

use std::collections::HashMap;
use std::fs;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bitcoin::p2p::ServiceFlags;
use tracing::debug;

use super::addresses::AddressBook;
use super::cache::replace_file;
use super::connection::ask_for_headers;
use super::headers::file::HeaderFile;
use super::peer::{Peer, PeerId};
use super::state::Shared;
use super::wire::Empty;

/// An announcement may be lost, or come while the pool is full.
const MEMPOOL_INTERVAL: Duration = Duration::from_secs(300);
const ADDRESSES_INTERVAL: Duration = Duration::from_secs(1);

pub struct Timers<'a> {
    shared: &'a Shared,
    header_file: HeaderFile,
    /// When each peer was last asked for its mempool, and the count of reorgs then.
    mempools: HashMap<PeerId, (Instant, u64)>,
    saved_addresses: (Instant, String),
}

impl<'a> Timers<'a> {
    /// Loads what the last run has saved.
    pub fn start(shared: &'a Shared) -> Self {
        let header_file = HeaderFile::new(shared.settings.folder.join("headers"));
        if let Some(headers) = header_file.load(shared.settings.network) {
            *shared.headers.lock() = headers;
        }
        let addresses =
            fs::read_to_string(shared.settings.folder.join("peers")).unwrap_or_default();
        *shared.addresses.lock() = AddressBook::load(&addresses);
        Self {
            shared,
            header_file,
            mempools: HashMap::new(),
            saved_addresses: (Instant::now(), addresses),
        }
    }

    pub fn tick(&mut self) {
        let peers = self.shared.peers();
        self.mempools
            .retain(|id, _| peers.iter().any(|it| it.id == *id));
        for peer in &peers {
            if peer.is_too_slow() {
                peer.excuse("it is too slow with blocks".into());
            }
            if self.shared.headers.lock().is_stale_stranger(peer.id) {
                peer.excuse("it is far behind".into());
            }
            ask_for_headers(self.shared, peer);
            self.ask_for_mempool(peer);
        }
        self.header_file.save_if_due(&self.shared.headers);
        if self.shared.settings.is_public && self.saved_addresses.0.elapsed() > ADDRESSES_INTERVAL {
            self.save_addresses(&peers);
        }
    }

    /// Also after a reorg, since a node does not announce what returns to its mempool.
    fn ask_for_mempool(&mut self, peer: &Peer) {
        let reorgs = self.shared.headers.lock().reorgs;
        let is_due = self
            .mempools
            .get(&peer.id)
            .is_none_or(|&(at, seen)| seen != reorgs || at.elapsed() > MEMPOOL_INTERVAL);
        // Without that service it would disconnect.
        if is_due && peer.services.has(ServiceFlags::BLOOM) && self.shared.pool.is_followed() {
            peer.send("mempool", &Empty);
            self.mempools.insert(peer.id, (Instant::now(), reorgs));
        }
    }

    fn save_addresses(&mut self, peers: &[Arc<Peer>]) {
        let Shared {
            settings,
            headers,
            addresses,
            ..
        } = self.shared;
        let strangers = peers.iter().filter(|it| {
            !settings.named.contains(&it.name) && headers.lock().reach(it.id).is_some()
        });
        let strangers = Vec::from_iter(strangers.flat_map(|it| it.name.parse()));
        let mut book = addresses.lock();
        strangers.into_iter().for_each(|it| book.has_served(it));
        let text = book.served();
        drop(book);
        if text != self.saved_addresses.1
            && let Err(error) = replace_file(&settings.folder.join("peers"), text.as_bytes())
        {
            debug!("cannot save the peers' addresses: {error}");
        }
        self.saved_addresses = (Instant::now(), text);
    }
}
