//! Holds the simulated node and the chain builder to the real node's behaviour.

mod builder;
mod client;
mod faults;
mod node;
mod rpc_conformance;
mod story;
mod zmq_conformance;
