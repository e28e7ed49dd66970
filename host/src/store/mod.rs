//! The data folder: the archive, STATE, and the layers in memory above it.
//! `docs/storage.md` has the layout.

mod archive;
mod database;
mod folder;
mod stack;
mod state;

pub use archive::{ArchivedBlock, ArchivedTransaction, BlockId, Chain, Origin};
pub use database::Database;
pub use folder::{DataFolder, FORMAT};
pub use stack::{KeyRange, Layer, SharedLayer, Stack};
pub use state::{Generation, StateIdentity, StateSnapshot};
