//! All that each account has done, by kind.

use memo_decoder::{Code, KeyHash, MEMO_PREFIX};

use super::entries::Entry;
use crate::store::{Batch, List, Position, Reader, Span, Table};

/// By author and action code.
pub const ACTIVITY: List<(KeyHash, u8), ()> = Table::new(0x44, "activity");

pub fn add(batch: &mut Batch, entry: &Entry) {
    batch.put(
        &ACTIVITY,
        &(
            (entry.author, entry.script[MEMO_PREFIX.len()]),
            entry.position,
        ),
        &(),
    );
}

/// Newest first.
pub fn of(
    state: Reader<'_>,
    author: KeyHash,
    Code(code): Code,
    span: Span,
) -> impl Iterator<Item = Position> {
    let rows = state
        .list(&ACTIVITY, (author, code), span)
        .descending()
        .expecting(16);
    rows.unscoped().map(|(position, ())| position)
}
