//! A mined text can be a megabyte long, and a page of such would be too large to answer at all.

use alloc::borrow::Cow;
use core::cell::Cell;

use memo_decoder::Text;

/// What one reply gives of texts that only a miner can publish.
const ALLOWANCE_BYTES: usize = 4 << 20;
/// Above what nodes relay.
const EXCERPT_CHARS: usize = 256;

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

pub fn excerpt(Text(bytes): Text<'_>) -> Cow<'_, str> {
    let start = Text(&bytes[..bytes.len().min(EXCERPT_CHARS * char::MAX_LEN_UTF8)]).lossy();
    let is_long = bytes.len() > EXCERPT_CHARS;
    match is_long
        .then(|| start.char_indices().nth(EXCERPT_CHARS))
        .flatten()
    {
        Some((end, _)) => Cow::Owned(start[..end].into()),
        None => start,
    }
}
