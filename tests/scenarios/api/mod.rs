//! What the default plugin indexes and answers, through HTTP.

mod agreement;
mod addresses;
mod authors;
mod heavy_requests;
mod heavy_transactions;
mod level;
mod psf;
mod refusals;
mod state;
mod told;
mod v1;
