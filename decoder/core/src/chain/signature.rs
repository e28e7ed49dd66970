//! The shapes of signatures and public keys. Nothing is verified here.

/// The low five bits of the type byte choose the outputs; the rest concern inputs.
const BASE_TYPE: u8 = 0x1f;
const SIGHASH_ALL: u8 = 1;
pub(crate) const SIGHASH_UTXOS: u8 = 0x20;

/// Whether a signature's type byte commits it to every output.
pub(crate) fn signs_all_outputs(signature: &[u8]) -> bool {
    signature
        .last()
        .is_some_and(|kind| kind & BASE_TYPE == SIGHASH_ALL)
}

/// Whether it commits to the outputs that all the inputs spend.
pub(crate) fn signs_all_spent(signature: &[u8]) -> bool {
    signature
        .last()
        .is_some_and(|kind| kind & SIGHASH_UTXOS != 0)
}

pub(crate) fn is_public_key(bytes: &[u8]) -> bool {
    matches!(
        (bytes.first(), bytes.len()),
        (Some(2 | 3), 33) | (Some(4), 65)
    )
}

/// Whether this is a Schnorr or strict DER signature followed by a type byte.
pub(crate) fn is_signature(bytes: &[u8]) -> bool {
    match bytes {
        _ if bytes.len() == 65 => true,
        [0x30, len @ ..=70, body @ .., _] if body.len() == usize::from(*len) => {
            skip_der_integer(body)
                .and_then(skip_der_integer)
                .is_some_and(<[u8]>::is_empty)
        }
        _ => false,
    }
}

/// Skips an integer that is neither negative nor padded.
fn skip_der_integer(bytes: &[u8]) -> Option<&[u8]> {
    let [0x02, len, rest @ ..] = bytes else {
        return None;
    };
    match rest.split_at_checked(usize::from(*len))? {
        ([] | [0x80..=0xff, ..] | [0, 0..=0x7f, ..], _) => None,
        (_, rest) => Some(rest),
    }
}
