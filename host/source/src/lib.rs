//! Where blocks and pending transactions come from: the [`Source`] trait, and [`Node`], which
//! implements it with a full node's RPC and ZMQ. It may use the network, and never the store.

mod error;
mod node;
mod source;

pub use self::error::{CallError, SourceError};
pub use self::node::{Credentials, Node, NodeSettings};
pub use self::source::{Announcement, EachBlock, Source, Tip, ZmqReport, ZmqState};
