//! All that each account has done, by kind.

use memo_decoder::{Code, KeyHash, MEMO_PREFIX};

use super::entries::Entry;
use super::posts::{FEEDS, Feed};
use crate::store::{Batch, List, Position, Reader, Span, Table};

/// By author and action code. Replies are left out, since a feed lists just those.
pub const ACTIVITY: List<(KeyHash, u8), ()> = Table::new(0x44, "activity");

const REPLY: u8 = 0x03;
const FIRST_ROWS: usize = 16;

pub fn add(batch: &mut Batch, entry: &Entry) {
    let code = entry.script[MEMO_PREFIX.len()];
    if code != REPLY {
        batch.put(&ACTIVITY, &((entry.author, code), entry.position), &());
    }
}

/// Newest first.
pub fn of(
    state: Reader<'_>,
    author: KeyHash,
    Code(code): Code,
    span: Span,
) -> impl Iterator<Item = Position> {
    let replies = (code == REPLY).then(|| {
        let rows = state.list(&FEEDS, Feed::RepliesBy(author), span.clone());
        (rows.descending().expecting(FIRST_ROWS).unscoped()).map(|(position, _)| position)
    });
    let others = (code != REPLY).then(|| {
        let rows = state.list(&ACTIVITY, (author, code), span);
        (rows.descending().expecting(FIRST_ROWS).unscoped()).map(|(position, ())| position)
    });
    (replies.into_iter().flatten()).chain(others.into_iter().flatten())
}
