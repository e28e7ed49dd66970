//! Decodes and encodes Memo, the `OP_RETURN` social protocol on Bitcoin Cash.
//!
//! The crate needs `alloc` and nothing else: it has no I/O and no state.
//! Decoded values borrow from the bytes that they came from.
//!
//! ```
//! use memo_decoder::{Action, Text, decode_script};
//!
//! let post = Action::Post { text: Text::from("Hello") };
//! assert_eq!(post.text_left(), Some(212));
//!
//! let script = post.encode()?;
//! assert_eq!(script, b"\x6a\x02\x6d\x02\x05Hello");
//! assert_eq!(decode_script(&script), Some(Ok(post)));
//! # Ok::<(), memo_decoder::EncodeError>(())
//! ```
//!
//! For a whole transaction, call [`Transaction::parse`], then
//! [`Transaction::memo_outputs`] and [`Transaction::signer`]. The `serde`
//! feature adds the JSON shapes, starting from `DecodedTransaction`, `borsh`
//! lets hashes be stored, txids in display order, and `verify` adds the module
//! `proof`, which checks signatures and merkle branches. [`slp`] reads and validates tokens.

#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

extern crate alloc;

mod address;
mod chain;
#[cfg(feature = "serde")]
mod json;
mod memo;
#[cfg(feature = "verify")]
pub mod proof;
pub mod slp;

pub use address::{Address, AddressError, KeyHash, Network, ParseNetworkError, cashaddr};
pub use chain::{
    Block, BlockHash, Capability, Input, Nft, Output, ParseError, ParseHashError, PushError,
    Pushes, Token, Transaction, Txid,
};
#[cfg(feature = "serde")]
pub use json::{DecodedAction, DecodedRejection, DecodedScript, DecodedTransaction};
pub use memo::{
    Action, Asset, Code, EncodeError, FieldKind, FieldLayout, FieldValue, Layout, MEMO_PREFIX,
    Payee, Payments, Reason, Rejection, SaleItem, SaleSignature, Signer, Text, decode_script,
};
