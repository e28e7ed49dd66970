//! What a wallet must assume of a coin when it has no validator.

use alloc::vec::Vec;

use super::PREFIXES;
use crate::Pushes;

/// Whether output `vout` may hold a token, given the locking script of its transaction's output 0.
///
/// It errs towards yes: validity is not checked, and a message that it cannot read names every output.
pub fn names_output(first_script: &[u8], vout: u32) -> bool {
    let Some(message) = PREFIXES
        .iter()
        .find_map(|&it| first_script.strip_prefix(it))
    else {
        return false;
    };
    let pushes = Pushes::parse(message).map_or(Vec::new(), Vec::from_iter);
    // Token type 1, and NFT1's children and groups.
    let [
        [0x01 | 0x41 | 0x81] | [0, 0x01 | 0x41 | 0x81],
        kind,
        fields @ ..,
    ] = &pushes[..]
    else {
        return true;
    };
    match (*kind, fields) {
        (b"SEND", [_, amounts @ ..]) => vout as usize <= amounts.len(),
        (b"GENESIS", [_, _, _, _, _, baton, _]) | (b"MINT", [_, baton, _]) => {
            vout <= 1 || baton.iter().any(|&it| u32::from(it) == vout)
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(opening: &[u8], pushes: &[&[u8]]) -> Vec<u32> {
        let mut script = opening.to_vec();
        for push in pushes {
            script.extend([0x4c, push.len() as u8]);
            script.extend(*push);
        }
        (1..6).filter(|&vout| names_output(&script, vout)).collect()
    }

    #[test]
    fn a_message_names_its_amounts_and_its_baton_or_else_everything() {
        let (id, amount): (&[u8], &[u8]) = (&[7; 32], &[1; 8]);
        for opening in PREFIXES {
            assert_eq!(named(opening, &[&[1], b"SEND", id, amount, amount]), [1, 2]);
            assert_eq!(
                named(opening, &[&[0x81], b"MINT", id, &[4], amount]),
                [1, 4]
            );
            let genesis: [&[u8]; 9] = [&[0x41], b"GENESIS", b"T", b"", b"", b"", &[0], b"", amount];
            assert_eq!(named(opening, &genesis), [1]);
            assert_eq!(
                named(opening, &[&[2], b"MINT", id, amount]),
                [1, 2, 3, 4, 5]
            );
            assert_eq!(named(opening, &[&[1], b"MINT"]), [1, 2, 3, 4, 5]);
        }
        assert_eq!(named(b"\x6a\x02\x6d\x02", &[b"SLP\0"]), []);
    }
}
