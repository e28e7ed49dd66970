//! A simulated Bitcoin Cash Node, and the handle through which a test drives it.

mod chain;
mod config;
mod faults;
mod http;
mod ledger;
mod mempool;
mod peer;
mod policy;
mod publisher;
mod rest;
mod rpc;
mod service;

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread::sleep;
use std::time::{Duration, Instant};

use bitcoin::{BlockHash, Txid};
use parking_lot::Mutex;

pub use self::config::{NodeConfig, TxIndex};
pub use self::faults::{Fault, FaultRule};
pub use self::ledger::Refusal;
pub use self::peer::{PeerFault, SimPeer};
pub use self::publisher::Topic;

use self::http::Server;
use self::ledger::Ledger;
use self::publisher::{Loss, Notice, Publisher};
use self::service::Service;
use crate::slp::OPENINGS;
use crate::{Block, ChainBuilder, Token, Tx};

const PATIENCE: Duration = Duration::from_secs(30);
const RETRY_INTERVAL: Duration = Duration::from_millis(5);

/// A node on loopback that serves the blocks it is given, and stops when dropped.
///
/// Of what a test gives it, it checks only links and double spends. Of what a client sends, it also
/// checks amounts, P2PKH signatures and relay policy.
pub struct SimNode {
    service: Arc<Service>,
    port: u16,
    server: Mutex<Option<Server>>,
}

/// Starting and stopping.
impl SimNode {
    /// Serves `blocks` as the active chain, the first of them at `config.first_height`.
    pub fn start(config: NodeConfig, blocks: &[Block]) -> Self {
        let port = config.port;
        let is_new = config.first_height == 0 && blocks.len() == 1;
        let service = Arc::new(Service::new(Ledger::new(config, blocks)));
        let mut announcer = service.announcer.lock();
        announcer.publisher = open_publisher(&service).expect("the ZMQ port should be free");
        // On its first run the real node connects genesis, which uses up a sequence number.
        announcer.announce(is_new.then(|| Notice::Moved(blocks[0].clone())));
        drop(announcer);
        let server = Server::bind(port, service.clone()).expect("the RPC port should be free");
        Self {
            service,
            port: server.port(),
            server: Mutex::new(Some(server)),
        }
    }

    /// Closes both ports and every connection. The chain can still be changed, unannounced.
    pub fn stop(&self) {
        *self.server.lock() = None;
        self.service.announcer.lock().publisher = None;
    }

    /// Opens the same ports again, with the same mempool and with ZMQ's sequence numbers at 0.
    pub fn resume(&self) {
        let mut server = self.server.lock();
        assert!(server.is_none(), "the node is running");
        // Some other connection may have borrowed a port in the meantime.
        let publisher = retry("reopen the ZMQ port", || open_publisher(&self.service));
        self.service.announcer.lock().publisher = publisher;
        *server = Some(retry("reopen the RPC port", || {
            Server::bind(self.port, self.service.clone())
        }));
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/", self.port)
    }

    pub fn config(&self) -> NodeConfig {
        self.service.ledger.read().config.clone()
    }

    /// Changes settings while running.
    pub fn configure(&self, change: impl FnOnce(&mut NodeConfig)) {
        change(&mut self.service.ledger.write().config);
    }
}

/// The chain and the mempool.
impl SimNode {
    /// Extends the chain. Mined transactions leave the mempool, as do their rivals with their
    /// descendants.
    pub fn connect(&self, block: &Block) {
        self.reorg(0, std::slice::from_ref(block));
    }

    /// Makes the tip stale, and returns its transactions to the mempool.
    pub fn disconnect(&self) {
        self.reorg(1, &[]);
    }

    /// Disconnects `depth` blocks and connects `blocks`. No call sees a state in between.
    pub fn reorg(&self, depth: u32, blocks: &[Block]) {
        let mut announcer = self.service.announcer.lock();
        let notices = self.service.ledger.write().reorg(depth, blocks);
        announcer.announce(notices);
    }

    /// Stores a block of another branch without moving the tip.
    pub fn add_side_block(&self, block: &Block) {
        self.service.ledger.write().chain.store(block);
    }

    /// Does nothing if it is there already, and panics if it is refused.
    #[track_caller]
    pub fn add_to_mempool(&self, tx: &Tx) {
        if let Err(refusal) = self.try_add_to_mempool(tx) {
            panic!("the mempool refuses {tx:?}: {refusal}");
        }
    }

    pub fn try_add_to_mempool(&self, tx: &Tx) -> Result<(), Refusal> {
        self.service.accept(&mut self.service.announcer.lock(), tx)
    }

    /// `pay` hears of each script that a client scans for, and may give a transaction for the mempool.
    pub fn on_scan(&self, pay: impl FnMut(&[u8]) -> Option<Tx> + Send + 'static) {
        *self.service.on_scan.lock() = Some(Box::new(pay));
    }

    /// Evicts a transaction with its descendants, unannounced.
    pub fn remove_from_mempool(&self, txid: Txid) {
        self.service
            .ledger
            .write()
            .mempool
            .remove_with_descendants(txid);
    }

    pub fn tip(&self) -> BlockHash {
        self.service.ledger.read().chain.tip().block.hash()
    }

    pub fn height(&self) -> u32 {
        self.service.ledger.read().chain.tip().height
    }

    /// The active block at `height`.
    pub fn block_at(&self, height: u32) -> Option<Block> {
        self.service
            .ledger
            .read()
            .chain
            .at_height(height)
            .map(|stored| stored.block.clone())
    }

    /// The active chain, from its genesis block.
    pub fn blocks(&self) -> Vec<Block> {
        (0..).map_while(|height| self.block_at(height)).collect()
    }

    /// Those in the mempool that have a Memo output.
    pub fn mempool_memos(&self) -> Vec<Txid> {
        self.mempool_kept(false)
    }

    /// With `tokens`, also those that have an SLP output or spend from one that has.
    pub(crate) fn mempool_kept(&self, tokens: bool) -> Vec<Txid> {
        let has = |tx: &Tx, openings: &[&[u8]]| {
            tx.decode().output.iter().any(|output| {
                let (_, script) = Token::split(output.script_pubkey.as_bytes());
                openings.iter().any(|it| script.starts_with(it))
            })
        };
        let ledger = self.service.ledger.read();
        let is_slp = |txid| {
            (ledger.pending(txid).or(ledger.mined(txid))).is_some_and(|(tx, _)| has(tx, &OPENINGS))
        };
        let moves_tokens = |tx: &Tx| has(tx, &OPENINGS) || tx.spends().any(|it| is_slp(it.txid));
        let txs = ledger
            .mempool
            .in_arrival_order()
            .into_iter()
            .map(|it| &it.tx);
        txs.filter(|tx| has(tx, &[b"\x6a\x02\x6d"]) || tokens && moves_tokens(tx))
            .map(Tx::txid)
            .collect()
    }

    /// In order of arrival.
    pub fn mempool(&self) -> Vec<Txid> {
        self.mempool_transactions().iter().map(Tx::txid).collect()
    }

    pub fn mempool_transactions(&self) -> Vec<Tx> {
        let ledger = self.service.ledger.read();
        let entries = ledger.mempool.in_arrival_order();
        entries.iter().map(|entry| entry.tx.clone()).collect()
    }

    /// Extends `chain` and the node by a block with all that either has pending.
    pub fn mine(&self, chain: &mut ChainBuilder) -> Block {
        let known = HashSet::<_>::from_iter(chain.pending().iter().map(Tx::txid));
        for tx in self.mempool_transactions() {
            if !known.contains(&tx.txid()) {
                chain.include(&tx);
            }
        }
        let block = chain.mine();
        self.connect(&block);
        block
    }
}

/// Faults and counters.
impl SimNode {
    /// A bare [`Fault`] lasts until it is cleared. A request meets at most one, the oldest.
    pub fn inject(&self, rule: impl Into<FaultRule>) {
        self.service.faults.lock().add(rule.into());
    }

    pub fn clear_fault(&self, fault: &Fault) {
        self.service.faults.lock().clear(|other| other == fault);
    }

    pub fn clear_faults(&self) {
        self.service.faults.lock().clear(|_| true);
    }

    /// Counts calls, failed ones and members of batches included, by the first words of their
    /// label: `getblock`, `getblock 3`, `getrawtransaction 2 in block`, `rest block`.
    pub fn calls(&self, label: &str) -> u64 {
        let calls = self.service.calls.lock();
        let matching = calls
            .iter()
            .filter(|(other, _)| faults::label_matches(other, label));
        matching.map(|(_, count)| count).sum()
    }

    /// Every label with its count.
    pub fn call_counts(&self) -> BTreeMap<String, u64> {
        self.service.calls.lock().clone()
    }

    /// Counts HTTP requests, refused ones included.
    pub fn requests(&self) -> u64 {
        self.service.requests.load(Ordering::SeqCst)
    }

    pub fn reset_counts(&self) {
        self.service.calls.lock().clear();
        self.service.requests.store(0, Ordering::SeqCst);
    }
}

/// ZMQ.
impl SimNode {
    /// `None` without topics.
    pub fn zmq_port(&self) -> Option<u16> {
        let config = &self.service.ledger.read().config;
        (!config.zmq_topics.is_empty()).then_some(config.zmq_port)
    }

    /// Returns once messages on `topic` reach someone; those sent earlier are lost.
    pub fn wait_for_subscriber(&self, topic: Topic) {
        retry("find a subscriber", || {
            let is_heard = self.with_publisher(|publisher| publisher.has_subscriber(topic));
            is_heard.then_some(()).ok_or(topic.name())
        });
    }

    /// From now on loses this share (0 to 1) of messages, leaving gaps in `seq`.
    pub fn drop_zmq_messages(&self, share: f64, seed: u64) {
        self.service.announcer.lock().loss = Loss {
            share,
            rng: fastrand::Rng::with_seed(seed),
        };
    }

    /// Publishes any frames at all.
    pub fn send_zmq_frames(&self, frames: &[&[u8]]) {
        self.with_publisher(|publisher| publisher.send(frames));
    }

    fn with_publisher<T>(&self, action: impl FnOnce(&mut Publisher) -> T) -> T {
        let mut announcer = self.service.announcer.lock();
        action(
            announcer
                .publisher
                .as_mut()
                .expect("the node is stopped or has no ZMQ topics"),
        )
    }
}

fn open_publisher(service: &Service) -> zmq::Result<Option<Publisher>> {
    let config = &mut service.ledger.write().config;
    if config.zmq_topics.is_empty() {
        return Ok(None);
    }
    let publisher = Publisher::bind(config.zmq_port, &config.zmq_topics)?;
    config.zmq_port = publisher.port();
    Ok(Some(publisher))
}

fn retry<T, E: Display>(goal: &str, mut attempt: impl FnMut() -> Result<T, E>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(error) => assert!(Instant::now() < deadline, "cannot {goal}: {error}"),
        }
        sleep(RETRY_INTERVAL);
    }
}
