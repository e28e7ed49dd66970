//! What the source's threads share.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::mpsc::SyncSender;
use std::time::Duration;

use memo_health::{Outage, Shutdown};
use parking_lot::{Condvar, Mutex};

use super::addresses::AddressBook;
use super::headers::Headers;
use super::network::Network;
use super::peer::Peer;
use super::pool::Pool;
use crate::error::SourceError;
use crate::source::Announcement;

/// How often a wait looks up, for shutdown and for what only time changes.
pub const TICK: Duration = Duration::from_millis(50);

/// Gives the addresses of `HOST:PORT`.
pub type Resolver = Box<dyn Fn(&str) -> io::Result<Vec<SocketAddr>> + Send + Sync>;

pub struct PeerSettings {
    pub network: &'static Network,
    /// As `HOST:PORT`.
    pub named: Vec<String>,
    /// Whether strangers are used too.
    pub is_public: bool,
    /// DNS names, for finding them.
    pub seeds: Vec<String>,
    pub resolver: Resolver,
    pub block_limit: usize,
    /// Where headers and addresses are kept between runs.
    pub folder: PathBuf,
}

pub struct Shared {
    pub settings: PeerSettings,
    pub headers: Mutex<Headers>,
    pub headers_changed: Condvar,
    pub connected: Mutex<Vec<Arc<Peer>>>,
    pub addresses: Mutex<AddressBook>,
    pub pool: Pool,
    /// In bytes. It rises to twice the largest true block, as the network's limit follows its blocks.
    pub block_limit: AtomicUsize,
    /// Moving averages of the time that a batch of blocks takes, and of its bytes a second.
    pub usual_download: Mutex<(Duration, f64)>,
    /// Why no peer is usable.
    pub outage: Outage,
    /// The last peer that was dropped for a fault, and why.
    pub last_fault: Mutex<Option<String>>,
    pub news: SyncSender<Announcement>,
    pub shutdown: Shutdown,
}

pub fn system_resolver() -> Resolver {
    Box::new(|name| Ok(name.to_socket_addrs()?.collect()))
}

impl Shared {
    /// One that is lost is made good by the next poll.
    pub fn announce(&self, announcement: Announcement) {
        let _ = self.news.try_send(announcement);
    }

    pub fn change_headers<T>(&self, change: impl FnOnce(&mut Headers) -> T) -> T {
        let mut headers = self.headers.lock();
        let (before, outcome) = (headers.tip(), change(&mut headers));
        if headers.tip() != before {
            self.announce(Announcement::NewTip);
        }
        self.headers_changed.notify_all();
        outcome
    }

    pub fn wait_for_headers<T>(
        &self,
        mut read: impl FnMut(&mut Headers) -> Option<T>,
    ) -> Result<T, SourceError> {
        let mut headers = self.headers.lock();
        while !self.shutdown.is_requested() {
            match read(&mut headers) {
                Some(found) => return Ok(found),
                None => _ = self.headers_changed.wait_for(&mut headers, TICK),
            }
        }
        Err(SourceError::Stopping)
    }

    pub fn peers(&self) -> Vec<Arc<Peer>> {
        self.connected.lock().clone()
    }
}
