//! The JSON shapes shared by the command line, HTTP and JavaScript.
//!
//! Every object is a struct with static keys, which `serde-wasm-bindgen` turns
//! into a plain object. Lists are decoded as they are written, not collected.

mod action;
mod rejection;
mod scalar;
mod slp;
mod transaction;

pub use action::DecodedAction;
pub use rejection::DecodedRejection;
pub use transaction::{DecodedScript, DecodedTransaction};

use serde::{Serialize, Serializer};

/// Serializes what an iterator yields.
struct Seq<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Seq<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}
