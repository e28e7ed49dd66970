//! The data folder: the archive, STATE, and the layers in memory above it.
//! `docs/storage.md` has the layout.

mod archive;
mod backlog;
mod backup;
mod chain;
mod committer;
mod compaction;
mod damage;
mod database;
mod folder;
mod roster;
mod row_cache;
mod stack;
mod state;
#[cfg(test)]
mod testing;
mod widening;

pub use archive::{ArchivedBlock, ArchivedTransaction, BlockId, Origin};
pub use backlog::Backlog;
pub use backup::restore;
pub use chain::Chain;
pub use committer::{BATCH_BYTES, Committer};
pub use damage::Damaged;
pub use database::{Database, DiskUse};
pub use folder::{DataFolder, FORMAT};
pub use roster::{Roster, Seat};
pub use row_cache::RowCache;
pub use stack::{KeyRange, Layer, SharedLayer, Stack};
pub use state::{Generation, StateIdentity, StateSnapshot};
pub use widening::Widening;
