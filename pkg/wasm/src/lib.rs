//! What the npm package's wrapper calls. Values cross as plain objects, so nothing
//! needs freeing, and a [`Failure`] is thrown as one.

mod address;
mod decode;
mod encode;
mod failure;
mod fields;
mod layouts;

use memo_decoder::Network;
use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::prelude::*;

use failure::Failure;

fn to_js(value: &impl Serialize) -> JsValue {
    let serializer = Serializer::new().serialize_missing_as_null(true);
    value.serialize(&serializer).ok().unwrap_throw()
}

/// An absent name costs no copy into the module's memory.
fn network(name: Option<String>) -> Result<Network, Failure> {
    let Some(name) = name else {
        return Ok(Network::default());
    };
    name.parse()
        .map_err(|error| Failure::new("invalidOption", &error).at("network"))
}
