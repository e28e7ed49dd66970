//! A simulated Bitcoin Cash node, and chains for it to serve.

mod shared;

pub use shared::shared;
