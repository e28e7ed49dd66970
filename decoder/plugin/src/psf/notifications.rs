//! Follows, likes and replies within `NOTIFICATION_BLOCK_WINDOW` of the tip.

use core::cmp::Reverse;

use memo_decoder::{Action, KeyHash};
use serde_json::{Value, json};

use super::paging::Paging;
use super::shapes::signed;
use crate::http::{self, Outcome, Query};
use crate::index::entries::Entry;
use crate::index::notices::{NOTICES, Notice};
use crate::index::relations::FOLLOWS;
use crate::index::targets::{REACTIONS, Reaction};
use crate::store::{Merge, Position, Reader};

const DEFAULT_WINDOW: u32 = 25_000;

pub fn list(query: &Query) -> Outcome {
    let (paging, account) = (Paging::of(query)?, query.account("addr")?);
    let muted = query.muted(Some(account))?;
    let window = query
        .setting("NOTIFICATION_BLOCK_WINDOW")
        .and_then(|text| text.parse().ok());
    let tip = query.pending_height().saturating_sub(1);
    let since = Position::block(tip.saturating_sub(window.unwrap_or(DEFAULT_WINDOW)));

    // Clients key the list by txid, so a transaction appears once.
    let mut previous = Position::END;
    let notices = newest_first(query.state, account, since)
        .filter(|(_, actor)| *actor != account && !muted.contains(actor))
        .filter(|&(at, _)| !core::mem::replace(&mut previous, at).in_same_transaction(at));
    let (notifications, pagination) = paging.cut_sorted(notices, |run| {
        let entries = query
            .state
            .shown_entries(run.iter().map(|&(position, _)| position));
        entries.iter().map(|entry| describe(query, entry)).collect()
    });
    Ok(http::json(
        &json!({ "notifications": notifications, "pagination": pagination }),
    ))
}

/// Reactions that came before their post take their own places.
fn newest_first(
    state: Reader<'_>,
    account: KeyHash,
    since: Position,
) -> impl Iterator<Item = (Position, KeyHash)> {
    let by = |(position, actor)| (position, Notice::By(actor));
    let mut notices = Merge::default();
    let followers = state.list(&FOLLOWS.incoming, account, since..Position::END);
    notices.add(Position::END, followers.descending().unscoped().map(by));
    for reaction in [Reaction::Like, Reaction::Reply] {
        let own = state.list(&NOTICES, (account, reaction), since..Position::END);
        notices.add(Position::END, own.descending().unscoped());
    }
    core::iter::from_fn(move || {
        loop {
            match notices.next()? {
                (position, Notice::By(actor)) => return Some((position, actor)),
                (post, Notice::Waiting(id, reaction)) => {
                    let waiting = state.list(&REACTIONS, (id, reaction), since..post);
                    notices.add(post, waiting.descending().unscoped().map(by));
                }
            }
        }
    })
}

fn describe(query: &Query, entry: &Entry) -> (impl Ord + use<>, Value) {
    let post = entry.reference().map(|reference| {
        let target = query.state.target(reference);
        (
            target.subject.map(|post| post.position.height),
            target.resolve(reference),
        )
    });
    let post_txid = post.map(|(_, txid)| txid);
    let (precedence, notice) = match entry.action() {
        Action::Like { .. } => (1, json!({ "type": "like", "postTxid": post_txid })),
        Action::Reply { text, .. } => (
            2,
            json!({ "type": "reply", "postTxid": post_txid, "text": query.texts.fit(text) }),
        ),
        _ => (0, json!({ "type": "follow" })),
    };
    let follower = post.is_none().then(|| query.address(entry.author));
    let order = (Reverse(entry.seen), precedence, post, follower, entry.txid);
    (order, signed(query, entry, notice))
}
