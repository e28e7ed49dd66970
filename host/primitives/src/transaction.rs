//! The little that the host reads of a raw transaction, without copying it.

use std::ops::ControlFlow;

use bitcoin::hashes::Hash;
use bitcoin::{OutPoint, Txid};
use bitcoin_slices::{Parse, Visit, Visitor, bsl};
use borsh::{BorshDeserialize, BorshSerialize};

use crate::token::locking_script;

#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct SpentOutput {
    pub satoshis: u64,
    /// Without any CashTokens prefix.
    pub script: Vec<u8>,
}

impl SpentOutput {
    pub fn of(output: &bsl::TxOut) -> Self {
        Self {
            satoshis: output.value(),
            script: locking_script(output.script_pubkey()).to_vec(),
        }
    }
}

pub fn txid(raw: &[u8]) -> Txid {
    use sha2::{Digest, Sha256};
    Txid::from_byte_array(Sha256::digest(Sha256::digest(raw)).into())
}

/// Whether these bytes are one whole transaction, as the other functions here need.
pub fn is_transaction(raw: &[u8]) -> bool {
    bsl::Transaction::parse(raw).is_ok_and(|it| it.remaining().is_empty())
}

/// What the inputs spend, in order.
pub fn outpoints(raw: &[u8]) -> Vec<OutPoint> {
    let mut outpoints = Vec::new();
    for_each_outpoint(raw, |outpoint| outpoints.push(outpoint));
    outpoints
}

pub fn for_each_outpoint(raw: &[u8], each: impl FnMut(OutPoint)) {
    struct Inputs<F>(F);
    impl<F: FnMut(OutPoint)> Visitor for Inputs<F> {
        fn visit_tx_in(&mut self, _: usize, input: &bsl::TxIn) -> ControlFlow<()> {
            let txid = Txid::from_slice(input.prevout().txid()).expect("an outpoint has 32 bytes");
            self.0(OutPoint::new(txid, input.prevout().vout()));
            ControlFlow::Continue(())
        }
    }
    visit(raw, &mut Inputs(each));
}

pub fn for_each_output(raw: &[u8], each: impl FnMut(u32, &bsl::TxOut)) {
    struct Outputs<F>(F);
    impl<F: FnMut(u32, &bsl::TxOut)> Visitor for Outputs<F> {
        fn visit_tx_out(&mut self, vout: usize, output: &bsl::TxOut) -> ControlFlow<()> {
            self.0(vout as u32, output);
            ControlFlow::Continue(())
        }
    }
    visit(raw, &mut Outputs(each));
}

fn visit(raw: &[u8], visitor: &mut impl Visitor) {
    // Callers have tied the bytes to a txid or a merkle root, so they parse.
    let _ = bsl::Transaction::visit(raw, visitor);
}
