//! The Simple Ledger Protocol: token type 1 and NFT1. Its tokens sit on ordinary outputs, and burn
//! when those are spent in any way but a valid message.
//!
//! [`Message::parse`] reads the script of output 0, and [`Message::validate`] holds it to what the
//! inputs carry.

mod caution;
mod error;
mod message;
mod validity;

pub use caution::names_output;
pub use error::SlpError;
pub use message::{Genesis, Kind, Message, TokenType};
pub use validity::{Fault, Holding, Quantity};

/// `OP_RETURN` and the Lokad id, in each of the four ways to push it.
pub const PREFIXES: [&[u8]; 4] = [
    b"\x6a\x04SLP\0",
    b"\x6a\x4c\x04SLP\0",
    b"\x6a\x4d\x04\0SLP\0",
    b"\x6a\x4e\x04\0\0\0SLP\0",
];
