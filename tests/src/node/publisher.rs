//! The node's ZMQ notifications.

use std::collections::HashSet;

use bitcoin::hashes::Hash;

use crate::{Block, Tx, script};

/// A kind of notification, each switched on by one `-zmqpub...` option of the real node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    HashBlock,
    HashTx,
    RawBlock,
    RawTx,
}

impl Topic {
    pub const ALL: [Self; 4] = [Self::HashBlock, Self::HashTx, Self::RawBlock, Self::RawTx];

    /// A message's first frame.
    pub fn name(self) -> &'static str {
        match self {
            Self::HashBlock => "hashblock",
            Self::HashTx => "hashtx",
            Self::RawBlock => "rawblock",
            Self::RawTx => "rawtx",
        }
    }
}

pub enum Notice {
    Accepted(Tx),
    /// Connected or disconnected: the messages are the same.
    Moved(Block),
    NewTip(Block),
}

/// Decides which messages are lost.
pub struct Loss {
    pub share: f64,
    pub rng: fastrand::Rng,
}

pub struct Publisher {
    socket: zmq::Socket,
    port: u16,
    topics: Vec<Topic>,
    next_seq: [u32; Topic::ALL.len()],
    subscriptions: HashSet<Vec<u8>>,
}

impl Publisher {
    pub fn bind(port: u16, topics: &[Topic]) -> zmq::Result<Self> {
        // To a subscriber XPUB is the same as PUB; it also tells us who has subscribed.
        let socket = zmq::Context::new().socket(zmq::XPUB)?;
        socket.set_linger(0)?;
        socket.bind(&format!("tcp://127.0.0.1:{port}"))?;
        let endpoint = socket.get_last_endpoint()?.unwrap_or_default();
        let port = endpoint
            .rsplit(':')
            .next()
            .and_then(|port| port.parse().ok());
        Ok(Self {
            socket,
            port: port.expect("a TCP endpoint ends in its port"),
            topics: topics.to_vec(),
            next_seq: Default::default(),
            subscriptions: HashSet::new(),
        })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn announce(&mut self, notice: &Notice, loss: &mut Loss) {
        match notice {
            Notice::Accepted(tx) => self.announce_tx(tx, loss),
            Notice::Moved(block) => block.txs().iter().for_each(|tx| self.announce_tx(tx, loss)),
            Notice::NewTip(block) => {
                let mut hash = block.hash().to_byte_array();
                hash.reverse();
                self.publish(Topic::HashBlock, &hash, loss);
                self.publish(Topic::RawBlock, block.bytes(), loss);
            }
        }
    }

    pub fn send(&self, frames: &[&[u8]]) {
        self.socket
            .send_multipart(frames, 0)
            .expect("a publisher drops what it cannot send");
    }

    pub fn has_subscriber(&mut self, topic: Topic) -> bool {
        while let Ok(message) = self.socket.recv_bytes(zmq::DONTWAIT) {
            match message.split_first() {
                Some((1, prefix)) => self.subscriptions.insert(prefix.to_vec()),
                Some((0, prefix)) => self.subscriptions.remove(prefix),
                _ => continue,
            };
        }
        self.subscriptions
            .iter()
            .any(|prefix| topic.name().as_bytes().starts_with(prefix))
    }

    fn announce_tx(&mut self, tx: &Tx, loss: &mut Loss) {
        self.publish(Topic::HashTx, &script::displayed(tx.txid()), loss);
        self.publish(Topic::RawTx, tx.bytes(), loss);
    }

    fn publish(&mut self, topic: Topic, body: &[u8], loss: &mut Loss) {
        if !self.topics.contains(&topic) {
            return;
        }
        let seq = self.next_seq[topic as usize];
        self.next_seq[topic as usize] = seq.wrapping_add(1);
        if loss.rng.f64() >= loss.share {
            self.send(&[topic.name().as_bytes(), body, &seq.to_le_bytes()]);
        }
    }
}
