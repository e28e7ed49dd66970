//! Base58Check addresses.

use alloc::string::String;

use super::{AddressError, KeyHash, Lock, Network};
use crate::chain::sha256d;

/// The longest legacy address. The shortest CashAddr has 42 characters.
const MAX_LEN: usize = 35;

/// Whether `text` is better judged as Base58 than as a CashAddr that was cut short.
pub(super) fn resembles(text: &str) -> bool {
    text.len() <= MAX_LEN && !text.contains(':')
}

pub(super) fn parse(text: &str, expected: Network) -> Result<Lock, AddressError> {
    let mut buffer = [0; MAX_LEN];
    let len = bs58::decode(text)
        .onto(&mut buffer)
        .map_err(|error| match error {
            bs58::decode::Error::InvalidCharacter { index, .. }
            | bs58::decode::Error::NonAsciiCharacter { index } => AddressError::InvalidCharacter {
                position: index + 1,
            },
            _ => AddressError::BadLength,
        })?;
    let bytes: [u8; 25] = buffer[..len]
        .try_into()
        .map_err(|_| AddressError::BadLength)?;
    let [payload @ .., a, b, c, d] = bytes;
    if !sha256d(&payload).starts_with(&[a, b, c, d]) {
        return Err(AddressError::BadChecksum);
    }

    let [version, hash @ ..] = payload;
    let (found, lock) = match version {
        0x00 => (Network::Mainnet, Lock::P2pkh(KeyHash(hash))),
        0x05 => (Network::Mainnet, Lock::P2sh20(hash)),
        0x6f => (Network::Testnet, Lock::P2pkh(KeyHash(hash))),
        0xc4 => (Network::Testnet, Lock::P2sh20(hash)),
        kind => {
            return Err(AddressError::UnknownType {
                kind,
                len: hash.len(),
            });
        }
    };
    // Regtest has no version bytes of its own.
    if found == expected || (found, expected) == (Network::Testnet, Network::Regtest) {
        Ok(lock)
    } else {
        Err(AddressError::WrongNetwork { found, expected })
    }
}

pub(super) fn encode(lock: Lock, network: Network) -> Option<String> {
    let (version, hash) = match (lock, network) {
        (Lock::P2pkh(KeyHash(hash)), Network::Mainnet) => (0x00, hash),
        (Lock::P2sh20(hash), Network::Mainnet) => (0x05, hash),
        (Lock::P2pkh(KeyHash(hash)), _) => (0x6f, hash),
        (Lock::P2sh20(hash), _) => (0xc4, hash),
        (Lock::P2sh32(_), _) => return None,
    };
    let mut bytes = [version; 25];
    bytes[1..21].copy_from_slice(&hash);
    let checksum = sha256d(&bytes[..21]);
    bytes[21..].copy_from_slice(&checksum[..4]);
    Some(bs58::encode(bytes).into_string())
}
