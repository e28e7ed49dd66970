//! Bytes to objects.

use js_sys::Uint8Array;
use memo_decoder::{
    Block, BlockHash, DecodedScript, DecodedTransaction, Input, KeyHash, Output, Pushes, Signer,
    Transaction,
};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::{Failure, to_js};

/// `spent` is absent, or has a `Uint8Array` or null for each input.
#[wasm_bindgen(js_name = decodeTransaction)]
pub fn decode_transaction(
    bytes: &[u8],
    network: Option<String>,
    spent: Option<Vec<JsValue>>,
) -> Result<JsValue, Failure> {
    let network = crate::network(network)?;
    let transaction =
        Transaction::parse(bytes).map_err(|error| Failure::unparsed("transaction", error))?;
    let fields: Vec<_> = (spent.iter().flatten())
        .map(|field| field.dyn_ref().map(Uint8Array::to_vec))
        .collect();
    // A list of another length is another transaction's, or leaves out an input: either
    // would verify the wrong signer.
    if spent.is_some() && fields.len() != transaction.inputs().count() {
        let (given, inputs) = (fields.len(), transaction.inputs().count());
        let message = format_args!(
            "found {given} output(s) for {inputs} input(s); give null for an unknown one"
        );
        return Err(Failure::new("invalidOption", &message).at("spent"));
    }
    let scripts: Vec<_> = (fields.iter())
        .map(|field| Some(Output::new(0, field.as_ref()?).script))
        .collect();
    // The decoder believes a node. A caller may have looked up the wrong output.
    if let Some(Signer {
        key_hash,
        verified: true,
    }) = transaction.signer(&scripts)
        && !transaction
            .inputs()
            .any(|input| key_of(&input) == Some(key_hash))
    {
        let message = "an output pays a key that no input shows; is its index right?";
        return Err(Failure::new("invalidOption", &message).at("spent"));
    }
    Ok(to_js(&DecodedTransaction::new(
        &transaction,
        &scripts,
        network,
    )))
}

fn key_of(input: &Input) -> Option<KeyHash> {
    Pushes::parse(input.script).ok()?.last().map(KeyHash::of)
}

#[wasm_bindgen(js_name = decodeScript)]
pub fn decode_script(bytes: &[u8], network: Option<String>) -> Result<JsValue, Failure> {
    Ok(to_js(&DecodedScript::new(bytes, crate::network(network)?)))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct BlockOutline {
    hash: BlockHash,
    previous: BlockHash,
    time: f64,
    transaction_count: u32,
    transactions: Vec<Place>,
}

#[derive(Serialize)]
struct Place {
    index: u32,
    offset: u32,
    size: u32,
}

/// The header, and where the transactions with a Memo output lie.
#[wasm_bindgen(js_name = outlineBlock)]
pub fn outline_block(bytes: &[u8], network: Option<String>) -> Result<JsValue, Failure> {
    crate::network(network)?;
    let block = Block::parse(bytes).map_err(|error| Failure::unparsed("block", error))?;
    let mut outline = BlockOutline {
        hash: block.hash(),
        previous: block.previous(),
        time: f64::from(block.time()) * 1000.0,
        transaction_count: 0,
        transactions: Vec::new(),
    };
    for transaction in block.transactions() {
        if transaction.memo_outputs().next().is_some() {
            let raw = transaction.as_bytes();
            outline.transactions.push(Place {
                index: outline.transaction_count,
                offset: (raw.as_ptr().addr() - bytes.as_ptr().addr()) as u32,
                size: raw.len() as u32,
            });
        }
        outline.transaction_count += 1;
    }
    Ok(to_js(&outline))
}
