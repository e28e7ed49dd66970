//! The four bytes that open a Memo script.

use core::fmt;

/// How every Memo script starts, after any token prefix: `OP_RETURN`, a push of
/// two bytes, and the first of them. The [`Code`] comes next.
pub const MEMO_PREFIX: [u8; 3] = [0x6a, 0x02, 0x6d];

/// The byte after [`MEMO_PREFIX`] that says which action follows. `Code(2)` prints as `6d02`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Code(pub u8);

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(const_hex::Buffer::<2>::new().format(&[MEMO_PREFIX[2], self.0]))
    }
}
