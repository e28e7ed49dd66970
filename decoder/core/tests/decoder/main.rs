//! The crate through its public API. One binary, because each one is linked anew.

mod actions;
mod addresses;
mod fixtures;
mod json;
mod parsing;
mod properties;
mod signer;
mod slp;
mod story;
mod vectors;
