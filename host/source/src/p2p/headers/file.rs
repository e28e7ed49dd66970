//! The headers on disk, so that a restart fetches only the newest. The file is a cache.
//!
//! It has the network's name, a line break, the root's height and the delivered one, 40 bytes for
//! each header (hash, time, bits), and the SHA-256 of all that. Numbers are 4 bytes, little-endian.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use bitcoin::BlockHash;
use bitcoin::hashes::Hash;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tracing::debug;

use super::Headers;
use super::chain::{Entry, HeaderChain};
use crate::p2p::cache::replace_file;
use crate::p2p::network::Network;

/// The file is written whole, so a longer one is written less often.
const REST_PER_HEADER: Duration = Duration::from_millis(10);

pub struct HeaderFile {
    path: PathBuf,
    saved: Option<Saved>,
}

struct Saved {
    root: u32,
    reorgs: u64,
    ends: (u32, u32),
    not_before: Instant,
}

impl HeaderFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, saved: None }
    }

    /// `None` if it is missing, damaged or of another network.
    pub fn load(&self, network: &'static Network) -> Option<Headers> {
        let bytes = fs::read(&self.path).ok()?;
        let (content, checksum) = bytes.split_last_chunk::<32>()?;
        let content = content
            .strip_prefix(format!("{}\n", network.name).as_bytes())
            .filter(|_| Sha256::digest(content)[..] == *checksum)?;
        let number = |bytes: &[u8]| u32::from_le_bytes(bytes.try_into().expect("four bytes"));
        let (heights, records) = content.split_at_checked(8)?;
        let entries = records.chunks_exact(40).map(|it| Entry {
            hash: BlockHash::from_slice(&it[..32]).expect("32 bytes"),
            time: number(&it[32..36]),
            bits: number(&it[36..]),
        });
        let chain = HeaderChain {
            root: number(&heights[..4]),
            entries: entries.collect(),
        };
        // A later version may have checkpoints that the file does not reach, or contradicts.
        let last = network.last_checkpoint();
        (chain.hash(last) == network.checkpoint(last) && network.checkpoint(chain.root).is_some())
            .then(|| Headers::with(network, chain, number(&heights[4..])))
    }

    pub fn save_if_due(&mut self, headers: &Mutex<Headers>) {
        let headers = headers.lock();
        let (Headers { chain, .. }, now) = (&*headers, Instant::now());
        let ends = (headers.top, headers.delivered);
        let is_due = self.saved.as_ref().is_none_or(|it| {
            (it.root, it.reorgs) != (chain.root, headers.reorgs)
                || it.ends != ends && it.not_before <= now
        });
        if !is_due || headers.tip().is_none() {
            return;
        }
        let not_before = now + REST_PER_HEADER * chain.entries.len() as u32;
        self.saved = Some(Saved {
            root: chain.root,
            reorgs: headers.reorgs,
            ends,
            not_before,
        });
        let mut bytes = format!("{}\n", headers.network.name).into_bytes();
        bytes.extend(
            [chain.root, headers.delivered]
                .map(u32::to_le_bytes)
                .as_flattened(),
        );
        for Entry { hash, time, bits } in &chain.entries {
            bytes.extend(hash.as_byte_array());
            bytes.extend([*time, *bits].map(u32::to_le_bytes).as_flattened());
        }
        drop(headers);
        bytes.extend(Sha256::digest(&bytes));
        if let Err(error) = replace_file(&self.path, &bytes) {
            debug!("cannot save the headers: {error}");
        }
    }
}
