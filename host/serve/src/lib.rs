//! The ways out: the public HTTP port with its event streams and web page, and the admin socket.
//! It reads views from an [`Index`](memo_index::Index) and sends it commands. It never touches
//! the store or a source.

pub mod admin;
pub mod http;
