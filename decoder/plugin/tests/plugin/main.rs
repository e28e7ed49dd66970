//! The plugin built natively, over a store in memory. A file per subject.

mod actions;
mod arrival;
mod crowd;
mod cursors;
mod harness;
mod heap;
mod links;
mod mutes;
mod payments;
mod pending;
mod psf_paging;
mod ranking;
mod search;
mod state;
mod tags;
mod threads;
mod times;
mod work;
