//! What waits to be written to one WebSocket.

use std::sync::Arc;
use std::time::Instant;

use memo_graphql::Reply;
use tokio::sync::{Notify, mpsc};

use crate::http::Api;
use crate::http::budget::Charge;

/// A socket with more than this waiting is closed.
const QUEUED_MESSAGES: usize = 16_384;

/// A reply as JSON, which many sockets may share.
pub struct Payload {
    pub json: String,
    _charge: Charge,
}

#[derive(Clone)]
pub enum Content {
    Next(Arc<Payload>),
    Complete,
    /// The operation ends with these errors, a JSON list.
    Failed(Arc<str>),
    /// The socket ends with this reason, so that its client tries again.
    Interrupted(Arc<str>),
}

pub struct Outgoing {
    /// Of the operation. Unlike the client's id, it is never used again.
    pub serial: u64,
    pub content: Content,
    pub queued: Instant,
}

/// One operation's way to its socket.
#[derive(Clone)]
pub struct Outbox {
    serial: u64,
    queue: mpsc::Sender<Outgoing>,
    overflowed: Arc<Notify>,
}

impl Payload {
    pub fn of(api: &Api, reply: Reply) -> Arc<Self> {
        let json = reply.into_json();
        Arc::new(Self {
            _charge: api.pieces.charge(json.capacity()),
            json,
        })
    }
}

impl Outbox {
    /// Also returns the queue's end, and what is told when it has overflowed.
    pub fn new() -> (Self, mpsc::Receiver<Outgoing>, Arc<Notify>) {
        let ((queue, end), overflowed) = (mpsc::channel(QUEUED_MESSAGES), Arc::<Notify>::default());
        (
            Self {
                serial: 0,
                queue,
                overflowed: overflowed.clone(),
            },
            end,
            overflowed,
        )
    }

    pub fn for_operation(&self, serial: u64) -> Self {
        Self {
            serial,
            ..self.clone()
        }
    }

    pub fn send(&self, content: Content) {
        let outgoing = Outgoing {
            serial: self.serial,
            content,
            queued: Instant::now(),
        };
        if self.queue.try_send(outgoing).is_err() {
            self.overflowed.notify_one();
        }
    }
}
