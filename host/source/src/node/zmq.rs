//! Listens to the node's ZMQ socket. Messages get lost without notice, so they
//! only say when to ask by RPC.

use std::collections::HashMap;
use std::mem;
use std::time::Instant;

use anyhow::{Context, Result};
use memo_health::Shutdown;
use memo_primitives::is_transaction;
use parking_lot::Mutex;
use tracing::{info, warn};
use zmq::SocketEvent;

use crate::source::{Announcement, ZmqReport, ZmqState};

const RAW_TRANSACTION: &[u8] = b"rawtx";
const RAW_BLOCK: &[u8] = b"rawblock";
const BLOCK_HASH: &[u8] = b"hashblock";
const MONITOR: &str = "inproc://monitor";

/// Consensus allows no larger one.
const TRANSACTION_BYTES: usize = 1_000_000;
const QUEUED_MESSAGES: i32 = 10_000;
const SHUTDOWN_CHECK_MS: i64 = 500;
/// Without probes, a connection whose other end has vanished stays open for ever.
const KEEPALIVE_IDLE_SECONDS: i32 = 30;

#[derive(Default)]
pub struct ZmqLink(Mutex<(ZmqReport, Option<Instant>)>);

impl ZmqLink {
    pub fn report(&self) -> ZmqReport {
        let (report, last_message) = self.0.lock().clone();
        ZmqReport {
            silent_ms: last_message.map(|at| at.elapsed().as_millis() as u64),
            ..report
        }
    }
}

/// Returns on shutdown. libzmq reconnects by itself.
pub fn listen(
    address: &str,
    link: &ZmqLink,
    shutdown: &Shutdown,
    mut notify: impl FnMut(Announcement),
) -> Result<()> {
    let (socket, monitor) = connect(address).context("cannot open a ZMQ socket")?;
    link.0.lock().0.state = ZmqState::Disconnected;
    let (mut next_sequence, mut hears_raw_blocks) = (HashMap::new(), true);
    while !shutdown.is_requested() {
        let mut sockets = [&monitor, &socket].map(|socket| socket.as_poll_item(zmq::POLLIN));
        match zmq::poll(&mut sockets, SHUTDOWN_CHECK_MS) {
            Ok(_) | Err(zmq::Error::EINTR) => {}
            Err(error) => return Err(error.into()),
        }
        if sockets[0].is_readable() {
            let event = monitor.recv_multipart(0)?;
            let connected =
                event[0].starts_with(&SocketEvent::HANDSHAKE_SUCCEEDED.to_raw().to_ne_bytes());
            note_connection(address, link, connected);
            next_sequence.clear();
            // A node that has restarted may publish other topics.
            if !mem::replace(&mut hears_raw_blocks, true) {
                socket.set_subscribe(RAW_BLOCK)?;
            }
            notify(Announcement::Missed);
        } else if sockets[1].is_readable() {
            match parse(socket.recv_multipart(0)?) {
                Ok((topic, sequence, announcement)) => {
                    let expected = next_sequence.insert(topic, sequence.wrapping_add(1));
                    if topic == BLOCK_HASH && mem::take(&mut hears_raw_blocks) {
                        // The hash says as much as megabytes of block.
                        socket.set_unsubscribe(RAW_BLOCK)?;
                    }
                    note_message(link, expected.is_some_and(|it| it != sequence));
                    if expected != Some(sequence) {
                        notify(Announcement::Missed);
                    }
                    notify(announcement);
                }
                Err(fault) => note_garbled(link, fault),
            }
        }
    }
    Ok(())
}

fn connect(address: &str) -> zmq::Result<(zmq::Socket, zmq::Socket)> {
    let context = zmq::Context::new();
    let socket = context.socket(zmq::SUB)?;
    socket.set_linger(0)?;
    socket.set_ipv6(address.starts_with('['))?;
    socket.set_rcvhwm(QUEUED_MESSAGES)?;
    socket.set_tcp_keepalive(1)?;
    socket.set_tcp_keepalive_idle(KEEPALIVE_IDLE_SECONDS)?;
    for topic in [RAW_TRANSACTION, RAW_BLOCK, BLOCK_HASH] {
        socket.set_subscribe(topic)?;
    }
    let events = [SocketEvent::HANDSHAKE_SUCCEEDED, SocketEvent::DISCONNECTED];
    socket.monitor(
        MONITOR,
        events.iter().map(|event| i32::from(event.to_raw())).sum(),
    )?;
    let monitor = context.socket(zmq::PAIR)?;
    monitor.connect(MONITOR)?;
    socket.connect(&format!("tcp://{address}"))?;
    Ok((socket, monitor))
}

fn parse(frames: Vec<Vec<u8>>) -> Result<(&'static [u8], u32, Announcement), &'static str> {
    let [topic, body, sequence] =
        <[_; 3]>::try_from(frames).or(Err("it does not have three frames"))?;
    let sequence = sequence
        .try_into()
        .or(Err("its sequence number is not four bytes"))?;
    let (topic, announcement) = match &topic[..] {
        RAW_TRANSACTION if body.len() > TRANSACTION_BYTES => {
            return Err("its transaction is over 1 MB");
        }
        RAW_TRANSACTION if !is_transaction(&body) => return Err("its transaction does not parse"),
        RAW_TRANSACTION => (RAW_TRANSACTION, Announcement::Transaction(body)),
        BLOCK_HASH if body.len() != 32 => return Err("its block hash is not 32 bytes"),
        BLOCK_HASH => (BLOCK_HASH, Announcement::NewTip),
        RAW_BLOCK => (RAW_BLOCK, Announcement::NewTip),
        _ => return Err("its topic is unknown"),
    };
    Ok((topic, u32::from_le_bytes(sequence), announcement))
}

fn note_connection(address: &str, link: &ZmqLink, connected: bool) {
    let state = if connected {
        ZmqState::Connected
    } else {
        ZmqState::Disconnected
    };
    let was = mem::replace(&mut link.0.lock().0.state, state);
    match state {
        _ if state == was => {}
        ZmqState::Connected => info!("listening to ZMQ at {address}"),
        _ => warn!("ZMQ at {address} has gone; polling until it is back"),
    }
}

fn note_message(link: &ZmqLink, follows_gap: bool) {
    let (report, last_message) = &mut *link.0.lock();
    *last_message = Some(Instant::now());
    report.messages += 1;
    report.gaps += u64::from(follows_gap);
}

fn note_garbled(link: &ZmqLink, fault: &str) {
    let count = {
        let (report, _) = &mut *link.0.lock();
        report.garbled += 1;
        report.garbled
    };
    // A flood of them must not flood the log.
    if count <= 10 || count.is_power_of_two() {
        warn!("dropped a ZMQ message ({count} so far): {fault}");
    }
}
