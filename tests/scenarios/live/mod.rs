//! ZMQ, the mempool and the event stream.

mod caching;
mod filters;
mod histories;
mod joining;
mod mempool;
mod resuming;
mod safety;
mod stage;
mod story;
mod stream;
mod zmq;
