//! A mined text can be a megabyte long, and a page of such would be too large to answer at all.

use alloc::borrow::Cow;
use core::cell::Cell;

use memo_decoder::Text;

use crate::index::excerpt::EXCERPT_CHARS;
pub use crate::index::excerpt::excerpt;

/// What one reply gives of texts that only a miner can publish.
const ALLOWANCE_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct TextAllowance(Cell<usize>);

impl TextAllowance {
    /// `None` if only an [`excerpt`] fits. It is owned only if the text is not UTF-8.
    pub fn whole<'a>(&self, text: Text<'a>) -> Option<Cow<'a, str>> {
        let used = self.0.get() + text.0.len();
        (text.0.len() <= EXCERPT_CHARS || used <= ALLOWANCE_BYTES).then(|| {
            self.0.set(used);
            text.lossy()
        })
    }

    pub fn fit<'a>(&self, text: Text<'a>) -> Cow<'a, str> {
        self.whole(text).unwrap_or_else(|| excerpt(text))
    }
}
