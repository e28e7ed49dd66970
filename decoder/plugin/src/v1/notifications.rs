//! What others did to an account and its posts, however old those are.

use alloc::string::String;

use memo_decoder::{Action, KeyHash};
use schemars::JsonSchema;
use serde::Serialize;

use super::paging::{self, Page, Place};
use super::parameters::{ADDRESS, Kind, Parameter};
use super::present::{Presenter, Reference, Stamp, satoshis};
use super::times::Reach;
use crate::http::{Outcome, Query};
use crate::index::entries::Entry;
use crate::index::mentions::{self, MENTIONS};
use crate::index::notices::{LATE_POSTS, NOTICES, Notice};
use crate::index::relations::FOLLOWS;
use crate::index::sends::{Direction, SENDS};
use crate::index::targets::{REACTIONS, Reaction};
use crate::store::{Merge, Position, Reader, Span};

pub const TYPE: Parameter = Parameter::new(
    "type",
    "Which notifications are listed. The default is all but `mention`.",
    Kind::SomeOf(&[
        "reply", "like", "repost", "vote", "follow", "send", "mention",
    ]),
);

const MENTION: &str = "mention";
/// How many rows of each type are fetched at first.
const SHARE: usize = 20;

#[derive(Serialize, JsonSchema)]
pub struct Notification {
    /// `reply`, `like`, `repost`, `vote`, `follow`, `send` or `mention`. A tip is a like with satoshis.
    r#type: &'static str,
    #[serde(flatten)]
    stamp: Stamp,
    /// The account's post, poll or option that was reacted to.
    target: Option<Reference>,
    /// The reply, comment or note, if there is one.
    text: Option<String>,
    /// What a like tipped or a send paid. Null while pending.
    satoshis: Option<u64>,
}

pub fn list(query: &Query) -> Outcome<Page<Notification>> {
    let (account, mut types) = (query.account(ADDRESS.name)?, TYPE.some(query)?);
    let has_mentions =
        types.pop_if(|it| *it == MENTION).is_some() && query.get(TYPE.name).is_some();
    let presenter = &Presenter::for_owner(query, Some(account))?;
    let page = paging::by_place(query, |span, below, reach| {
        let (mut all, top) = (Merge::default(), (span.end, Position::END));
        if has_mentions && reach == Reach::All {
            let rows = query.state.list(
                &MENTIONS,
                mentions::scope(query.network(), account),
                span.clone(),
            );
            let rows = rows
                .descending()
                .unscoped()
                .map(|(at, actor)| ((at, Position::END), (at, actor, true)));
            all.add(top, rows.filter(move |(place, _)| *place < below));
        }
        let others = newest_first(query.state, account, &types, (span, reach), below);
        all.add(
            top,
            others.map(|(place, position, actor)| (place, (position, actor, false))),
        );
        // A reply that also mentions the account is listed once, as the reply.
        let mut previous = None;
        (all.filter(move |(place, _)| previous.replace(*place) != Some(*place))).map(
            move |(place, (position, actor, is_mention))| {
                (
                    place,
                    (actor != account && presenter.shows(actor)).then_some((position, is_mention)),
                )
            },
        )
    })?;
    let entries = (query.state).entries(page.items.iter().map(|(position, _)| *position));
    presenter.read_authors(&entries);
    let mut entries = entries.into_iter();
    let shown = page.map(|(_, is_mention)| {
        let entry = entries.next().filter(|it| !query.state.hides(it))?;
        Some(describe(presenter, &entry, is_mention))
    });
    Ok(shown.flatten())
}

/// Reactions that came before their post are listed where the post is: that is
/// when they became news. Each comes with its own position and its author.
fn newest_first<'a>(
    state: Reader<'a>,
    account: KeyHash,
    types: &[&str],
    (span, reach): (Span, Reach),
    below: Place,
) -> impl Iterator<Item = (Place, Position, KeyHash)> + use<'a> {
    let own_place = |(position, notice)| ((position, Position::END), notice);
    let by = move |(position, actor)| own_place((position, Notice::By(actor)));
    let (mut notices, top) = (Merge::default(), (span.end, Position::END));
    for &name in types {
        let reaction = match name {
            "reply" => Reaction::Reply,
            "like" => Reaction::Like,
            "repost" => Reaction::Repost,
            "vote" => Reaction::Vote,
            _ if reach == Reach::Displaced => continue,
            "follow" => {
                let rows = state.list(&FOLLOWS.incoming, account, span.clone());
                notices.add(top, rows.descending().expecting(SHARE).unscoped().map(by));
                continue;
            }
            _ => {
                let rows = state.list(&SENDS, (account, Direction::Received), span.clone());
                notices.add(top, rows.descending().expecting(SHARE).unscoped().map(by));
                continue;
            }
        };
        let table = if reach == Reach::All {
            &NOTICES
        } else {
            &LATE_POSTS
        };
        let rows = state.list(table, (account, reaction), span.clone());
        notices.add(
            top,
            rows.descending().expecting(SHARE).unscoped().map(own_place),
        );
    }

    core::iter::from_fn(move || {
        loop {
            match notices.next()? {
                (place @ (position, within), Notice::By(actor)) if place < below => {
                    return Some((place, position.min(within), actor));
                }
                (_, Notice::By(_)) => {}
                (place @ (post, _), Notice::Waiting(id, reaction)) => {
                    let end = if post == below.0 {
                        post.min(below.1)
                    } else {
                        post
                    };
                    let rows = state.list(&REACTIONS, (id, reaction), Position::START..end);
                    let rows = rows.descending().unscoped();
                    notices.add(
                        place,
                        rows.map(move |(at, actor)| ((post, at), Notice::By(actor))),
                    );
                }
            }
        }
    })
}

fn describe(presenter: &Presenter, entry: &Entry, is_mention: bool) -> Notification {
    Notification {
        r#type: match entry.action() {
            _ if is_mention => MENTION,
            Action::TopicRepost { .. } => "repost",
            Action::PollVote { .. } => "vote",
            action => action.name(),
        },
        stamp: presenter.stamp(entry),
        target: entry
            .reference()
            .filter(|_| !is_mention)
            .map(|txid| presenter.reference(txid)),
        text: Some(presenter.query.texts.fit(entry.text()).into_owned())
            .filter(|text| !text.is_empty()),
        satoshis: satoshis(presenter.query, entry),
    }
}
