//! What the default plugin indexes and answers, through HTTP.

mod addresses;
mod agreement;
mod authors;
mod heavy_requests;
mod heavy_transactions;
mod level;
mod psf;
mod refusals;
mod state;
mod told;
mod v1;
