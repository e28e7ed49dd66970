//! From the node into the archive.

mod advice;
mod fetch;
mod follower;
mod identity;
mod mender;
mod origin;
mod rank;
mod recent;
pub mod relay;
mod rescan;
mod scan;
mod spent;

pub use follower::{CATCHING_UP_BLOCKS, Follower, FollowerSettings};
pub use rank::ranks;
pub use spent::Unresolved;
