//! An event for each action of a transaction. The transaction need not be in
//! the state: a retracted one is announced too.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use memo_decoder::{Action, Txid};
use serde::Serialize;
use serde_json::{Map, Value};

use super::ancestry::Ancestry;
use super::{Change, Tag, encode, hashtag};
use crate::contract::{Context, Event, Request, Transaction};
use crate::http::Query;
use crate::index::admission::{Admitted, admit};
use crate::index::entries::Entry;
use crate::index::tags::{TagId, names_in};
use crate::index::targets::TargetId;
use crate::index::topics::TopicId;
use crate::store::Store;
use crate::v1::present::{Post, Presenter, Stamp, satoshis};
use crate::v1::transactions::decode;

/// How far under a post an action still belongs to its thread.
const THREAD_DEPTH: usize = 200;
/// The same, for all of a transaction's actions together.
const THREAD_STEPS: usize = 10 * THREAD_DEPTH;

#[derive(Serialize)]
struct Data {
    /// The decoder's fields.
    #[serde(flatten)]
    action: Map<String, Value>,
    #[serde(flatten)]
    stamp: Stamp,
    /// What the action refers to, with a reversed reference corrected.
    #[serde(skip_serializing_if = "Option::is_none")]
    reference: Option<Txid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    satoshis: Option<u64>,
    /// A post, as feeds list it.
    #[serde(skip_serializing_if = "Option::is_none")]
    item: Option<Post>,
}

pub fn announce(store: &dyn Store, context: &Context, transaction: &Transaction) -> Vec<Event> {
    let request = Request {
        method: String::new(),
        path: String::new(),
        query: String::new(),
    };
    let query = Query::new(store, context, &request);
    let presenter = Presenter::for_everyone(&query);
    let Admitted {
        entries, subject, ..
    } = admit(transaction);
    if entries.is_empty() {
        return Vec::new();
    }
    let mut actions: BTreeMap<_, _> = (decode(&query, transaction).actions.into_iter())
        .map(|mut action| (action.remove("vout").and_then(|vout| vout.as_u64()), action))
        .collect();
    let (mut ancestry, mut thread_steps) = (Ancestry::new(&query), THREAD_STEPS);

    let events = entries.iter().map(|entry| {
        let output = entry.position.vout;
        let is_post =
            subject == Some(output) && !matches!(entry.action(), Action::PollOption { .. });
        let data = Data {
            action: actions.remove(&Some(output.into())).unwrap_or_default(),
            stamp: presenter.stamp(entry),
            reference: query.state.resolved_reference(entry),
            satoshis: satoshis(&query, entry),
            item: is_post.then(|| presenter.post(entry)),
        };
        let thread: Vec<_> = ancestry
            .above(entry)
            .take(THREAD_DEPTH.min(thread_steps + 1))
            .collect();
        thread_steps = thread_steps.saturating_sub(thread.len());
        let thread = thread.into_iter().chain(is_post.then_some(entry.txid));
        let thread = thread.map(|post| Tag::Thread(TargetId::of(post)));
        let mut tags = encode(tags(&mut ancestry, entry).into_iter().chain(thread));
        tags.extend(Change::encode(changes(entry)));
        if is_post {
            tags.extend(
                names_in(entry.text())
                    .iter()
                    .map(|name| hashtag(TagId::of(name))),
            );
        }
        Event {
            output,
            tags,
            data: serde_json::to_string(&data).expect("events are plain data"),
        }
    });
    events.collect()
}

fn tags(ancestry: &mut Ancestry, entry: &Entry) -> Vec<Tag> {
    let (action, author) = (entry.action(), entry.author);
    let mut tags = vec![Tag::Action(action.name()), Tag::Author(author)];
    tags.extend(entry.topic().map(|name| Tag::Topic(TopicId::of(name))));
    let notified = match entry.reference() {
        Some(_) if matches!(action, Action::PollOption { .. }) => None,
        Some(target) => ancestry.author_of(target),
        None => entry.addressee(),
    };
    tags.extend(
        notified
            .filter(|&account| account != author)
            .map(Tag::Notifies),
    );
    tags.extend(match action {
        Action::Follow { .. } | Action::Unfollow { .. } => Some(Tag::ChangesFollows(author)),
        Action::Mute { .. } | Action::Unmute { .. } => Some(Tag::ChangesMutes(author)),
        _ => None,
    });
    tags
}

fn changes(entry: &Entry) -> Vec<Change> {
    match entry.action() {
        Action::SetName { .. } => vec![Change::Name(entry.author)],
        Action::SetProfile { .. } => vec![Change::Profile(entry.author)],
        Action::SetProfilePic { .. } => vec![Change::Picture(entry.author)],
        Action::Follow { address } | Action::Unfollow { address } => {
            vec![Change::Following(entry.author), Change::Followers(address)]
        }
        Action::Like { post } | Action::Reply { parent: post, .. } => {
            vec![Change::Reactions(TargetId::of(post))]
        }
        _ => Vec::new(),
    }
}
