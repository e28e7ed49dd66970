//! The plugin built natively, over a store in memory. A file per subject.

mod actions;
mod arrival;
mod crowd;
mod cursors;
mod harness;
mod heap;
mod mutes;
mod payments;
mod pending;
mod psf_paging;
mod ranking;
mod search;
mod state;
mod threads;
mod work;
