//! A simulated Bitcoin Cash node, chains for it to serve, and the real [`Host`] to run against it.
//!
//! [`SimNode`] speaks the real node's JSON-RPC and ZMQ. It is fed by the recorded [`Story`] or by a
//! seeded [`ChainBuilder`]. Nothing here uses the decoder, so tests can hold one against the other.
//! Calls block, and misuse panics with the reason, as suits a test.
//!
//! ```
//! use memo_testkit::{Account, ChainBuilder, NodeConfig, SimNode, script};
//!
//! let (alice, bob) = (Account::new(0), Account::new(1));
//! let mut chain = ChainBuilder::new(7);
//! let node = SimNode::start(NodeConfig::default(), chain.blocks());
//!
//! let post = chain.memo(&alice, 0x02, &[b"hello"]);
//! let like = chain.tx(&bob).memo(0x04, &[&script::wire(post)]).pay(&alice, 5_000).send();
//! node.add_to_mempool(&chain.transaction(like));
//! assert_eq!(node.mempool(), [like]);
//!
//! node.connect(&chain.mine());
//! assert!(node.mempool().is_empty());
//! ```

mod block;
mod builder;
mod cashaddr;
mod coin;
mod electrum;
mod events;
mod graph_socket;
mod histories;
mod host;
mod mainnet;
mod nginx;
mod node;
pub mod p2p;
pub mod plugins;
mod postgres;
mod proof;
mod real_electrum;
mod real_node;
pub mod script;
mod shared;
mod signatures;
mod signer;
pub mod slp;
pub mod story;
mod token;
mod tx;

pub use bitcoin::{self, BlockHash, OutPoint, Txid};

pub use self::postgres::{Exporter, Postgres};
pub use self::proof::check_proof;
pub use block::Block;
pub use builder::{Account, Activity, ChainBuilder, Crowd, Forgery, Language, Market, TxBuilder};
pub use coin::Coin;
pub use electrum::{ElectrumFault, SimElectrum};
pub use events::{Event, EventStream, Timeline};
pub use graph_socket::GraphSocket;
pub use host::{Host, Outcome, Reply, free_port, skip};
pub use mainnet::MainnetBlock;
pub use nginx::Nginx;
pub use node::{
    Fault, FaultRule, NodeConfig, PeerFault, Refusal, SimNode, SimPeer, Topic, TxIndex,
};
pub use real_electrum::RealElectrum;
pub use real_node::RealNode;
pub use shared::shared;
pub use signer::Signer;
pub use story::Story;
pub use token::Token;
pub use tx::Tx;
