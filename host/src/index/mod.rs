//! From the archive, through the plugin, into the view that readers see.

mod confirmed;
mod indexer;
mod pending;
mod publisher;
mod view;

pub use confirmed::LAYERED_BLOCKS;
pub use indexer::{Indexer, Update};
pub use pending::{PendingLayer, Shown};
pub use view::View;
