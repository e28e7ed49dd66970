//! Reading and writing scripts that only push data.

use alloc::vec::Vec;

const OP_PUSHDATA1: u8 = 0x4c;
const OP_PUSHDATA2: u8 = 0x4d;
const OP_PUSHDATA4: u8 = 0x4e;
const OP_1NEGATE: u8 = 0x4f;
const OP_1: u8 = 0x51;
const OP_16: u8 = 0x60;

/// What `OP_1` to `OP_16` push, since the script holds no such byte to borrow.
static SMALL_NUMBERS: [[u8; 1]; 16] = {
    let mut numbers = [[0]; 16];
    let mut i = 0;
    while i < numbers.len() {
        numbers[i] = [i as u8 + 1];
        i += 1;
    }
    numbers
};

/// A script does something other than push data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PushError {
    /// A push claims more bytes than are left.
    #[error("a push runs past the end of the script")]
    Truncated,
    /// This opcode pushes no data.
    #[error("opcode {0:02x} is not a push")]
    NotAPush(u8),
}

/// The data of each push in a push-only script, however it was encoded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pushes<'a> {
    script: &'a [u8],
    len: usize,
}

impl<'a> Pushes<'a> {
    /// Checks that all of `script` is pushes.
    pub fn parse(script: &'a [u8]) -> Result<Self, PushError> {
        let (mut rest, mut len) = (script, 0);
        while !rest.is_empty() {
            (_, rest) = split_push(rest)?;
            len += 1;
        }
        Ok(Self { script, len })
    }
}

impl<'a> Iterator for Pushes<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let (data, rest) = split_push(self.script).ok()?;
        self.script = rest;
        self.len -= 1;
        Some(data)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len, Some(self.len))
    }
}

impl ExactSizeIterator for Pushes<'_> {}

/// Returns the first push's data and the rest of the script.
pub(crate) fn split_push(script: &[u8]) -> Result<(&[u8], &[u8]), PushError> {
    let (len, rest): (u32, _) = match *script {
        [len @ ..OP_PUSHDATA1, ref rest @ ..] | [OP_PUSHDATA1, len, ref rest @ ..] => {
            (len.into(), rest)
        }
        [OP_PUSHDATA2, a, b, ref rest @ ..] => (u16::from_le_bytes([a, b]).into(), rest),
        [OP_PUSHDATA4, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]), rest),
        [] | [OP_PUSHDATA1..=OP_PUSHDATA4, ..] => return Err(PushError::Truncated),
        [OP_1NEGATE, ref rest @ ..] => return Ok((&[0x81], rest)),
        [op @ OP_1..=OP_16, ref rest @ ..] => {
            return Ok((&SMALL_NUMBERS[usize::from(op - OP_1)], rest));
        }
        [op, ..] => return Err(PushError::NotAPush(op)),
    };
    usize::try_from(len)
        .ok()
        .and_then(|len| rest.split_at_checked(len))
        .ok_or(PushError::Truncated)
}

/// Appends `data` behind the shortest length prefix. A single byte is never
/// turned into a number opcode, which some readers skip.
pub(crate) fn push(script: &mut Vec<u8>, data: &[u8]) {
    let [a, b, c, d, ..] = (data.len() as u64).to_le_bytes();
    match data.len() {
        ..0x4c => script.push(a),
        0x4c..=0xff => script.extend_from_slice(&[OP_PUSHDATA1, a]),
        0x100..=0xffff => script.extend_from_slice(&[OP_PUSHDATA2, a, b]),
        _ => script.extend_from_slice(&[OP_PUSHDATA4, a, b, c, d]),
    }
    script.extend_from_slice(data);
}

/// Appends a one-byte number, as an opcode where there is one.
pub(crate) fn push_number(script: &mut Vec<u8>, number: u8) {
    match number {
        1..=16 => script.push(OP_1 + (number - 1)),
        _ => push(script, &[number]),
    }
}
