//! Frames of the P2P protocol, for the simulated peer and for clients of a real one.

use std::io::{self, Read};

use bitcoin::hashes::{Hash, sha256d};
use bitcoin::p2p::message_network::VersionMessage;
use bitcoin::p2p::{Address, ServiceFlags};

pub const REGTEST_MAGIC: [u8; 4] = [0xda, 0xb5, 0xbf, 0xfa];

/// What comes before a payload, which may claim any `length`.
pub fn head(command: &str, length: usize, payload: &[u8]) -> Vec<u8> {
    let mut name = [0; 12];
    name[..command.len()].copy_from_slice(command.as_bytes());
    [
        &REGTEST_MAGIC[..],
        &name,
        &(length as u32).to_le_bytes(),
        &sha256d::Hash::hash(payload)[..4],
    ]
    .concat()
}

pub fn frame(command: &str, payload: &[u8]) -> Vec<u8> {
    [&head(command, payload.len(), payload), payload].concat()
}

/// The command and the payload's length.
pub fn read_head(stream: &mut impl Read) -> io::Result<(String, usize)> {
    let mut head = [0; 24];
    stream.read_exact(&mut head)?;
    if head[..4] != REGTEST_MAGIC {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let command = String::from_utf8_lossy(&head[4..16]).replace('\0', "");
    Ok((
        command,
        u32::from_le_bytes(head[16..20].try_into().unwrap()) as usize,
    ))
}

pub fn read(stream: &mut impl Read) -> io::Result<(String, Vec<u8>)> {
    let (command, length) = read_head(stream)?;
    let mut payload = vec![0; length];
    stream.read_exact(&mut payload).map(|()| (command, payload))
}

pub fn version(services: ServiceFlags) -> VersionMessage {
    let nobody = Address::new(&([0; 4], 0).into(), ServiceFlags::NONE);
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() as i64;
    VersionMessage::new(
        services,
        now,
        nobody.clone(),
        nobody,
        fastrand::u64(..),
        "/test/".into(),
        0,
    )
}
