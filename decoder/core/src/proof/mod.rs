//! Checks who wrote a transaction and that it was mined, on nobody's word.
//!
//! [`prove_author`] needs the parent transactions, and [`search_author`] tries without them.
//! [`Inclusion::verify`] ties a transaction to a header with proof of work. None of them shows that
//! the header is in the best chain. [`SalePair`] checks a seller's signature.

mod author;
mod curve;
mod error;
mod inclusion;
mod sale;

pub use author::{SEARCHED_FEES, prove_author, search_author};
pub use error::ProofError;
pub use inclusion::{Inclusion, Mined, least_difficulty};
pub use sale::SalePair;
