//! Addresses in a post's text.

use alloc::vec::Vec;
use core::iter;
use core::ops::RangeInclusive;

use memo_decoder::{Address, KeyHash, Network, Text};

use super::entries::Entry;
use crate::store::{Batch, List, Table};

/// By [`scope`], since a handler is not told its network.
pub const MENTIONS: List<(u8, KeyHash)> = Table::new(0x48, "mention");

/// More than fit in a text that nodes relay.
const MENTIONS_PER_POST: usize = 16;
/// From the shortest Base58 to a CashAddr without its prefix, which its checksum covers.
const ADDRESS_LENGTHS: RangeInclusive<usize> = 26..=42;

pub fn scope(network: Network, account: KeyHash) -> (u8, KeyHash) {
    (network as u8, account)
}

pub fn add(batch: &mut Batch, entry: &Entry, Text(text): Text) {
    let words = long_words(text).filter(|it| ADDRESS_LENGTHS.contains(&it.len()));
    let mut mentioned = Vec::new();
    for word in words.flat_map(str::from_utf8) {
        for network in Network::ALL {
            if let Some(account) = Address::parse(word, network)
                .ok()
                .and_then(|it| it.key_hash())
            {
                batch.put(
                    &MENTIONS,
                    &(scope(network, account), entry.position),
                    &entry.author,
                );
                mentioned.extend((!mentioned.contains(&word)).then_some(word));
            }
        }
        if mentioned.len() == MENTIONS_PER_POST {
            break;
        }
    }
}

/// The runs of ASCII letters and digits that are long enough. It looks from the far end of each
/// possible run, and so steps over most of a text.
fn long_words(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_break = |it: &u8| !it.is_ascii_alphanumeric();
    iter::from_fn(move || {
        while let Some(last) = text
            .get(..*ADDRESS_LENGTHS.start())?
            .iter()
            .rposition(is_break)
        {
            text = &text[last + 1..];
        }
        let word;
        (word, text) = text.split_at(text.iter().position(is_break).unwrap_or(text.len()));
        Some(word)
    })
}
