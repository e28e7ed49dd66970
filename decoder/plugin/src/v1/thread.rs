//! The replies under a post in reading order: each is followed by its own
//! replies, and siblings run oldest first.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::slice;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::Txid;

use super::paging::{self, Fingerprint, LISTED, LOOKED_AT, Page, fingerprint};
use super::parameters::CURSOR;
use super::present::{Post, Presenter};
use super::times::Period;
use super::{parameters, posts};
use crate::http::{Outcome, Query, Refusal};
use crate::index::entries::Entry;
use crate::index::targets::{REACTIONS, Reaction, TargetId};
use crate::store::Position;

/// The walk goes on with the replies to `parent` from `from`, and then climbs.
#[derive(BorshSerialize, BorshDeserialize)]
struct Resume {
    /// The start of the root's txid: from another thread, the walk would never reach it.
    thread: [u8; 4],
    parent: Txid,
    from: Position,
    /// Mining reorders pending replies. So among them, the walk starts each page from
    /// the first, and passes over these.
    shown: Vec<Fingerprint>,
    /// Whether `from` is a pending position, because there were too many to list.
    is_pending: bool,
}

/// The level at which the walk first met a pending reply, until it leaves that level.
struct Anchor {
    parent: Txid,
    from: Position,
    shown: Vec<Fingerprint>,
}

struct Level<'a> {
    parent: Txid,
    from: Position,
    /// Each with its entry, unless that is muted or hidden.
    replies: Box<dyn Iterator<Item = (Position, Option<Entry>)> + 'a>,
}

impl<'a> Level<'a> {
    fn new(presenter: &'a Presenter<'a>, parent: Txid, from: Position) -> Self {
        let (state, scope) = (
            presenter.query.state,
            (TargetId::of(parent), Reaction::Reply),
        );
        let rows = state.list(&REACTIONS, scope, from..Position::END);
        let replies = rows.expecting(8).unscoped().map(move |(at, author)| {
            (
                at,
                presenter
                    .shows(author)
                    .then(|| state.shown_entry(at))
                    .flatten(),
            )
        });
        Self {
            parent,
            from,
            replies: Box::new(replies),
        }
    }

    /// The replies to `post`, if it has any.
    fn below(presenter: &'a Presenter<'a>, post: &Entry) -> Option<Self> {
        let state = presenter.query.state;
        // The page reads the counts anyway, and needs the target only of a post that has replies.
        let count = state.all_post_counts(slice::from_ref(post))[0].replies;
        if count != 1 {
            return (count > 0).then(|| Self::new(presenter, post.txid, Position::START));
        }
        let only = state.target(post.txid).first_reply?;
        let reply = (state.shown_entry(only)).filter(|it| presenter.shows(it.author));
        Some(Self {
            parent: post.txid,
            from: Position::START,
            replies: Box::new([(only, reply)].into_iter()),
        })
    }

    /// The later siblings of `post`.
    fn above(presenter: &'a Presenter<'a>, post: Txid) -> Option<Self> {
        let state = presenter.query.state;
        let post = state.post(post).filter(|post| post.parent().is_some())?;
        Some(Self::new(
            presenter,
            state.resolved_reference(&post)?,
            post.position.next(),
        ))
    }
}

pub fn replies(query: &Query) -> Outcome<Page<Post>> {
    let ((presenter, root), limit) = (posts::find(query)?, parameters::limit(query)?);
    let (pending, period) = (query.pending_height(), Period::of(query)?);
    let thread = *root.txid.to_display().first_chunk().expect("32 is over 4");
    let (parent, from, shown) = match paging::read_cursor::<Resume>(query)? {
        Some(resume) if resume.thread != thread => {
            return Err(Refusal::invalid(CURSOR.name, "is of another thread"));
        }
        // Showing a reply again is better than losing it.
        Some(Resume {
            parent,
            from,
            is_pending: true,
            ..
        }) if from.height != pending => (
            parent,
            Position::block(from.height.min(pending)),
            Vec::new(),
        ),
        Some(Resume {
            parent,
            from,
            shown,
            ..
        }) => (parent, from, shown),
        None => (root.txid, Position::START, Vec::new()),
    };
    let mut levels = vec![Level::new(&presenter, parent, from)];
    let mut anchor = (!shown.is_empty()).then_some(Anchor {
        parent,
        from,
        shown,
    });
    let mut can_anchor = from.height < pending || from == Position::block(pending);

    let mut items = Vec::new();
    for _ in 0..LOOKED_AT {
        let Some(level) = levels.last_mut() else {
            break;
        };
        let Some((position, reply)) = level.replies.next() else {
            let finished = level.parent;
            levels.pop();
            anchor.take_if(|anchor| anchor.parent == finished);
            if levels.is_empty() && finished != root.txid {
                levels.extend(Level::above(&presenter, finished));
            }
            continue;
        };
        let was_shown = |reply| {
            anchor
                .as_ref()
                .is_some_and(|it| it.shown.contains(&fingerprint(reply)))
        };
        let new = reply
            .as_ref()
            .filter(|reply| !was_shown(reply) && period.as_ref().is_none_or(|it| it.has(position)));
        if new.is_some() && items.len() == limit {
            break;
        }
        if let Some(new) = new {
            if new.pending && can_anchor {
                anchor.get_or_insert(Anchor {
                    parent: level.parent,
                    from: Position::block(pending),
                    shown: Vec::new(),
                });
            }
            anchor
                .iter_mut()
                .for_each(|anchor| anchor.shown.push(fingerprint(new)));
            can_anchor &= anchor
                .take_if(|anchor| anchor.shown.len() > LISTED)
                .is_none();
            items.push(new.clone());
        }
        level.from = position.next();
        levels.extend(reply.and_then(|reply| Level::below(&presenter, &reply)));
    }

    // With nothing new, going back to the anchor would never end.
    let anchor = anchor.filter(|_| !items.is_empty());
    let next = levels.last().map(|level| {
        let is_pending = anchor.is_none() && level.from.height >= pending;
        let Anchor {
            parent,
            from,
            shown,
        } = anchor.unwrap_or(Anchor {
            parent: level.parent,
            from: level.from,
            shown: Vec::new(),
        });
        paging::write_cursor(&Resume {
            thread,
            parent,
            from,
            shown,
            is_pending,
        })
    });
    Ok(presenter.posts(Page { items, next }))
}
