//! Makes texts that people take for the same into the same bytes.
//!
//! The tables are those of locked libraries: the standard library's change with the compiler.

use alloc::string::String;

use memo_decoder::Text;
use unicase::UniCase;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

const DOT_ABOVE: char = '\u{307}';

/// Case folding and NFKC, with [`as_typed`] applied first. Accents are kept.
pub fn fold(text: Text) -> String {
    let text = text.lossy();
    let (mut folded, mut rest) = (String::with_capacity(text.len()), &*text);
    // The tables are slow, and ASCII needs none.
    while let Some(start) = first_non_ascii(rest.as_bytes()) {
        let length = rest[start..].bytes().position(|byte| byte.is_ascii());
        let end = length.map_or(rest.len(), |length| start + length);
        // An accent combines with the letter before it.
        let start = start.saturating_sub(1);
        folded.push_str(&rest[..start]);
        fold_by_tables(&rest[start..end], &mut folded);
        rest = &rest[end..];
    }
    folded.push_str(rest);
    folded.make_ascii_lowercase();
    folded
}

fn first_non_ascii(bytes: &[u8]) -> Option<usize> {
    let is_ascii = |word: &&[u8; 8]| u64::from_ne_bytes(**word) & 0x8080_8080_8080_8080 == 0;
    let skipped = 8 * bytes.as_chunks().0.iter().take_while(is_ascii).count();
    Some(skipped + bytes[skipped..].iter().position(|byte| !byte.is_ascii())?)
}

fn fold_by_tables(text: &str, folded: &mut String) {
    let lower = fold_case(text.chars().filter_map(as_typed));
    if is_nfkc_quick(lower.chars()) == IsNormalized::Yes {
        return folded.push_str(&lower);
    }
    // Again, since `𝐀` has no lower case until it has become `A`.
    let (lower, mut previous) = (fold_case(lower.nfkd()), ' ');
    // Case folding leaves the dot of `İ` on an `i`, which has its own.
    let is_kept = |&c: &char| (core::mem::replace(&mut previous, c), c) != ('i', DOT_ABOVE);
    folded.extend(lower.chars().filter(is_kept).nfc());
}

fn fold_case(text: impl Iterator<Item = char>) -> String {
    UniCase::unicode(text.collect::<String>()).to_folded_case()
}

/// What a plain keyboard gives for `c`, or `None` if it is invisible.
fn as_typed(c: char) -> Option<char> {
    Some(match c {
        '´' | 'ʼ' | '‘'..='‛' | '′' => '\'',
        '“'..='‟' | '″' => '"',
        '‐'..='―' | '−' => '-',
        // In Turkish it is the lower case of `I`.
        'ı' => 'i',
        // Soft hyphens, joiners and marks of direction.
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{feff}' => return None,
        '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' => return None,
        // Variation selectors, such as the one that colours an emoji.
        '\u{180b}'..='\u{180f}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}' => {
            return None;
        }
        _ => c,
    })
}
