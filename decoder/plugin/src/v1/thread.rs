//! The replies under a post in reading order: each is followed by its own
//! replies, and siblings run oldest first.

use alloc::vec;
use alloc::vec::Vec;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::{KeyHash, Txid};

use super::paging::{self, LOOKED_AT, Page};
use super::parameters::CURSOR;
use super::present::Post;
use super::{parameters, posts};
use crate::http::{Outcome, Query, Refusal};
use crate::index::targets::{REACTIONS, Reaction, TargetId};
use crate::store::{Position, Rows};

/// The walk goes on with the replies to `parent` from `from`, and then climbs.
#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
struct Resume {
    /// The start of the root's txid: from another thread, the walk would never reach it.
    thread: [u8; 4],
    parent: Txid,
    from: Position,
    is_pending: bool,
}

struct Level<'a> {
    parent: Txid,
    from: Position,
    replies: Rows<'a, ((TargetId, Reaction), Position), KeyHash>,
}

impl<'a> Level<'a> {
    fn new(query: &Query<'a>, parent: Txid, from: Position) -> Self {
        let scope = (TargetId::of(parent), Reaction::Reply);
        let replies = query
            .state
            .list(&REACTIONS, scope, from..Position::END)
            .expecting(8);
        Self {
            parent,
            from,
            replies,
        }
    }

    /// The later siblings of `post`.
    fn above(query: &Query<'a>, post: Txid) -> Option<Self> {
        let post = query
            .state
            .post(post)
            .filter(|post| post.parent().is_some())?;
        Some(Self::new(
            query,
            query.state.resolved_reference(&post)?,
            post.position.next(),
        ))
    }
}

pub fn replies(query: &Query) -> Outcome<Page<Post>> {
    let ((presenter, root), limit) = (posts::find(query)?, parameters::limit(query)?);
    let pending = query.pending_height();
    let thread = *root.txid.to_display().first_chunk().expect("32 is over 4");
    let mut levels = vec![match paging::read_cursor::<Resume>(query)? {
        Some(resume) if resume.thread != thread => {
            return Err(Refusal::invalid(CURSOR.name, "is of another thread"));
        }
        // Mining reorders what was pending. Showing it again is better than losing it.
        Some(Resume {
            parent,
            from,
            is_pending: true,
            ..
        }) if from.height != pending => {
            Level::new(query, parent, Position::block(from.height.min(pending)))
        }
        Some(Resume { parent, from, .. }) => Level::new(query, parent, from),
        None => Level::new(query, root.txid, Position::START),
    }];

    let mut items = Vec::new();
    for _ in 0..LOOKED_AT {
        let Some(level) = levels.last_mut() else {
            break;
        };
        let Some(((_, position), author)) = level.replies.next() else {
            let finished = level.parent;
            levels.pop();
            if levels.is_empty() && finished != root.txid {
                levels.extend(Level::above(query, finished));
            }
            continue;
        };
        if presenter.shows(author) && items.len() == limit {
            break;
        }
        level.from = position.next();
        if presenter.shows(author) {
            let reply = query.state.entry(position);
            items.push(presenter.post(&reply));
            if query.state.target(reply.txid).has(Reaction::Reply) {
                levels.push(Level::new(query, reply.txid, Position::START));
            }
        }
    }
    let next = levels.last().map(|&Level { parent, from, .. }| {
        let is_pending = from.height >= pending;
        paging::write_cursor(&Resume {
            thread,
            parent,
            from,
            is_pending,
        })
    });
    Ok(Page { items, next })
}
