//! What PSF's routes and `/v1` have in common: reading a request and writing a reply.

mod query;
mod reply;
pub mod texts;

pub use self::query::Query;
pub use self::reply::{Outcome, Problem, Refusal, json, reply};
