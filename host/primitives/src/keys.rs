//! A scan of a plugin's keys, as the sandbox asks for it and the store answers it.

use std::ops::Bound;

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
