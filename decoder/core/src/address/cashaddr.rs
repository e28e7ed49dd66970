//! The CashAddr format, for any prefix, type and hash size.
//!
//! [`Address`](super::Address) adds networks and scripts on top of this.

use alloc::{string::String, vec::Vec};

use super::AddressError;

const ALPHABET: &[u8; 32] = b"qpzry9x8gf2tvdw0s3jn54khce6mua7l";
const CHECKSUM_DIGITS: usize = 8;
/// Hash lengths in bytes, indexed by the version byte's low three bits.
const HASH_LENGTHS: [usize; 8] = [20, 24, 28, 32, 40, 48, 56, 64];
const MAX_KIND: u8 = 15;

/// What a CashAddr holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Payload {
    /// The type, from 0 to 15.
    pub kind: u8,
    /// The hash.
    pub hash: Vec<u8>,
}

/// Writes `prefix:payload`, the payload in lower case.
pub fn encode(prefix: &str, kind: u8, hash: &[u8]) -> Result<String, AddressError> {
    let len = hash.len();
    let size = HASH_LENGTHS
        .iter()
        .position(|&allowed| allowed == len && kind <= MAX_KIND)
        .ok_or(AddressError::UnknownType { kind, len })?;
    let version = kind << 3 | size as u8;

    let digits = ((len + 1) * 8).div_ceil(5) + CHECKSUM_DIGITS;
    let mut text = String::with_capacity(prefix.len() + 1 + digits);
    text.push_str(prefix);
    text.push(':');

    let mut checksum = Checksum::new(prefix);
    let mut write = |digit: u8| text.push(ALPHABET[usize::from(digit & 31)].into());
    let mut emit = |digit| {
        checksum.feed(digit);
        write(digit);
    };
    let bytes = core::iter::once(version).chain(hash.iter().copied());
    let (rest, bits) = regroup(bytes, 8, 5, &mut emit);
    if bits > 0 {
        emit(rest << (5 - bits));
    }
    for _ in 0..CHECKSUM_DIGITS {
        checksum.feed(0);
    }
    for place in (0..CHECKSUM_DIGITS).rev() {
        write((checksum.residue() >> (5 * place)) as u8);
    }
    Ok(text)
}

/// Reads a CashAddr. `default_prefix` stands in if `text` has none of its own.
pub fn decode(text: &str, default_prefix: &str) -> Result<Payload, AddressError> {
    let digits = verify(text, default_prefix)?;
    let mut bytes = Vec::with_capacity(digits.len());
    let (padding, bits) = regroup(digits.into_iter(), 5, 8, |byte| bytes.push(byte));
    let Some((version, hash)) = bytes.split_first() else {
        return Err(AddressError::BadLength);
    };
    if padding != 0 || bits >= 5 || hash.len() != HASH_LENGTHS[usize::from(version & 7)] {
        return Err(AddressError::BadLength);
    }
    match version >> 3 {
        kind @ ..=MAX_KIND => Ok(Payload {
            kind,
            hash: hash.into(),
        }),
        kind => Err(AddressError::UnknownType {
            kind,
            len: hash.len(),
        }),
    }
}

/// Checks only the alphabet, the case and the checksum, and returns the five-bit
/// digits before the checksum. `default_prefix` is as for [`decode`].
pub fn verify(text: &str, default_prefix: &str) -> Result<Vec<u8>, AddressError> {
    let (prefix, body) = text.split_once(':').unwrap_or((default_prefix, text));
    let start = text.len() - body.len();
    let mut checksum = Checksum::new(prefix);
    let mut digits = Vec::with_capacity(body.len());
    for (index, byte) in body.bytes().enumerate() {
        let position = start + index + 1;
        let digit = ALPHABET
            .iter()
            .position(|&letter| letter == byte.to_ascii_lowercase())
            .ok_or(AddressError::InvalidCharacter { position })? as u8;
        checksum.feed(digit);
        digits.push(digit);
    }
    if text.bytes().any(|b| b.is_ascii_lowercase()) && text.bytes().any(|b| b.is_ascii_uppercase())
    {
        return Err(AddressError::MixedCase);
    }
    let len = digits
        .len()
        .checked_sub(CHECKSUM_DIGITS)
        .ok_or(AddressError::BadLength)?;
    if checksum.residue() != 0 {
        return Err(AddressError::BadChecksum);
    }
    digits.truncate(len);
    Ok(digits)
}

/// Repacks groups of `from` bits as groups of `to` bits, and returns the bits
/// left over with their count.
fn regroup(
    groups: impl Iterator<Item = u8>,
    from: u32,
    to: u32,
    mut emit: impl FnMut(u8),
) -> (u8, u32) {
    let (mut pending, mut bits) = (0u32, 0);
    for group in groups {
        pending = pending << from | u32::from(group);
        bits += from;
        while bits >= to {
            bits -= to;
            emit((pending >> bits) as u8);
            pending &= (1 << bits) - 1;
        }
    }
    (pending as u8, bits)
}

/// The 40-bit BCH code over the prefix and the digits.
struct Checksum(u64);

impl Checksum {
    const GENERATORS: [u64; 5] = [
        0x98_f2bc_8e61,
        0x79_b76d_99e2,
        0xf3_3e5f_b3c4,
        0xae_2eab_e2a8,
        0x1e_4f43_e470,
    ];

    /// The sum of the generators that each five-bit value selects: one look-up
    /// a digit instead of five branches.
    const FEEDBACK: [u64; 32] = {
        let mut table = [0; 32];
        let mut i = 1usize;
        while i < table.len() {
            table[i] = table[i & (i - 1)] ^ Self::GENERATORS[i.trailing_zeros() as usize];
            i += 1;
        }
        table
    };

    fn new(prefix: &str) -> Self {
        let mut checksum = Self(1);
        for byte in prefix.bytes() {
            checksum.feed(byte & 31);
        }
        checksum.feed(0);
        checksum
    }

    fn feed(&mut self, digit: u8) {
        let top = (self.0 >> 35) as usize & 31;
        self.0 = (self.0 & 0x07_ffff_ffff) << 5 ^ u64::from(digit) ^ Self::FEEDBACK[top];
    }

    fn residue(&self) -> u64 {
        self.0 ^ 1
    }
}
