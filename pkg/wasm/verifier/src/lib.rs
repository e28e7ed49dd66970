//! What `memo-decoder/verify` calls. It is apart from the decoder's module, which stays as small as
//! it is. The wrapper has checked the arguments' shapes. A refusal is thrown as `part: message`.

#![cfg(target_arch = "wasm32")]
#![no_std]

extern crate alloc;

use alloc::string::String;
use alloc::vec::Vec;

use memo_decoder::proof::{self, Inclusion, ProofError};
use memo_decoder::{Transaction, Txid};
use wasm_bindgen::prelude::*;

#[path = "../../runtime.rs"]
mod runtime;

/// The author's key hash, or nothing. `parents` has the transactions of these `lengths`, end to end.
#[wasm_bindgen(js_name = proveAuthor)]
pub fn prove_author(
    transaction: &[u8],
    mut parents: &[u8],
    lengths: &[u32],
) -> Result<Vec<u8>, String> {
    let parents = (lengths.iter())
        .filter_map(|&length| Transaction::parse(parents.split_off(..length as usize)?).ok());
    let author =
        proof::prove_author(&parse(transaction), &Vec::from_iter(parents)).map_err(refusal)?;
    Ok(author.map_or(Vec::new(), |it| it.0.into()))
}

#[wasm_bindgen(js_name = searchAuthor)]
pub fn search_author(transaction: &[u8]) -> Vec<u8> {
    proof::search_author(&parse(transaction)).map_or(Vec::new(), |it| it.0.into())
}

/// The block's hash in display order, its time and its difficulty, in 32, 4 and 8 bytes.
#[wasm_bindgen(js_name = verifyInclusion)]
pub fn verify_inclusion(
    transaction: &[u8],
    header: &[u8],
    index: u32,
    branch: &[u8],
    floor: f64,
) -> Result<Vec<u8>, String> {
    let inclusion = Inclusion {
        header: header.first_chunk().unwrap_throw(),
        index,
        branch: &Vec::from_iter(
            branch
                .as_chunks()
                .0
                .iter()
                .map(|&it| Txid::from_display(it)),
        ),
    };
    let mined = inclusion
        .verify(&parse(transaction), floor)
        .map_err(refusal)?;
    Ok([
        &mined.hash.to_display()[..],
        &mined.time.to_be_bytes(),
        &mined.difficulty.to_be_bytes(),
    ]
    .concat())
}

#[wasm_bindgen(js_name = leastDifficulty)]
pub fn least_difficulty(network: &str) -> f64 {
    proof::least_difficulty(network.parse().unwrap_or_default())
}

fn parse(bytes: &[u8]) -> Transaction<'_> {
    Transaction::parse(bytes).ok().unwrap_throw()
}

fn refusal(error: ProofError) -> String {
    let (part, message) = error.describe();
    [part, ": ", message].concat()
}
