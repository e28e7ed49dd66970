//! Addresses to scripts and back.

use memo_decoder::{Address, Output};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::{Failure, to_js};

#[derive(Serialize)]
struct ParsedAddress {
    address: Address,
    r#type: &'static str,
    hash: String,
    script: String,
}

#[wasm_bindgen(js_name = parseAddress)]
pub fn parse_address(text: &str, network: Option<String>) -> Result<JsValue, Failure> {
    let address = Address::parse(text, crate::network(network)?)?;
    Ok(to_js(&ParsedAddress {
        address,
        r#type: address.key_hash().map_or("p2sh", |_| "p2pkh"),
        hash: const_hex::encode(address.hash()),
        script: const_hex::encode(address.script()),
    }))
}

#[wasm_bindgen(js_name = addressFromScript)]
pub fn address_from_script(field: &[u8], network: Option<String>) -> Result<JsValue, Failure> {
    let script = Output::new(0, field).script;
    Ok(to_js(&Address::from_script(
        script,
        crate::network(network)?,
    )))
}
