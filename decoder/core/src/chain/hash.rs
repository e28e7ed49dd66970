//! Transaction and block ids, which travel in one byte order and print in the other.

use core::{fmt, str::FromStr};

use sha2::{Digest, Sha256};

pub(crate) fn sha256d(bytes: &[u8]) -> [u8; 32] {
    Sha256::digest(Sha256::digest(bytes)).into()
}

/// A string is not a txid or block hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected 64 hexadecimal digits")]
#[non_exhaustive]
pub struct ParseHashError;

const fn reverse(mut bytes: [u8; 32]) -> [u8; 32] {
    bytes.reverse();
    bytes
}

macro_rules! hash_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        ///
        /// It prints, parses and sorts in display order.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "borsh", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
        pub struct $name([u8; 32]);

        impl $name {
            /// From bytes as the hash function emits them.
            pub const fn from_wire(bytes: [u8; 32]) -> Self {
                Self(reverse(bytes))
            }

            /// From bytes as explorers print them.
            pub const fn from_display(bytes: [u8; 32]) -> Self {
                Self(bytes)
            }

            /// The bytes as the hash function emits them.
            pub const fn to_wire(self) -> [u8; 32] {
                reverse(self.0)
            }

            /// The bytes as explorers print them.
            pub const fn to_display(self) -> [u8; 32] {
                self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(const_hex::Buffer::<32>::new().format(&self.0))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({self})", stringify!($name))
            }
        }

        impl FromStr for $name {
            type Err = ParseHashError;

            fn from_str(hex: &str) -> Result<Self, ParseHashError> {
                // The length check keeps out the `0x` that `const_hex` would skip.
                match const_hex::decode_to_array(hex) {
                    Ok(bytes) if hex.len() == 64 => Ok(Self(bytes)),
                    _ => Err(ParseHashError),
                }
            }
        }
    };
}

hash_type! {
    /// A transaction's id.
    Txid
}

hash_type! {
    /// The hash of a block's header.
    BlockHash
}

impl Txid {
    /// The id that was meant, if the writer mistook one byte order for the other.
    #[must_use]
    pub const fn reversed(self) -> Self {
        Self(reverse(self.0))
    }
}
