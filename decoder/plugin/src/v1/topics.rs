//! Topics, and who follows them.

use alloc::string::String;

use schemars::JsonSchema;
use serde::Serialize;

use super::accounts::{self, Link};
use super::paging::{self, Page};
use super::parameters::{self, ADDRESS};
use super::present::{Presenter, Timing, timing};
use crate::http::{Outcome, Query, Refusal};
use crate::index::entries::Entry;
use crate::index::relations::TOPIC_FOLLOWS;
use crate::index::topics::{ACTIVE_TOPICS, TopicId};
use crate::store::{List, Position, Value};

#[derive(Serialize, JsonSchema)]
pub struct Topic {
    name: String,
    counts: TopicCounts,
    /// Its newest post, or else its first follow.
    active: Timing,
    /// Whether the viewer follows it, pending actions included. Null without a viewer.
    followed: Option<bool>,
}

/// Mined actions only.
#[derive(Serialize, JsonSchema)]
struct TopicCounts {
    posts: u32,
    followers: u32,
}

pub fn list(query: &Query) -> Outcome<Page<Topic>> {
    page(query, (&ACTIVE_TOPICS, ()), |_| false)
}

pub fn followed(query: &Query) -> Outcome<Page<Topic>> {
    page(
        query,
        (&TOPIC_FOLLOWS.outgoing, query.account(ADDRESS.name)?),
        |follow| query.state.hides_at(follow),
    )
}

pub fn topic(query: &Query) -> Outcome<Topic> {
    let topic = describe(&Presenter::new(query)?, parameters::topic(query)?);
    topic.ok_or_else(|| Refusal::not_found("no topic has this name, or only muted accounts use it"))
}

pub fn followers(query: &Query) -> Outcome<Page<Link>> {
    accounts::links(
        &Presenter::new(query)?,
        (&TOPIC_FOLLOWS.incoming, parameters::topic(query)?),
    )
}

/// `None` if muted accounts both began it and had the last word in it.
pub fn describe(presenter: &Presenter, id: TopicId) -> Option<Topic> {
    let query = presenter.query;
    let (topic, counted) = (
        query.state.topic(id)?,
        query.confirmed.topic(id).unwrap_or_default(),
    );
    let latest = query.state.entry(topic.active);
    let is_shown = |entry: &Entry| presenter.shows(entry.author) && !query.state.hides(entry);
    if !is_shown(&latest) && !is_shown(&query.state.entry(topic.created)) {
        return None;
    }
    Some(Topic {
        name: query.texts.fit(latest.topic()?).into_owned(),
        counts: TopicCounts {
            posts: counted.posts,
            followers: counted.followers,
        },
        active: timing(query, topic.active.height, latest.seen, latest.pending),
        followed: presenter
            .viewer
            .map(|viewer| TOPIC_FOLLOWS.holds(query.state, viewer, id)),
    })
}

fn page<S: Value + Copy>(
    query: &Query,
    list: (&List<S, TopicId>, S),
    is_hidden: impl Fn(Position) -> bool,
) -> Outcome<Page<Topic>> {
    let presenter = Presenter::new(query)?;
    paging::of_list(query, list, |position, id| {
        describe(&presenter, id).filter(|_| !is_hidden(position))
    })
}
