//! The values that the host's crates pass to each other: block ids, kept transactions, script
//! prefixes, and the little parsing that they need. It does no I/O and uses no other crate of ours.

mod block;
mod keys;
mod origin;
mod rank;
mod token;
mod transaction;
mod unresolved;

pub use self::block::{BlockId, KeptBlock, KeptTransaction};
pub use self::keys::{KEY_BYTES, KeyRange, Write};
pub use self::origin::{Origin, Prefixes};
pub use self::rank::ranks;
pub use self::token::locking_script;
pub use self::transaction::{
    SpentOutput, for_each_outpoint, for_each_output, is_transaction, outpoints, txid,
};
pub use self::unresolved::Unresolved;
