//! Swapping, checking and containing plugins.

mod check;
mod interruptions;
mod refusals;
mod rescan;
mod sandbox;
mod swap;

use std::fs;

use memo_testkit::{ChainBuilder, Host, Outcome, SimNode, Txid, script};

use crate::support::{alice, digest};

const BOOKMARK: u8 = 0x70;

/// Runs `memo-host plugin VERB` on a file with these bytes.
fn plugin(host: &Host, verb: &str, wasm: &[u8]) -> Outcome {
    host.run(&["plugin", verb, &save(host, wasm)])
}

/// A name in the working folder.
fn save(host: &Host, wasm: &[u8]) -> String {
    let name = format!("{}.wasm", &sha256(wasm)[..8]);
    fs::write(host.folder().join(&name), wasm).unwrap();
    name
}

fn sha256(wasm: &[u8]) -> String {
    use sha2::{Digest, Sha256};
    const_hex::encode(Sha256::digest(wasm))
}

fn serving(host: &Host) -> String {
    host.status()["plugin"]["sha256"].as_str().unwrap().into()
}

fn bookmark(chain: &mut ChainBuilder, post: Txid) -> Txid {
    chain.memo(&alice(), BOOKMARK, &[&script::wire(post)])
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
