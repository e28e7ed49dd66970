//! Swapping, checking and containing plugins.

mod check;
mod interruptions;
mod refusals;
mod rescan;
mod runs;
mod sandbox;
mod scaffold;
mod swap;

use memo_testkit::{Host, SimNode, Txid};

use crate::support::{digest, plugin};

fn serving(host: &Host) -> String {
    host.status()["plugin"]["sha256"].as_str().unwrap().into()
}

/// Of a host that has had `wasm` since its first block, and `node`'s present chain at once.
fn fresh_digest(node: &SimNode, wasm: &[u8]) -> String {
    let blocks: Vec<_> = (0..=node.height())
        .map(|height| node.block_at(height).unwrap())
        .collect();
    let other = SimNode::start(Default::default(), &blocks[..1]);
    let mut host = Host::synced(&other);
    plugin(&host, "swap", wasm).text();
    other.reorg(0, &blocks[1..]);
    host.wait_for_tip(&other);
    digest(&host)
}

/// What the hostile plugin has stored, pending transactions included.
fn stored(host: &Host) -> Vec<Txid> {
    serde_json::from_value(host.json("/stored")).unwrap()
}
