//! Checks an input that spends P2PKH and signs everything, which is all that a Memo wallet makes.

use bitcoin::consensus::{Encodable, serialize};
use bitcoin::hashes::{Hash, hash160, sha256, sha256d};
use bitcoin::secp256k1::{Message, PublicKey, Scalar, Secp256k1, SecretKey, ecdsa};
use bitcoin::{Transaction, TxOut};

use crate::{Token, script};

/// `SIGHASH_ALL | SIGHASH_FORKID`
pub const SIGHASH_ALL: u8 = 0x41;
const NOT_SIMULATED: &str =
    "the simulated node checks only P2PKH inputs with SIGHASH_ALL (code 64)";
const WRONG_KEY: &str =
    "mandatory-script-verify-flag-failed (Script failed an OP_EQUALVERIFY operation) (code 16)";
const WRONG_SIGNATURE: &str = "mandatory-script-verify-flag-failed \
    (Signature must be zero for failed CHECK(MULTI)SIG operation) (code 16)";
/// The prime of the curve's field, as its high and low halves.
const PRIME: (u128, u128) = (u128::MAX, u128::MAX - 0x1_0000_03d0);

pub fn check(transaction: &Transaction, index: usize, spent: &TxOut) -> Result<(), &'static str> {
    let pushes = transaction.input[index].script_sig.instructions_minimal();
    let pushes: Option<Vec<_>> = pushes
        .map(|it| Some(it.ok()?.push_bytes()?.as_bytes().to_vec()))
        .collect();
    let Some([signature, key]) = pushes.as_deref() else {
        return Err(NOT_SIMULATED);
    };
    let [signature @ .., SIGHASH_ALL] = &signature[..] else {
        return Err(NOT_SIMULATED);
    };
    let (_, locking_script) = Token::split(spent.script_pubkey.as_bytes());
    if locking_script != script::p2pkh(hash160::Hash::hash(key).as_byte_array()) {
        return Err(WRONG_KEY);
    }
    let key = PublicKey::from_slice(key).or(Err(WRONG_SIGNATURE))?;
    let digest = digest(transaction, index, spent);
    let is_valid = match signature.len() {
        64 => is_schnorr_valid(signature, key, digest).unwrap_or(false),
        // Like the node, the library refuses a high S.
        _ => ecdsa::Signature::from_der(signature)
            .and_then(|it| Secp256k1::new().verify_ecdsa(&Message::from_digest(digest), &it, &key))
            .is_ok(),
    };
    is_valid.then_some(()).ok_or(WRONG_SIGNATURE)
}

/// What the input signs under [`SIGHASH_ALL`].
pub fn digest(transaction: &Transaction, index: usize, spent: &TxOut) -> [u8; 32] {
    fn hash_of(parts: impl Iterator<Item = impl Encodable>) -> Vec<u8> {
        serialize(&sha256d::Hash::hash(&Vec::from_iter(
            parts.flat_map(|it| serialize(&it)),
        )))
    }
    let (inputs, input) = (|| transaction.input.iter(), &transaction.input[index]);
    let (token, locking_script) = Token::split(spent.script_pubkey.as_bytes());
    let preimage = [
        serialize(&transaction.version),
        hash_of(inputs().map(|it| it.previous_output)),
        hash_of(inputs().map(|it| it.sequence)),
        serialize(&input.previous_output),
        token.map(|it| it.prefix()).unwrap_or_default(),
        serialize(&(locking_script.to_vec(), spent.value, input.sequence)),
        hash_of(transaction.output.iter()),
        serialize(&(transaction.lock_time, u32::from(SIGHASH_ALL))),
    ];
    sha256d::Hash::hash(&preimage.concat()).to_byte_array()
}

/// Bitcoin Cash's Schnorr, which is not BIP340: `sG - eP` must have `r` as its x, and a square as its y.
fn is_schnorr_valid(signature: &[u8], key: PublicKey, digest: [u8; 32]) -> Option<bool> {
    let (curve, (r, s)) = (Secp256k1::new(), signature.split_at(32));
    let challenge = sha256::Hash::hash(&[r, &key.serialize(), &digest].concat());
    let challenge = Scalar::from_be_bytes(challenge.to_byte_array()).ok()?;
    let challenged = key.mul_tweak(&curve, &challenge).ok()?.negate(&curve);
    let point = SecretKey::from_slice(s)
        .ok()?
        .public_key(&curve)
        .combine(&challenged);
    let point = point.ok()?.serialize_uncompressed();
    let half = |at: usize| point[at..at + 16].try_into().map(u128::from_be_bytes).ok();
    Some(point[1..33] == *r && is_square((half(33)?, half(49)?)))
}

/// By the binary algorithm for the Jacobi symbol.
fn is_square(mut number: (u128, u128)) -> bool {
    let (mut modulus, mut is_square) = (PRIME, true);
    while number != (0, 0) {
        if number.1.is_multiple_of(2) {
            number = (number.0 >> 1, number.1 >> 1 | number.0 << 127);
            is_square ^= matches!(modulus.1 % 8, 3 | 5);
            continue;
        }
        if number < modulus {
            (number, modulus) = (modulus, number);
            is_square ^= number.1 % 4 == 3 && modulus.1 % 4 == 3;
        }
        let (low, borrow) = number.1.overflowing_sub(modulus.1);
        number = (number.0 - modulus.0 - u128::from(borrow), low);
    }
    is_square
}
