//! The Simple Ledger Protocol, whose tokens sit on ordinary outputs and burn when those are spent.

use alloc::vec::Vec;

use crate::Pushes;

const OP_RETURN: u8 = 0x6a;
/// The Lokad id behind each of the four length prefixes.
const OPENINGS: [&[u8]; 4] = [
    b"\x04SLP\0",
    b"\x4c\x04SLP\0",
    b"\x4d\x04\0SLP\0",
    b"\x4e\x04\0\0\0SLP\0",
];

/// Whether output `vout` may hold a token, given the locking script of its transaction's output 0.
///
/// It errs towards yes: validity is not checked, and a message that it cannot read names every output.
pub fn names_output(first_script: &[u8], vout: u32) -> bool {
    let message = first_script.strip_prefix(&[OP_RETURN]);
    let Some(message) = message.and_then(|it| OPENINGS.iter().find_map(|&id| it.strip_prefix(id)))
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
        let mut script = [&[OP_RETURN], opening].concat();
        for push in pushes {
            script.extend([0x4c, push.len() as u8]);
            script.extend(*push);
        }
        (1..6).filter(|&vout| names_output(&script, vout)).collect()
    }

    #[test]
    fn a_message_names_its_amounts_and_its_baton_or_else_everything() {
        let (id, amount): (&[u8], &[u8]) = (&[7; 32], &[1; 8]);
        for opening in OPENINGS {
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
        assert_eq!(named(b"\x02\x6d\x02", &[b"SLP\0"]), []);
    }
}
