//! Says once what the node lacks, with the lines of `bitcoin.conf` that add it.

use tracing::{info, warn};

use super::calls::{Client, TxIndex};
use crate::error::SourceError;

pub fn on_tx_index(tx_index: TxIndex) {
    match tx_index {
        TxIndex::Absent => warn!(
            "the node has no transaction index, so catching up is several times slower: add \
             txindex=1 to its bitcoin.conf"
        ),
        TxIndex::Building => {
            info!("catching up is slower until the node has built its transaction index")
        }
        TxIndex::Ready | TxIndex::Unknown => {}
    }
}

/// `port` is the one that the host listens to, and 0 for none.
pub fn on_zmq(node: &Client, port: u16, is_local: bool) -> Result<(), SourceError> {
    let Some(published) = node.zmq_notifications()?.filter(|_| port != 0) else {
        return Ok(());
    };
    let at_port = format!(":{port}");
    let has = |topics: &[&str]| {
        (published.iter()).any(|it| topics.contains(&&*it.topic) && it.address.ends_with(&at_port))
    };
    let interface = if is_local { "127.0.0.1" } else { "0.0.0.0" };
    let wanted = [&["pubrawtx"][..], &["pubhashblock", "pubrawblock"]];
    let missing = wanted.into_iter().filter(|topics| !has(topics));
    let lines: Vec<_> = missing
        .map(|topics| format!("zmq{}=tcp://{interface}:{port}", topics[0]))
        .collect();
    if !lines.is_empty() {
        let elsewhere = published.iter().find(|it| !it.address.ends_with(&at_port));
        let or = elsewhere.map(|it| format!(", or set ZMQ_PORT to the port of {}", it.address));
        warn!(
            "the node lacks ZMQ on port {port}, so news waits for the next poll: add {} to its \
             bitcoin.conf{}",
            lines.join(" and "),
            or.unwrap_or_default()
        );
    }
    Ok(())
}
