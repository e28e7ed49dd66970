//! From the node into the archive.

mod fetch;
mod follower;
mod origin;
mod rank;
mod scan;
mod spent;

pub use follower::{Follower, FollowerSettings};
