//! Proves an author by their signature.

use alloc::vec::Vec;

use super::ProofError;
use super::curve::Signature;
use crate::chain::sighash::Preimage;
use crate::chain::signature::signs_all_spent;
use crate::{Input, KeyHash, Output, Transaction, Txid};

/// How many fees [`search_author`] tries.
pub const SEARCHED_FEES: u64 = 8000;

/// The author as [`Transaction::signer`] gives it, or `None` if it has none.
///
/// `parents` has, in any order, the transactions that the
/// [deciding inputs](Transaction::deciding_inputs) spend.
pub fn prove_author(
    transaction: &Transaction,
    parents: &[Transaction],
) -> Result<Option<KeyHash>, ProofError> {
    let parents = Vec::from_iter(parents.iter().map(|it| (it.txid(), *it)));
    let inputs = Vec::from_iter(transaction.inputs());
    let mut failure = None;
    let found = transaction.find_signer(|index, _| {
        let output = spent_by(&inputs[index], &parents);
        failure = failure.or(output.err());
        Some(output.ok()?.0.script)
    });
    failure.map_or(Ok(()), Err)?;
    let Some((signer, index, spend)) = found else {
        return Ok(None);
    };
    if KeyHash::of(spend.key) != signer.key_hash {
        return Err(ProofError::WrongKey);
    }

    let mut all_spent = Vec::new();
    for input in inputs.iter().filter(|_| signs_all_spent(spend.signature)) {
        all_spent.extend_from_slice(spent_by(input, &parents)?.1);
    }
    let (output, coin) = spent_by(&inputs[index], &parents)?;
    let is_valid = || {
        let (signature, kind) = Signature::parse(spend.signature, spend.key)?;
        let mut preimage = Preimage::new(transaction, index, kind, coin, &all_spent)?;
        signature
            .verify(&preimage.digest(output.satoshis))
            .then_some(())
    };
    is_valid()
        .map(|()| Some(signer.key_hash))
        .ok_or(ProofError::WrongSignature)
}

/// The author of a transaction of one input, if its signature proves one without the parent.
///
/// The signature covers the spent value, which is the outputs plus the fee. So this tries
/// [`SEARCHED_FEES`] fees, outward from one satoshi a byte. It cannot guess a coin's tokens.
pub fn search_author(transaction: &Transaction) -> Option<KeyHash> {
    let (signer, _, spend) = transaction
        .find_signer(|_, _| None)
        .filter(|_| transaction.inputs().count() == 1)?;
    let (signature, kind) = Signature::parse(spend.signature, spend.key)?;
    let parts: [&[u8]; _] = [
        &[0; 8],
        &[25, 0x76, 0xa9, 20],
        &signer.key_hash.0,
        &[0x88, 0xac],
    ];
    let mut coin = parts.concat();
    let mut preimage = Preimage::new(transaction, 0, kind, &coin, &[])?;
    let paid = transaction
        .outputs()
        .try_fold(0_u64, |sum, it| sum.checked_add(it.satoshis))?;

    let size = transaction.as_bytes().len() as u64;
    let outward = (1..).flat_map(|step| [Some(size + step - 1), size.checked_sub(step)]);
    let digests = (outward.flatten().take(SEARCHED_FEES as usize))
        .map(|fee| preimage.digest_alone(&mut coin, paid.wrapping_add(fee)));
    signature.verify_any(digests).then_some(signer.key_hash)
}

fn spent_by<'a>(
    input: &Input,
    parents: &[(Txid, Transaction<'a>)],
) -> Result<(Output<'a>, &'a [u8]), ProofError> {
    let wanted = input.txid();
    let (_, parent) =
        (parents.iter().find(|(txid, _)| *txid == wanted)).ok_or(ProofError::MissingParent)?;
    parent
        .encoded_outputs()
        .nth(input.vout as usize)
        .ok_or(ProofError::MissingOutput)
}
