//! What others did to an account and its posts, however old those are.

use alloc::string::String;

use memo_decoder::{Action, KeyHash};
use schemars::JsonSchema;
use serde::Serialize;

use super::paging::{self, Page, Place};
use super::parameters::{ADDRESS, Kind, Parameter};
use super::present::{Presenter, Reference, Stamp, satoshis};
use crate::http::{Outcome, Query};
use crate::index::entries::Entry;
use crate::index::notices::{NOTICES, Notice};
use crate::index::relations::FOLLOWS;
use crate::index::sends::{Direction, SENDS};
use crate::index::targets::{REACTIONS, Reaction};
use crate::store::{Merge, Position, Reader, Span};

pub const TYPE: Parameter = Parameter::new(
    "type",
    "Which notifications are listed.",
    Kind::SomeOf(&["reply", "like", "repost", "vote", "follow", "send"]),
);

/// How many rows of each type are fetched at first.
const SHARE: usize = 20;

#[derive(Serialize, JsonSchema)]
pub struct Notification {
    /// `reply`, `like`, `repost`, `vote`, `follow` or `send`. A tip is a like with satoshis.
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
    let (account, types) = (query.account(ADDRESS.name)?, TYPE.some(query)?);
    let presenter = &Presenter::for_owner(query, Some(account))?;
    let page = paging::by_place(query, |span, below| {
        newest_first(query.state, account, &types, span, below).map(|(place, position, actor)| {
            (
                place,
                (actor != account && presenter.shows(actor)).then_some(position),
            )
        })
    })?;
    Ok(presenter
        .load(page)
        .map(|entry| describe(presenter, &entry)))
}

/// Reactions that came before their post are listed where the post is: that is
/// when they became news. Each comes with its own position and its author.
fn newest_first<'a>(
    state: Reader<'a>,
    account: KeyHash,
    types: &[&str],
    span: Span,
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
        let rows = state.list(&NOTICES, (account, reaction), span.clone());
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

fn describe(presenter: &Presenter, entry: &Entry) -> Notification {
    Notification {
        r#type: match entry.action() {
            Action::TopicRepost { .. } => "repost",
            Action::PollVote { .. } => "vote",
            action => action.name(),
        },
        stamp: presenter.stamp(entry),
        target: entry.reference().map(|txid| presenter.reference(txid)),
        text: Some(presenter.query.texts.fit(entry.text()).into_owned())
            .filter(|text| !text.is_empty()),
        satoshis: satoshis(presenter.query, entry),
    }
}
