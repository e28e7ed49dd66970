//! The start of a text, for where it is repeated beside other items.

use alloc::borrow::Cow;

use memo_decoder::Text;

/// Above what nodes relay. Bylines store excerpts, so a change needs a new state version.
pub const EXCERPT_CHARS: usize = 256;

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
