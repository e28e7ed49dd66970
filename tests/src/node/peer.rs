//! A simulated node's P2P port, which can misbehave.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread::{self, sleep};
use std::time::Duration;

use bitcoin::consensus::{Decodable, deserialize, serialize};
use bitcoin::hashes::Hash;
use bitcoin::p2p::message_blockdata::{GetHeadersMessage, Inventory};
use bitcoin::p2p::{Address, ServiceFlags};
use bitcoin::{BlockHash, VarInt};
use parking_lot::Mutex;

use super::SimNode;
use super::service::Service;
use crate::{Block, p2p};

const HEADERS_PER_MESSAGE: usize = 2000;
const PRUNED_BLOCKS: u32 = 288;
const WATCH_INTERVAL: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PeerFault {
    /// It accepts the connection, and says nothing.
    Mute,
    /// It speaks with another network's magic.
    OtherNetwork,
    /// As a node in its initial download.
    IgnoresHeaders,
    /// It sends no block below this height.
    StallsBelow(u32),
    /// It sends a block a byte at a time.
    Drips,
    DamagedBlocks,
    OversizedBlocks,
    OversizedMessage,
    BadChecksum,
    /// It answers a request for several blocks backwards.
    Reverses,
    /// It has the newest 288 blocks and no `NODE_BLOOM`, and disconnects if it is asked for more.
    Pruned,
    /// It announces transactions without end.
    Floods,
}

/// On loopback, until the process ends.
pub struct SimPeer {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    fault: Option<PeerFault>,
    is_down: bool,
    connections: Vec<TcpStream>,
    neighbours: Vec<SocketAddr>,
    counts: HashMap<String, usize>,
}

#[derive(Clone)]
struct Connection {
    service: Arc<Service>,
    state: Arc<Mutex<State>>,
    socket: Arc<Mutex<TcpStream>>,
}

impl SimPeer {
    pub fn of(node: &SimNode) -> Self {
        let (listener, state) = (
            TcpListener::bind("127.0.0.1:0").expect("a free port"),
            Arc::<Mutex<State>>::default(),
        );
        let (peer, service) = (
            Self {
                address: listener.local_addr().unwrap(),
                state: state.clone(),
            },
            node.service.clone(),
        );
        thread::spawn(move || {
            for mut socket in listener
                .incoming()
                .flatten()
                .filter(|_| !state.lock().is_down)
            {
                let _ = socket.set_nodelay(true);
                state.lock().connections.extend(socket.try_clone());
                let Ok(writer) = socket.try_clone() else {
                    continue;
                };
                let connection = Connection {
                    service: service.clone(),
                    state: state.clone(),
                    socket: Arc::new(writer.into()),
                };
                thread::spawn(move || {
                    connection.count("connection");
                    while p2p::read(&mut socket)
                        .and_then(|(command, payload)| connection.answer(&command, &payload))
                        .is_ok()
                    {}
                    let _ = socket.shutdown(Shutdown::Both);
                    connection.count("disconnection");
                });
            }
        });
        peer
    }

    #[must_use]
    pub fn with(self, fault: PeerFault) -> Self {
        self.set_fault(Some(fault));
        self
    }

    pub fn set_fault(&self, fault: Option<PeerFault>) {
        self.state.lock().fault = fault;
    }

    /// What it answers to `getaddr`.
    pub fn tell_of(&self, neighbour: SocketAddr) {
        self.state.lock().neighbours.push(neighbour);
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Closes its connections, and while it is down also each new one.
    pub fn set_down(&self, is_down: bool) {
        let mut state = self.state.lock();
        state.is_down = is_down;
        (state.connections.drain(..)).for_each(|it| _ = it.shutdown(Shutdown::Both));
    }

    /// Of a command that it got, or of `connection`, `disconnection`, and each `header` or `block` that it sent.
    pub fn count(&self, what: &str) -> usize {
        *self.state.lock().counts.get(what).unwrap_or(&0)
    }
}

impl Connection {
    fn answer(&self, command: &str, payload: &[u8]) -> io::Result<()> {
        self.count(command);
        let fault = self.fault();
        match (command, fault) {
            (_, Some(PeerFault::Mute)) | ("getheaders", Some(PeerFault::IgnoresHeaders)) => Ok(()),
            (_, Some(PeerFault::OtherNetwork)) => {
                self.write(&[&[0xf9, 0xbe, 0xb4, 0xd9], &p2p::frame("verack", &[])[4..]].concat())
            }
            ("getheaders", Some(PeerFault::OversizedMessage)) => {
                self.write(&p2p::head("headers", 3 << 20, &[]))
            }
            ("getheaders", Some(PeerFault::BadChecksum)) => {
                self.write(&[p2p::head("headers", 1, &[1]), vec![0]].concat())
            }
            ("mempool", Some(PeerFault::Pruned)) => Err(io::ErrorKind::Other.into()),
            ("version", _) => {
                let services = match fault {
                    Some(PeerFault::Pruned) => ServiceFlags::NETWORK_LIMITED,
                    _ => ServiceFlags::NETWORK | ServiceFlags::BLOOM,
                };
                self.send("version", &serialize(&p2p::version(services)))?;
                self.send("verack", &[])
            }
            ("verack", _) => {
                let connection = self.clone();
                thread::spawn(move || connection.announce());
                self.send("ping", &[7; 8])
            }
            ("getheaders", _) => {
                self.send_headers(&parse::<GetHeadersMessage>(payload).locator_hashes)
            }
            ("getdata", _) => {
                let mut items: Vec<Inventory> = parse(payload);
                if fault == Some(PeerFault::Reverses) {
                    items.reverse();
                }
                items.into_iter().try_for_each(|item| self.send_item(item))
            }
            ("mempool", _) => self.send("inv", &serialize(&self.pending())),
            ("getaddr", _) => {
                let neighbours = self.state.lock().neighbours.clone();
                let records = neighbours
                    .iter()
                    .map(|it| (0_u32, Address::new(it, ServiceFlags::NETWORK)));
                self.send("addr", &serialize(&Vec::from_iter(records)))
            }
            _ => Ok(()),
        }
    }

    fn send_headers(&self, locator: &[BlockHash]) -> io::Result<()> {
        let ledger = self.service.ledger.read();
        let chain = &ledger.chain;
        let fork = locator
            .iter()
            .filter_map(|it| chain.get(it))
            .find(|it| chain.is_active(it));
        let blocks =
            (fork.map_or(0, |it| it.height) + 1..).map_while(|height| chain.at_height(height));
        let headers = Vec::from_iter(
            blocks
                .take(HEADERS_PER_MESSAGE)
                .map(|it| serialize(&(it.block.header(), VarInt(0)))),
        );
        drop(ledger);
        headers.iter().for_each(|_| self.count("header"));
        self.send(
            "headers",
            &[serialize(&VarInt::from(headers.len())), headers.concat()].concat(),
        )
    }

    fn send_item(&self, item: Inventory) -> io::Result<()> {
        let ledger = self.service.ledger.read();
        match item {
            Inventory::Transaction(txid) => {
                let found = ledger.mempool.get(&txid).map(|it| it.tx.clone());
                drop(ledger);
                found.map_or(Ok(()), |tx| self.send("tx", tx.bytes()))
            }
            Inventory::Block(hash) => {
                let found = ledger
                    .chain
                    .get(&hash)
                    .map(|it| (it.block.clone(), it.height));
                let tip = ledger.chain.tip().height;
                drop(ledger);
                found.map_or(Ok(()), |(block, height)| {
                    self.send_block(&block, height, tip)
                })
            }
            _ => Ok(()),
        }
    }

    fn send_block(&self, block: &Block, height: u32, tip: u32) -> io::Result<()> {
        let bytes = block.bytes();
        match self.fault() {
            Some(PeerFault::StallsBelow(lowest)) if height < lowest => Ok(()),
            Some(PeerFault::Pruned) if tip - height > PRUNED_BLOCKS + 2 => {
                Err(io::ErrorKind::Other.into())
            }
            Some(PeerFault::OversizedBlocks) => {
                self.write(&[&p2p::head("block", 1 << 30, &[]), bytes].concat())
            }
            Some(PeerFault::DamagedBlocks) => {
                self.send("block", &[&bytes[..bytes.len() - 1], &[1]].concat())
            }
            Some(PeerFault::Drips) => {
                let mut socket = self.socket.lock();
                p2p::frame("block", bytes).chunks(1).try_for_each(|byte| {
                    socket
                        .write_all(byte)
                        .map(|()| sleep(Duration::from_millis(100)))
                })
            }
            _ => {
                self.count("block");
                self.send("block", bytes)
            }
        }
    }

    /// As a real node, it announces neither a disconnected block nor what that returns to the mempool.
    fn announce(&self) -> io::Result<()> {
        let (mut tip, mut told) = (
            self.service.ledger.read().chain.tip().block.hash(),
            HashSet::new(),
        );
        told.extend(self.pending());
        while self.socket.lock().peer_addr().is_ok() {
            let (pending, ledger) = (self.pending(), self.service.ledger.read());
            let (before, now) = (
                ledger.chain.get(&tip).expect("it was the tip"),
                ledger.chain.tip(),
            );
            let mut news = Vec::from_iter(
                pending
                    .into_iter()
                    .filter(|&it| told.insert(it) && ledger.chain.is_active(before)),
            );
            news.extend(
                (now.height >= before.height && now.block.hash() != tip)
                    .then(|| Inventory::Block(now.block.hash())),
            );
            tip = now.block.hash();
            drop(ledger);
            if self.fault() == Some(PeerFault::Floods) {
                self.flood()?;
            }
            if !news.is_empty() {
                self.send("inv", &serialize(&news))?;
            }
            sleep(WATCH_INTERVAL);
        }
        Ok(())
    }

    /// Posts and payments that spend nothing real, a megabyte of each.
    fn flood(&self) -> io::Result<()> {
        for prefix in [&b"\x6a\x02\x6d\x02"[..], b"\x51"].repeat(10) {
            let previous_output =
                bitcoin::OutPoint::new(Hash::hash(&fastrand::u128(..).to_le_bytes()), 0);
            let input = bitcoin::TxIn {
                previous_output,
                ..Default::default()
            };
            let script_pubkey = [prefix, &[0; 100_000]].concat().into();
            let output = bitcoin::TxOut {
                value: bitcoin::Amount::ZERO,
                script_pubkey,
            };
            self.send("tx", &serialize(&(2_u32, vec![input], vec![output], 0_u32)))?;
        }
        self.count("flood");
        Ok(())
    }

    fn pending(&self) -> Vec<Inventory> {
        let ledger = self.service.ledger.read();
        ledger
            .mempool
            .in_arrival_order()
            .iter()
            .map(|it| Inventory::Transaction(it.tx.txid()))
            .collect()
    }

    fn fault(&self) -> Option<PeerFault> {
        self.state.lock().fault
    }

    fn count(&self, what: &str) {
        *self.state.lock().counts.entry(what.into()).or_default() += 1;
    }

    fn send(&self, command: &str, payload: &[u8]) -> io::Result<()> {
        self.write(&p2p::frame(command, payload))
    }

    fn write(&self, bytes: &[u8]) -> io::Result<()> {
        self.socket.lock().write_all(bytes)
    }
}

fn parse<T: Decodable>(payload: &[u8]) -> T {
    deserialize(payload).expect("the host's messages are well formed")
}
