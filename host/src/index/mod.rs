//! From the archive, through the plugin, into the view that readers see.

mod confirmed;
mod indexer;
mod view;

pub use indexer::{Indexer, Update};
pub use view::View;
