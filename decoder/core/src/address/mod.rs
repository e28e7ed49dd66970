//! Addresses: every spelling in, one spelling out.

pub mod cashaddr;
mod error;
mod key_hash;
mod legacy;
mod network;

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

pub use error::AddressError;
pub use key_hash::KeyHash;
pub use network::{Network, ParseNetworkError};

/// A standard locking script on one network. It prints as a lower-case CashAddr
/// with its prefix, and never in the token-aware form.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    network: Network,
    lock: Lock,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Lock {
    P2pkh(KeyHash),
    P2sh20([u8; 20]),
    P2sh32([u8; 32]),
}

impl Address {
    /// Reads CashAddr (either case, with or without its prefix, token-aware or
    /// not) or legacy Base58, ignoring white space around it.
    pub fn parse(text: &str, network: Network) -> Result<Self, AddressError> {
        let text = text.trim();
        let lock = if text.is_empty() {
            return Err(AddressError::Empty);
        } else if legacy::resembles(text) {
            legacy::parse(text, network)?
        } else {
            parse_cashaddr(text, network, Network::prefix)?
        };
        Ok(Self { network, lock })
    }

    /// As [`Self::parse`], and also under the prefix that token wallets use, such as `simpleledger:`.
    pub fn parse_any(text: &str, network: Network) -> Result<Self, AddressError> {
        Self::parse(text, network).or_else(|error| {
            match parse_cashaddr(text.trim(), network, Network::token_prefix) {
                Ok(lock) => Ok(Self { network, lock }),
                Err(AddressError::UnknownPrefix { .. }) => Err(error),
                Err(other @ AddressError::WrongNetwork { .. }) => Err(other),
                Err(other) => Err(if text.contains(':') { other } else { error }),
            }
        })
    }

    /// The address of a P2PKH, P2SH20 or P2SH32 script that has no token prefix.
    pub fn from_script(script: &[u8], network: Network) -> Option<Self> {
        let lock = match script {
            // OP_HASH256 <hash> OP_EQUAL
            [0xaa, 32, hash @ .., 0x87] => Lock::P2sh32(hash.try_into().ok()?),
            _ => (KeyHash::from_p2pkh(script).map(Lock::P2pkh))
                .or_else(|| p2sh20_hash(script).map(Lock::P2sh20))?,
        };
        Some(Self { network, lock })
    }

    /// The P2SH20 address of a script's hash160.
    pub const fn from_script_hash(hash: [u8; 20], network: Network) -> Self {
        Self {
            network,
            lock: Lock::P2sh20(hash),
        }
    }

    /// The account, if this is a P2PKH address.
    pub fn key_hash(&self) -> Option<KeyHash> {
        match self.lock {
            Lock::P2pkh(key_hash) => Some(key_hash),
            Lock::P2sh20(_) | Lock::P2sh32(_) => None,
        }
    }

    /// The key's or script's hash: 20 bytes, or 32 for P2SH32.
    pub fn hash(&self) -> &[u8] {
        match &self.lock {
            Lock::P2pkh(KeyHash(hash)) | Lock::P2sh20(hash) => hash,
            Lock::P2sh32(hash) => hash,
        }
    }

    /// The locking script that pays it: the reverse of [`Address::from_script`].
    pub fn script(&self) -> Vec<u8> {
        let (before, after): (&[u8], &[u8]) = match self.lock {
            Lock::P2pkh(_) => (&[0x76, 0xa9, 20], &[0x88, 0xac]),
            Lock::P2sh20(_) => (&[0xa9, 20], &[0x87]),
            Lock::P2sh32(_) => (&[0xaa, 32], &[0x87]),
        };
        [before, self.hash(), after].concat()
    }

    /// Its legacy form. P2SH32 has none.
    pub fn to_base58(&self) -> Option<String> {
        legacy::encode(self.lock, self.network)
    }

    /// The network whose prefix it prints with.
    pub fn network(&self) -> Network {
        self.network
    }
}

/// The hash in `OP_HASH160 <hash> OP_EQUAL`.
pub(crate) fn p2sh20_hash(script: &[u8]) -> Option<[u8; 20]> {
    match script {
        [0xa9, 20, hash @ .., 0x87] => hash.try_into().ok(),
        _ => None,
    }
}

fn parse_cashaddr(
    text: &str,
    expected: Network,
    prefix_of: impl Fn(Network) -> &'static str,
) -> Result<Lock, AddressError> {
    // The checksum covers the prefix, so it tells the network even when that is left off.
    let (found, payload) = match text.split_once(':') {
        Some((prefix, _)) => {
            let found = Network::ALL
                .into_iter()
                .find(|&network| prefix_of(network).eq_ignore_ascii_case(prefix))
                .ok_or(AddressError::UnknownPrefix { expected })?;
            (found, cashaddr::decode(text, prefix_of(found))?)
        }
        None => Network::ALL
            .into_iter()
            .map(|network| Ok((network, cashaddr::decode(text, prefix_of(network))?)))
            .find(|result| *result != Err(AddressError::BadChecksum))
            .unwrap_or(Err(AddressError::BadChecksum))?,
    };
    if found != expected {
        return Err(AddressError::WrongNetwork { found, expected });
    }

    // Types 2 and 3 only add that the wallet understands tokens.
    let hash = payload.hash.as_slice();
    match (payload.kind, hash.try_into(), hash.try_into()) {
        (0 | 2, Ok(hash), _) => Ok(Lock::P2pkh(KeyHash(hash))),
        (1 | 3, Ok(hash), _) => Ok(Lock::P2sh20(hash)),
        (1 | 3, _, Ok(hash)) => Ok(Lock::P2sh32(hash)),
        (kind, ..) => Err(AddressError::UnknownType {
            kind,
            len: hash.len(),
        }),
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = u8::from(self.key_hash().is_none());
        let text = cashaddr::encode(self.network.prefix(), kind, self.hash());
        f.write_str(&text.map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Address({self})")
    }
}
