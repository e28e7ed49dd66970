//! Passes ZMQ's notices on to the follower and the mempool's tracker.

use std::sync::mpsc::SyncSender;

use tracing::warn;

use crate::mempool::{Hints, Sighting};
use crate::node::zmq::{self, Notice};
use crate::shutdown::Shutdown;
use crate::status::Status;

pub fn run(
    address: &str,
    status: &Status,
    mempool: &Hints,
    follower: &SyncSender<()>,
    shutdown: &Shutdown,
) {
    // If the queue is full, the follower is about to poll anyway.
    let wake_follower = || _ = follower.try_send(());
    let outcome = zmq::listen(address, &status.live.zmq, shutdown, |notice| match notice {
        Notice::NewTip => wake_follower(),
        Notice::Gap => {
            mempool.missed();
            wake_follower();
        }
        Notice::Transaction(raw) => {
            let Some(view) = status.view() else { return };
            let sighting = Sighting::of(raw, &view.chain.origin().prefixes);
            // It is the only sign of a disconnected block.
            match sighting.is_coinbase() {
                true => wake_follower(),
                false => mempool.sighted(sighting),
            }
        }
    });
    if let Err(error) = outcome {
        warn!("going on without ZMQ: {error:#}");
    }
}
