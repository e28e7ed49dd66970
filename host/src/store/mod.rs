//! The data folder: the archive, STATE, and the layers in memory above it.
//! `docs/storage.md` has the layout.

mod archive;
mod backup;
mod chain;
mod committer;
mod compaction;
mod damage;
mod database;
mod failure;
mod folder;
mod gaps;
mod key_filter;
mod layer;
mod overlay;
mod roster;
mod row_cache;
mod snapshot;
mod stack;
mod state;
#[cfg(test)]
mod testing;
mod widening;

pub use archive::{ArchivedBlock, ArchivedTransaction, BlockId, Origin};
pub use backup::restore;
pub use chain::Chain;
pub use committer::{BATCH_BYTES, Committer};
pub use compaction::Compactor;
pub use database::{Database, DiskUse};
pub use failure::{ReadError, StorageWatch};
pub use folder::{DataFolder, FORMAT};
pub use layer::Layer;
pub use overlay::{KeyRange, SharedLayer, Write};
pub use roster::{Roster, Seat};
pub use row_cache::RowCache;
pub use stack::Stack;
pub use state::{Generation, StateIdentity, StateSnapshot};
pub use widening::Widening;
