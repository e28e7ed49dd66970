//! The real `memo-host` against a simulated node, seen only from outside. A file per subject.

mod api;
mod catch_up;
mod decode;
mod http;
mod live;
mod mainnet;
mod node_faults;
mod operations;
mod page;
mod plugins;
mod refusals;
mod reorgs;
mod restart;
mod settings;
mod spent_outputs;
mod story;
mod support;
