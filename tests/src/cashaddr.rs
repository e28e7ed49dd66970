//! CashAddr encoding.

const ALPHABET: &[u8; 32] = b"qpzry9x8gf2tvdw0s3jn54khce6mua7l";
const GENERATOR: [u64; 5] = [
    0x98f2bc8e61,
    0x79b76d99e2,
    0xf33e5fb3c4,
    0xae2eabe2a8,
    0x1e4f43e470,
];
const CHECKSUM_DIGITS: usize = 8;

/// The version byte, which gives an address's type and the size of its hash.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    KeyHash = 0x00,
    ScriptHash20 = 0x08,
    ScriptHash32 = 0x0b,
}

pub(crate) fn encode(prefix: &str, kind: Kind, hash: &[u8]) -> String {
    let mut digits = five_bit_groups(&[&[kind as u8], hash].concat());
    let checksum = checksum(prefix, &digits);
    digits.extend(
        (0..CHECKSUM_DIGITS)
            .rev()
            .map(|place| (checksum >> (5 * place)) as u8 & 31),
    );
    let payload: String = digits
        .iter()
        .map(|&digit| ALPHABET[digit as usize] as char)
        .collect();
    format!("{prefix}:{payload}")
}

fn five_bit_groups(bytes: &[u8]) -> Vec<u8> {
    let group_at = |bit: usize| {
        let next = bytes.get(bit / 8 + 1).copied().unwrap_or(0);
        (u16::from_be_bytes([bytes[bit / 8], next]) >> (11 - bit % 8)) as u8 & 31
    };
    (0..bytes.len() * 8).step_by(5).map(group_at).collect()
}

fn checksum(prefix: &str, digits: &[u8]) -> u64 {
    let prefix = prefix.bytes().map(|letter| letter & 31).chain([0]);
    let message = prefix
        .chain(digits.iter().copied())
        .chain([0; CHECKSUM_DIGITS]);
    let remainder = message.fold(1, |state: u64, digit| {
        let shifted = (state & 0x07_ffff_ffff) << 5 | u64::from(digit);
        let overflow = (0..5).filter(|bit| state >> (35 + bit) & 1 == 1);
        overflow.fold(shifted, |sum, bit| sum ^ GENERATOR[bit])
    });
    remainder ^ 1
}
