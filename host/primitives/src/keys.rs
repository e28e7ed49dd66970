//! Scans of a plugin's keys and writes to them, as the sandbox asks for them and the store answers.

use std::ops::Bound;

/// The longest that a plugin may write.
pub const KEY_BYTES: usize = 1024;

/// A key and its value. `None` deletes the key.
pub type Write<'a> = (&'a [u8], Option<&'a [u8]>);

pub struct KeyRange<'a> {
    pub start: &'a [u8],
    /// Exclusive.
    pub end: Option<&'a [u8]>,
    pub reverse: bool,
    /// At least 1.
    pub limit: u32,
}

impl<'a> KeyRange<'a> {
    pub fn bounds(&self) -> (Bound<&'a [u8]>, Bound<&'a [u8]>) {
        let end = self.end.map_or(Bound::Unbounded, Bound::Excluded);
        (Bound::Included(self.start), end)
    }
}
