//! Keeps an index of a source's chain and mempool. Commands go in through [`Index::execute`], and
//! immutable [`View`]s, their events and a status [`Report`] come out.
//!
//! It uses the source, the store and the sandbox, and opens no socket of its own. Its long-lived
//! threads are started by whoever takes the [`Workers`]. `docs/architecture.md` maps them.

mod block_list;
mod checked_block;
mod commands;
mod events;
mod explorer;
mod follower;
mod generations;
mod index;
mod indexer;
mod listener;
mod maintenance;
mod mempool;
mod posting;
mod priority;
mod proofs;
mod status;
mod update;
mod view;
mod write_buffer;

pub use bitcoin::{BlockHash, OutPoint, Txid, consensus, hashes};
pub use memo_primitives::BlockId;
pub use memo_source::{Coin, SourceError, ZmqState};
pub use memo_store::DiskUse;

pub use self::commands::{
    Command, Hiding, Message, OpenFolder, PluginFile, ReadCommand, Sample, Selection, SendMessage,
    execute_offline, protocol, verify,
};
pub use self::events::{
    CatchUp, Change, Counted, EventId, Frames, PIECE_BYTES, Resume, Step, Subscription,
};
pub use self::explorer::{ChainReader, Explorer, HistoryPage, NeedsSource, Place, Spend};
pub use self::follower::BackfillReport;
pub use self::index::{Depth, Index, IndexSettings, Version, Worker, Workers};
pub use self::posting::{Broadcast, CoinPage, Posting, Sent};
pub use self::priority::lower as lower_priority;
pub use self::proofs::{Draft, Inclusion, Lookup, PARENTS_BYTES, Proof, ProofFailure, Proofs};
pub use self::status::{Health, Report};
pub use self::view::View;
pub use self::write_buffer::WriteBuffer;
