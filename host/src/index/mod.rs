//! From the archive, through the plugin, into the view that readers see.

mod confirmed;
mod indexer;
mod pending;
mod publisher;
mod replay;
pub mod startup;
mod succession;
mod view;

pub use confirmed::{Confirmed, LAYERED_BLOCKS};
pub use indexer::{Indexer, Update};
pub use pending::{PendingLayer, Shown};
pub use replay::{Purpose, ReplayReport, Ticket};
pub use succession::Succession;
pub use view::View;
