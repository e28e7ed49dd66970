//! `#word` in a post's text. `web-demo/src/ui/marks.js` finds the same ones.

use alloc::string::String;
use alloc::vec::Vec;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::{KeyHash, Text, Txid};
use unicode_ident::is_xid_continue;

use super::entries::Entry;
use super::search::fold;
use crate::store::{Batch, List, Table};

pub const TAGGED: List<TagId> = Table::new(0x46, "tagged post");
/// Every tagged post, so that a period's top tags can leave out the muted.
pub const TAG_USES: List<(), TagUse> = Table::new(0x47, "tags of post");

/// More than fit in a text that nodes relay.
const TAGS_PER_POST: usize = 110;
const LONGEST_TAG_BYTES: usize = 216;

/// The hash160 of the folded name.
#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub struct TagId(pub [u8; 20]);

#[derive(BorshSerialize, BorshDeserialize)]
pub struct TagUse {
    pub txid: Txid,
    pub author: KeyHash,
    /// Unix seconds.
    pub time: u32,
    pub names: Vec<String>,
}

impl TagId {
    pub fn of(folded: &str) -> Self {
        Self(KeyHash::of(folded.as_bytes()).0)
    }

    /// As people type it, with or without its `#`.
    pub fn parse(typed: &str) -> Option<Self> {
        let word = typed.trim().trim_start_matches(is_hash_sign);
        name_of(word)
            .filter(|_| word.chars().all(is_xid_continue))
            .map(|it| Self::of(&it))
    }
}

pub fn add(batch: &mut Batch, entry: &Entry, text: Text) {
    let names = names_in(text);
    if names.is_empty() {
        return;
    }
    for name in &names {
        batch.put(&TAGGED, &(TagId::of(name), entry.position), &entry.author);
    }
    let used = TagUse {
        txid: entry.txid,
        author: entry.author,
        time: (entry.seen / 1000) as u32,
        names,
    };
    batch.put(&TAG_USES, &((), entry.position), &used);
}

/// Folded, and each once.
pub fn names_in(text: Text) -> Vec<String> {
    let mut names = Vec::new();
    // The second byte is the first of the full-width sign.
    if !text.0.contains(&b'#') && !text.0.contains(&0xef) {
        return names;
    }
    for piece in text.lossy().split(is_space) {
        let mut rest = before_url(piece);
        while let Some((before, after)) = rest.split_once(is_hash_sign) {
            let word;
            (word, rest) =
                after.split_at(after.find(|c| !is_xid_continue(c)).unwrap_or(after.len()));
            if !before.ends_with(joins_a_word)
                && let Some(name) = name_of(word).filter(|it| !names.contains(it))
            {
                names.push(name);
            }
            if names.len() == TAGS_PER_POST {
                return names;
            }
            // A word that is no tag still stands before the next sign.
            if before.ends_with(joins_a_word) {
                rest = after;
            }
        }
    }
    names
}

fn name_of(word: &str) -> Option<String> {
    let name = (word.len() <= LONGEST_TAG_BYTES).then(|| fold(word.into()))?;
    name.bytes()
        .any(|it| !it.is_ascii_digit() && it != b'_')
        .then_some(name)
}

/// A URL starts with its scheme's `://`, or at a `/` or `?` after something like a domain.
fn before_url(piece: &str) -> &str {
    let (bytes, mut has_domain) = (piece.as_bytes(), false);
    let start = (0..bytes.len()).find(|&at| {
        has_domain |= matches!(bytes[at..], [a, b'.', b, ..] if a.is_ascii_alphanumeric() && b.is_ascii_alphabetic());
        bytes[at..].starts_with(b"://") || has_domain && matches!(bytes[at], b'/' | b'?')
    });
    &piece[..start.unwrap_or(piece.len())]
}

fn is_hash_sign(c: char) -> bool {
    matches!(c, '#' | '＃')
}

fn is_space(c: char) -> bool {
    matches!(c, '\0'..=' ' | '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{2028}' | '\u{2029}' | '\u{3000}')
}

/// Scripts that are written without spaces may run up to a tag, and so may an emoji's selector.
fn joins_a_word(c: char) -> bool {
    let is_unspaced = matches!(c, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..);
    is_xid_continue(c) && !is_unspaced
}
