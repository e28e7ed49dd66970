//! Bitcoin Cash's own wire formats. Nothing here knows about Memo.

mod block;
mod hash;
mod reader;
pub(crate) mod script;
#[cfg(feature = "verify")]
pub(crate) mod sighash;
pub(crate) mod signature;
mod token;
mod transaction;

pub use block::Block;
pub(crate) use hash::sha256d;
pub use hash::{BlockHash, ParseHashError, Txid};
pub use reader::ParseError;
pub use script::{PushError, Pushes};
pub use token::{Capability, Nft, Token};
pub use transaction::{Input, Output, Transaction};
