//! The API's description of itself.

mod host_routes;
mod openapi;
mod reference;

use alloc::string::String;

use super::routes::Answer;
use crate::http::{Query, json};

const REFERENCE: Answer = |query| Ok(reference::page(&root(query)));

pub const PAGES: [(&str, Answer); 3] = [
    ("/v1/openapi.json", |query| {
        Ok(json(&openapi::document(&root(query))))
    }),
    ("/v1/docs", REFERENCE),
    ("/v1", REFERENCE),
];

/// The host's root as a relative URL, such as `..`, since a proxy may put it under any path.
pub fn root(query: &Query) -> String {
    match query.request.path.matches('/').count() {
        ..2 => ".".into(),
        slashes => alloc::vec![".."; slashes - 1].join("/"),
    }
}
