//! The real `memo-host` against a simulated node, seen only from outside. A file per subject.

mod api;
mod catch_up;
mod decode;
mod digests;
mod http;
mod live;
mod mainnet;
mod node_faults;
mod node_identity;
mod node_permissions;
mod node_sync;
mod operations;
mod p2p;
mod page;
mod plugins;
mod posting;
mod proofs;
mod queries;
mod refusals;
mod reorgs;
mod restart;
mod settings;
mod spent_outputs;
mod story;
mod support;
mod unverified;
