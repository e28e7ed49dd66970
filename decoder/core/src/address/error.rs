//! Why a string is not an address.

use super::Network;

/// A string is not an address on the expected network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum AddressError {
    /// There is nothing but white space.
    #[error("the address is empty")]
    Empty,
    /// The character at `position`, counted from 1, is outside the alphabet.
    #[error("character {position} cannot occur in an address")]
    InvalidCharacter { position: usize },
    /// A CashAddr has letters of both cases.
    #[error("a CashAddr must be all lower case or all upper case")]
    MixedCase,
    /// The checksum does not hold on any network.
    #[error("the address has a bad checksum: look for a mistyped or missing character")]
    BadChecksum,
    /// A valid address of the network `found`, rather than `expected`.
    #[error("the address is for {found}, not {expected}")]
    WrongNetwork { found: Network, expected: Network },
    /// The prefix is not that of `expected`, nor of another network.
    #[error("the address has an unknown prefix: on {expected} it is {}", expected.prefix())]
    UnknownPrefix { expected: Network },
    /// The payload's length or padding is not what its format requires.
    #[error("the address has the wrong length")]
    BadLength,
    /// No script is known for this CashAddr type or Base58 version with a hash of `len` bytes.
    #[error("address type {kind} with a {len}-byte hash is not one of Bitcoin Cash")]
    UnknownType { kind: u8, len: usize },
}
