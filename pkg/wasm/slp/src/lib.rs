//! What `memo-decoder/slp` calls. A message comes back as JSON, and a refusal is thrown as
//! `code:field:message`.

#![cfg(target_arch = "wasm32")]
#![no_std]

extern crate alloc;

use alloc::format;
use alloc::string::String;

use memo_decoder::slp::Message;
use memo_decoder::{Output, Transaction};
use wasm_bindgen::prelude::*;

#[path = "../../runtime.rs"]
mod runtime;

#[wasm_bindgen(js_name = decodeScript)]
pub fn decode_script(field: &[u8]) -> Result<String, String> {
    to_json(Output::new(0, field).script)
}

#[wasm_bindgen(js_name = decodeTransaction)]
pub fn decode_transaction(bytes: &[u8]) -> Result<String, String> {
    let transaction = Transaction::parse(bytes)
        .map_err(|error| format!("invalidInput::this is not a transaction: {error}"))?;
    to_json(transaction.outputs().next().map_or(&[], |it| it.script))
}

fn to_json(script: &[u8]) -> Result<String, String> {
    let message = Message::parse(script).map_err(|error| {
        format!(
            "{}:{}:{error}",
            error.name(),
            error.field().unwrap_or_default()
        )
    })?;
    Ok(serde_json::to_string(&message).ok().unwrap_throw())
}
