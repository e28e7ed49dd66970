//! Where blocks and pending transactions come from: the [`Source`] trait, and [`Node`], which
//! implements it with a full node's RPC and ZMQ. Wallets' coins come from a [`CoinSource`]: that node,
//! or [`Electrum`] servers. It may use the network, and never the store.

mod coins;
mod electrum;
mod error;
mod node;
mod source;

pub use self::coins::{Candidates, Coin, CoinSource};
pub use self::electrum::{Electrum, ElectrumServer};
pub use self::error::{CallError, SourceError};
pub use self::node::{Credentials, Node, NodeCoins, NodeSettings};
pub use self::source::{Announcement, EachBlock, Source, Tip, Verdict, ZmqReport, ZmqState};
