//! A post with its whole tree of replies. It is written without recursion, as
//! a chain of replies can be any depth.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

use super::paging::{self, WHOLE_LIST_LIMIT};
use super::shapes::{self, Post};
use crate::contract::Response;
use crate::http::{Outcome, Query, Refusal, json};
use crate::index::entries::Entry;
use crate::index::targets::{REACTIONS, Reaction, Target, TargetId};
use crate::store::Position;

pub fn whole(query: &Query) -> Outcome {
    let root = query
        .txid("txid")
        .ok()
        .and_then(|txid| shapes::find_post(query, txid));
    let root = root.ok_or_else(|| Refusal::not_found("Post not found."))?;
    let muted = query.muted(None)?;

    let mut body = br#"{"post":"#.to_vec();
    let mut addresses = BTreeMap::new();
    let mut posts_left = WHOLE_LIST_LIMIT;
    // For each open post, the replies that are yet to be written.
    let mut open = vec![with_targets(query, vec![root])];
    while let Some(siblings) = open.last_mut() {
        let Some((entry, target)) = siblings.next() else {
            open.pop();
            body.extend(if open.is_empty() { "}" } else { "]}" }.as_bytes());
            continue;
        };
        if body.last() == Some(&b'}') {
            body.push(b',');
        }
        let address =
            (addresses.entry(entry.author)).or_insert_with(|| query.address(entry.author));
        body.append(&mut json(&Post::new(query, address.clone(), &entry, &target)).body);
        body.pop();
        body.extend(br#","replies":["#);

        posts_left = (posts_left.checked_sub(target.replies as usize))
            .ok_or_else(|| paging::too_long(WHOLE_LIST_LIMIT))?;
        let mut replies = replies(query, &entry, &target);
        replies.retain(|reply| !muted.contains(&reply.author));
        replies.sort_unstable_by_key(|reply| (reply.position.height, reply.seen, reply.txid));
        open.push(with_targets(query, replies));
    }
    Ok(Response { body, ..json(&()) })
}

fn replies(query: &Query, post: &Entry, target: &Target) -> Vec<Entry> {
    let count = target.replies as usize;
    if count <= 1 {
        return query.state.shown_entries(target.first_reply);
    }
    let scope = (TargetId::of(post.txid), Reaction::Reply);
    let rows = query.state.list(&REACTIONS, scope, Position::ALL);
    let rows = rows.expecting(count).unscoped().take(count);
    query
        .state
        .shown_entries(rows.map(|(position, _)| position))
}

fn with_targets(query: &Query, posts: Vec<Entry>) -> impl Iterator<Item = (Entry, Target)> + use<> {
    let targets = shapes::targets(query, &posts);
    posts.into_iter().zip(targets)
}
