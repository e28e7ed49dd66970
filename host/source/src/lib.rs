//! Where blocks and pending transactions come from: the [`Source`] trait, which [`Node`] implements
//! with a full node's RPC and ZMQ, [`Peers`] with the P2P network and [`Electrum`] servers, and
//! [`PrunedNode`] with both. Wallets' coins come from a [`CoinSource`]: the node, or those servers.
//! It may use the network and its own cache files, and never the store.

mod coins;
mod electrum;
mod error;
mod lookup;
mod node;
mod p2p;
mod pruned;
mod routable;
mod source;

pub use self::coins::{Candidates, Coin, CoinSource};
pub use self::electrum::{Electrum, ElectrumServer};
pub use self::error::{CallError, SourceError};
pub use self::lookup::{AddressSource, EachParent, HistoryEntry, Lookup, OnChange};
pub use self::node::{Credentials, Node, NodeCoins, NodeSettings};
pub use self::p2p::{HeaderRun, Network, PeerSettings, Peers, Resolver, system_resolver};
pub use self::pruned::PrunedNode;
pub use self::source::{
    Announcement, EachBlock, Source, SourceKind, Tip, Verdict, ZmqReport, ZmqState,
};
