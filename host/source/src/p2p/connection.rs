//! One connection's life: the handshake, and then each message that the peer sends.

use std::io::{self, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;
use std::time::{Duration, Instant, UNIX_EPOCH};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bitcoin::BlockHash;
use bitcoin::block::Header;
use bitcoin::hashes::Hash;
use bitcoin::p2p::message_blockdata::{GetHeadersMessage, Inventory};
use bitcoin::p2p::message_network::VersionMessage;
use bitcoin::p2p::{Address, ServiceFlags};

use super::headers::AHEAD_OF_CLOCK;
use super::peer::{Peer, PeerId};
use super::state::Shared;
use super::wire::{self, Empty, Frame, decode, decode_headers};
use crate::source::Announcement;

/// The last version before nodes negotiate features that are of no use here.
const PROTOCOL_VERSION: u32 = 70015;
const CONNECT_TIME: Duration = Duration::from_secs(3);
const HANDSHAKE_TIME: Duration = Duration::from_secs(5);
const QUEUED_MESSAGES: usize = 256;
const QUEUED_TRANSACTIONS: usize = 1000;
const READ_BUFFER_BYTES: usize = 64 << 10;
/// Less than this is no progress.
const PIECE_BYTES: u64 = 8 << 10;

type Reader = BufReader<TcpStream>;

pub struct Connection {
    pub peer: Arc<Peer>,
    reader: Reader,
    outbox: Receiver<Vec<u8>>,
}

/// Fails at `deadline`, however slowly the bytes come.
struct Until<'a>(&'a mut Reader, Instant);

impl Read for Until<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self
            .1
            .checked_duration_since(Instant::now())
            .ok_or(io::ErrorKind::TimedOut)?;
        self.0.get_ref().set_read_timeout(Some(left))?;
        self.0.read(buffer)
    }
}

impl Connection {
    pub fn open(
        shared: &Shared,
        (id, name): (PeerId, String),
        address: SocketAddr,
    ) -> Result<Self> {
        let network = shared.settings.network;
        let mut socket = TcpStream::connect_timeout(&address, CONNECT_TIME)?;
        socket.set_nodelay(true)?;
        let (mut reader, started) = (
            BufReader::with_capacity(READ_BUFFER_BYTES, socket.try_clone()?),
            Instant::now(),
        );
        socket.write_all(&wire::message(network, "version", &our_version(address)))?;
        let (mut greeting, mut until) = (None, Until(&mut reader, started + HANDSHAKE_TIME));
        let unanswered = |error: anyhow::Error| match error.is::<io::Error>() {
            true => anyhow!(
                "it does not answer as a {network} peer: check NETWORK, and that the port is the P2P one"
            ),
            false => error,
        };
        let (version, round_trip): (VersionMessage, _) = loop {
            let frame = Frame::read(&mut until, network).map_err(unanswered)?;
            let payload = frame.read_payload(&mut until).map_err(unanswered)?;
            match &*frame.command {
                "version" if greeting.is_none() => {
                    greeting = Some((decode(&mut &*payload)?, started.elapsed()));
                    socket.write_all(&wire::message(network, "verack", &Empty))?;
                }
                "verack" => break greeting.context("it skips its version")?,
                _ => {}
            }
        };
        socket.set_read_timeout(None)?;
        let services = version.services;
        ensure!(
            services.has(ServiceFlags::NETWORK) || services.has(ServiceFlags::NETWORK_LIMITED),
            "it serves no blocks"
        );
        let (sender, outbox) = sync_channel(QUEUED_MESSAGES);
        let peer = Arc::new(Peer::new(
            (id, name),
            (network, services),
            round_trip,
            (socket, sender),
        ));
        Ok(Self {
            peer,
            reader,
            outbox,
        })
    }

    /// Returns why it has ended. That is an `io::Error` unless the peer is at fault.
    pub fn run(self, shared: &Shared) -> anyhow::Error {
        let Self {
            peer,
            mut reader,
            outbox,
        } = self;
        let ended = || {
            let mut socket = reader.get_ref().try_clone()?;
            let write = move || {
                outbox
                    .iter()
                    .take_while(|it| !it.is_empty())
                    .try_for_each(|it| socket.write_all(&it))
            };
            thread::Builder::new()
                .name("peer writer".into())
                .spawn(write)?;
            if shared.settings.is_public {
                peer.send("getaddr", &Empty);
            }
            loop {
                receive(shared, &peer, &mut reader)?;
            }
        };
        let Err(error): Result<std::convert::Infallible> = ended();
        let error = match peer.fault() {
            Some(fault) => anyhow!("{fault}"),
            None if error.is::<io::Error>() => {
                io::Error::other("it has closed the connection").into()
            }
            None => error,
        };
        peer.close(error.to_string());
        error
    }
}

/// Sends the peer's next `getheaders`, if one is due.
pub fn ask_for_headers(shared: &Shared, peer: &Peer) {
    let request = shared.headers.lock().request(peer.id);
    match request {
        Ok(Some(locator)) => peer.send(
            "getheaders",
            &GetHeadersMessage::new(locator, BlockHash::all_zeros()),
        ),
        Ok(None) => {}
        Err(fault) => peer.excuse(fault),
    }
}

fn our_version(address: SocketAddr) -> VersionMessage {
    let [receiver, sender] =
        [address, ([0; 4], 0).into()].map(|it| Address::new(&it, ServiceFlags::NONE));
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64;
    let agent = concat!("/memo-host:", env!("CARGO_PKG_VERSION"), "/").into();
    VersionMessage {
        version: PROTOCOL_VERSION,
        relay: true,
        ..VersionMessage::new(
            ServiceFlags::NONE,
            now,
            receiver,
            sender,
            fastrand::u64(..),
            agent,
            0,
        )
    }
}

fn receive(shared: &Shared, peer: &Arc<Peer>, reader: &mut Reader) -> Result<()> {
    let frame = Frame::read(reader, shared.settings.network)?;
    if frame.command == "block" {
        return receive_block(shared, peer, reader, frame.length);
    }
    let bytes = frame.read_payload(reader)?;
    let payload = &mut &*bytes;
    match &*frame.command {
        "ping" => peer.send("pong", &decode::<u64>(payload)?),
        "headers" => {
            let headers = decode_headers(payload)?;
            if let Err(fault) = shared.change_headers(|it| it.receive(peer.id, &headers)) {
                fault
                    .ends_with(AHEAD_OF_CLOCK)
                    .then(|| peer.excuse(fault.clone()));
                bail!(fault);
            }
            ask_for_headers(shared, peer);
        }
        "inv" => receive_announcements(shared, peer, decode(payload)?),
        "notfound" => {
            let is_owed =
                |item: &Inventory| matches!(item, Inventory::Block(hash) if peer.owes(*hash));
            ensure!(
                !decode::<Vec<Inventory>>(payload)?.iter().any(is_owed),
                "it lacks a block of its own chain"
            );
        }
        "tx" => {
            ensure!(
                memo_primitives::is_transaction(&bytes),
                "it sends a malformed transaction"
            );
            if shared.pool.add_from_peer(peer.id, &bytes) {
                shared.announce(Announcement::Transaction(bytes));
            }
        }
        "addr" if shared.settings.is_public => {
            let told = decode::<Vec<(u32, Address)>>(payload)?
                .into_iter()
                .map(|(_, it)| it);
            let full_nodes = told.filter(|it| it.services.has(ServiceFlags::NETWORK));
            shared
                .addresses
                .lock()
                .learn(peer.id, full_nodes.filter_map(|it| it.socket_addr().ok()));
        }
        _ => {}
    }
    Ok(())
}

fn receive_announcements(shared: &Shared, peer: &Peer, mut items: Vec<Inventory>) {
    if items.iter().any(|it| matches!(it, Inventory::Block(_))) {
        shared.headers.lock().expect_news(peer.id);
        ask_for_headers(shared, peer);
    }
    items.retain(|it| matches!(it, Inventory::Transaction(txid) if shared.pool.wants(*txid)));
    for items in items.chunks(QUEUED_TRANSACTIONS) {
        peer.send("getdata", &items.to_vec());
    }
}

/// Only a block that was asked for takes memory.
fn receive_block(
    shared: &Shared,
    peer: &Arc<Peer>,
    reader: &mut Reader,
    length: usize,
) -> Result<()> {
    if length > shared.block_limit.load(Ordering::Relaxed) {
        bail!(
            "its block of {} MB is oversized; if the network's have grown so, raise MAX_BLOCK_MB",
            length / 1_000_000
        );
    }
    let (mut body, mut raw) = (reader.take(length as u64), Vec::new());
    (&mut body)
        .take(Header::SIZE as u64)
        .read_to_end(&mut raw)?;
    let hash = decode::<Header>(&mut &*raw)?.block_hash();
    if !peer.owes(hash) {
        io::copy(&mut body, &mut io::sink())?;
        return Ok(());
    }
    peer.wait_for_room();
    raw.reserve_exact(length - raw.len());
    while body.limit() > 0 {
        if (&mut body).take(PIECE_BYTES).read_to_end(&mut raw)? == 0 {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        peer.note_progress(raw.len());
    }
    peer.deliver(hash, raw);
    Ok(())
}
