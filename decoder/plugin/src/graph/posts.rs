//! Posts, with their likes, polls and rooms.

use alloc::vec;
use alloc::vec::Vec;

use memo_decoder::{Action, Text};

use super::Field;
use super::lists::{NEWEST, Page, Sources, WHOLE, kinds_of_post};
use super::values::{action, action_key, actions, hash, null_if_empty, read_action, scalar};
use crate::contract::GraphValue;
use crate::index::entries::Entry;
use crate::index::posts::{FEEDS, Feed, REPLIES};
use crate::index::relations::TOPIC_FOLLOW_HISTORY;
use crate::index::targets::{REACTIONS, Reaction, TargetId};
use crate::index::topics::TopicId;

/// The fields of `Query`.
pub fn find(field: &Field, _: &[u8]) -> Option<GraphValue> {
    let newest =
        |read: &dyn Fn(Page) -> GraphValue| Page::of(field, NEWEST).map_or_else(|it| it, read);
    Some(match field.name {
        "posts" => {
            let posts = field.txids("txHashes").map(|it| field.query.state.post(it));
            null_if_empty(GraphValue::Objects(
                posts.map(|it| Some(action_key(&it?))).collect(),
            ))
        }
        "posts_newest" => newest(&|page| {
            let mut sources = Sources::default();
            page.add(&mut sources, &FEEDS, Feed::Recent);
            page.add(&mut sources, &REPLIES, ());
            null_if_empty(actions(page.take(sources, kinds_of_post(field))))
        }),
        "polls" => newest(&|page| actions(page.read(&FEEDS, &[Feed::Polls], |_| true))),
        "room" => GraphValue::Object(field.texts("name").next()?.into()),
        _ => return None,
    })
}

/// A room's key is its name.
pub fn of_room(field: &Field, name: &[u8]) -> Option<GraphValue> {
    let topic = TopicId::of(Text(name));
    Some(match (field.name, Page::of(field, WHOLE)) {
        ("name", _) => scalar(Text(name).lossy()),
        (_, Err(failure)) => failure,
        ("posts", Ok(page)) => {
            actions(page.read(&FEEDS, &[Feed::Topic(topic)], kinds_of_post(field)))
        }
        ("followers", Ok(page)) => actions(page.read(&TOPIC_FOLLOW_HISTORY, &[topic], |_| true)),
        _ => return None,
    })
}

/// `Post.likes` and `Post.replies`. Most posts have none, which their counts tell without a scan.
pub fn reactions(field: &Field, posts: &[Vec<u8>]) -> Option<Vec<GraphValue>> {
    let state = field.query.state;
    let page = match Page::of(field, WHOLE) {
        Ok(page) => page,
        Err(failure) => return Some(vec![failure; posts.len()]),
    };
    let reaction = match field.name {
        "likes" => Reaction::Like,
        _ => Reaction::Reply,
    };
    let posts = posts.iter().map(|it| read_action(state, it));
    let posts: Vec<_> = posts.collect::<Option<_>>()?;
    let list = |id| {
        let mut entries = page.read(&REACTIONS, &[(id, reaction)], |_| true);
        if reaction == Reaction::Reply && field.arguments.is_empty() {
            entries.sort_by_key(|it| it.txid.to_display());
        }
        null_if_empty(actions(entries))
    };
    let counted = posts.iter().zip(state.all_post_counts(&posts));
    let lists = counted.map(|(post, counts)| match reaction {
        Reaction::Like if counts.likers == 0 => GraphValue::Null,
        Reaction::Reply if counts.replies == 0 => GraphValue::Null,
        _ => list(TargetId::of(post.txid)),
    });
    Some(lists.collect())
}

/// The other fields of posts, likes and polls. An option's `key` ends with its votes.
pub fn resolve(field: &Field, entry: &Entry, key: &[u8]) -> Option<GraphValue> {
    let (state, confirmed) = (field.query.state, field.query.confirmed);
    let referred = || state.post(state.resolved_reference(entry)?);
    Some(match (field.name, entry.action()) {
        ("action", found) => scalar(found.name()),
        ("parent", _) => action(state.parent(entry)),
        ("repost_of", Action::Repost { .. } | Action::TopicRepost { .. }) | ("post", _) => {
            action(referred())
        }
        ("like_count", _) => scalar(confirmed.target(entry.txid).likers),
        ("reply_count", _) => scalar(confirmed.target(entry.txid).replies),
        ("post_tx_hash", _) => hash(state.resolved_reference(entry)?),
        ("tip", _) if entry.pending => scalar(0),
        ("tip", _) => scalar(confirmed.tip(entry)),
        ("poll", Action::PollCreate { .. }) => GraphValue::Object(key.into()),
        ("poll" | "repost_of", _) => GraphValue::Null,
        ("poll_type", Action::PollCreate { poll_type, .. }) => scalar(poll_type),
        ("unassigned_votes", _) => scalar(confirmed.target(entry.txid).voters),
        ("options", _) => {
            let options = state.own_options(entry);
            let counted = options.iter().zip(confirmed.tally(entry, &options));
            let keys =
                counted.map(|(it, votes)| [&action_key(it)[..], &votes.to_le_bytes()].concat());
            GraphValue::Objects(keys.map(Some).collect())
        }
        ("votes", _) => scalar(u32::from_le_bytes(*key.last_chunk()?)),
        _ => return None,
    })
}
