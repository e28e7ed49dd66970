//! The data folder and its RocksDB: the [`Archive`] of blocks, the [`State`] that plugins build
//! from it, and [`Backups`]. It touches only the disk, and runs no plugin. `docs/storage.md` has
//! the layout.

mod archive;
mod backups;
mod bloom;
mod database;
mod folder;
mod hidden;
mod plugins;
mod state;
mod store;
mod watch;

pub use self::archive::{Archive, Chain, Gaps, RescanProgress};
pub use self::backups::Backups;
pub use self::database::damage::DamagedArchive;
pub use self::folder::{DataFolder, FORMAT};
pub use self::hidden::Hidden;
pub use self::plugins::{PluginRegistry, Plugins, RegistryEntry};
pub use self::state::{
    BATCH_BYTES, BlockWrites, Committer, Compactor, Draft, Generation, Layer, RowCache,
    SharedLayer, Stack, State, StateIdentity, Write,
};
pub use self::store::{DiskUse, Store};
pub use self::watch::StorageWatch;
