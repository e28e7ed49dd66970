//! The API's description of itself.

mod openapi;
mod reference;

use super::routes::Answer;
use crate::http::json;

pub const PAGES: [(&str, Answer); 3] = [
    ("/v1/openapi.json", |_| Ok(json(&openapi::document()))),
    ("/v1/docs", |_| Ok(reference::page())),
    ("/v1", |_| Ok(reference::page())),
];
