//! Frames messages. The `bitcoin` crate's own framing stops at 4 MB, so only its payloads are used.

use std::io::Read;

use anyhow::{Context, Result, ensure};
use bitcoin::VarInt;
use bitcoin::block::Header;
use bitcoin::consensus::{Decodable, Encodable, serialize};
use sha2::{Digest, Sha256};

use super::network::Network;

pub const HEADERS_PER_MESSAGE: usize = 2000;
/// The limit on any message but a block.
const PAYLOAD_BYTES: usize = 2 << 20;

/// What comes before a payload.
pub struct Frame {
    pub command: String,
    pub length: usize,
    checksum: [u8; 4],
}

pub fn message(network: &Network, command: &str, payload: &impl Encodable) -> Vec<u8> {
    let payload = serialize(payload);
    let length = (payload.len() as u32).to_le_bytes();
    [
        &network.magic,
        format!("{command:\0<12}").as_bytes(),
        &length,
        &checksum(&payload),
        &payload,
    ]
    .concat()
}

/// As a payload, no bytes at all.
pub struct Empty;

impl Encodable for Empty {
    fn consensus_encode<W: bitcoin::io::Write + ?Sized>(
        &self,
        _: &mut W,
    ) -> Result<usize, bitcoin::io::Error> {
        Ok(0)
    }
}

impl Frame {
    pub fn read(reader: &mut impl Read, network: &Network) -> Result<Self> {
        let mut bytes = [0; 24];
        reader.read_exact(&mut bytes)?;
        ensure!(
            bytes[..4] == network.magic,
            "it is not a {network} peer: check NETWORK, and that the port is the P2P one"
        );
        Ok(Self {
            command: String::from_utf8_lossy(&bytes[4..16])
                .trim_end_matches('\0')
                .into(),
            length: u32::from_le_bytes(bytes[16..20].try_into()?) as usize,
            checksum: bytes[20..].try_into()?,
        })
    }

    /// Not for a block, which is larger and which its merkle root checks.
    pub fn read_payload(&self, reader: &mut impl Read) -> Result<Vec<u8>> {
        let Self {
            command, length, ..
        } = self;
        ensure!(
            *length <= PAYLOAD_BYTES,
            "its {command:?} message of {length} bytes is oversized"
        );
        let mut payload = vec![0; *length];
        reader.read_exact(&mut payload)?;
        ensure!(
            checksum(&payload) == self.checksum,
            "its {command:?} message fails its checksum"
        );
        Ok(payload)
    }
}

/// Reads from the front of `payload`. Later versions of a message may have more behind.
pub fn decode<T: Decodable>(payload: &mut &[u8]) -> Result<T> {
    T::consensus_decode(payload)
        .ok()
        .context("it sends a malformed message")
}

pub fn decode_headers(payload: &mut &[u8]) -> Result<Vec<Header>> {
    let VarInt(count) = decode(payload)?;
    ensure!(
        count <= HEADERS_PER_MESSAGE as u64,
        "its message of {count} headers is oversized"
    );
    (0..count)
        .map(|_| decode(payload).map(|(header, VarInt(_))| header))
        .collect()
}

fn checksum(payload: &[u8]) -> [u8; 4] {
    *Sha256::digest(Sha256::digest(payload))
        .first_chunk()
        .expect("32 bytes")
}
