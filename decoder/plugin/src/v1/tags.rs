//! Posts by tag, and the tags of a period.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use schemars::JsonSchema;
use serde::Serialize;

use super::feeds;
use super::paging::{self, Page};
use super::parameters::{Kind, Parameter};
use super::present::{Post, Presenter};
use crate::http::{Outcome, Query, Refusal};
use crate::index::days;
use crate::index::tags::{TAG_USES, TAGGED, TagId};
use crate::store::Position;

pub const TAG: Parameter = Parameter::new(
    "tag",
    "A word that follows `#` in a post, in any case.",
    Kind::Text,
);

/// A ranking counts the newest this many of a period's tagged posts.
const COUNTED_POSTS: usize = 50_000;

#[derive(Serialize, JsonSchema)]
pub struct Tag {
    /// Folded as search folds, and without its `#`.
    name: String,
    counts: TagCounts,
}

/// Mined posts of the period, but for those by muted accounts.
#[derive(Serialize, JsonSchema)]
struct TagCounts {
    posts: u32,
}

pub fn parse(typed: &str) -> Outcome<TagId> {
    let rule =
        "must be one word of letters, digits and _, with a letter in it and 216 bytes at most";
    TagId::parse(typed).ok_or_else(|| Refusal::invalid(TAG.name, rule))
}

pub fn posts(query: &Query) -> Outcome<Page<Post>> {
    let (presenter, tag) = (Presenter::new(query)?, parse(query.required(TAG.name)?)?);
    Ok(presenter.posts(presenter.page((&TAGGED, tag))?))
}

pub fn top(query: &Query) -> Outcome<Page<Tag>> {
    let (presenter, times) = (Presenter::new(query)?, feeds::period(query)?);
    let heights = days::heights(
        query.confirmed,
        times.start.into()..times.end.into(),
        query.pending_height(),
    )
    .possible;
    let span = Position::block(heights.start)..Position::block(heights.end.max(heights.start));
    let uses = query
        .confirmed
        .list(&TAG_USES, (), span)
        .descending()
        .expecting(512)
        .values();
    let mut counts = BTreeMap::<String, u32>::new();
    for post in uses
        .take(COUNTED_POSTS)
        .filter(|it| times.contains(&it.time))
    {
        if presenter.shows(post.author) && !query.state.hides_txid(post.txid) {
            post.names
                .into_iter()
                .for_each(|name| *counts.entry(name).or_default() += 1);
        }
    }

    // Ascending by this key is the most posts first, and then by name.
    let after: Option<(u32, String)> = paging::read_cursor(query)?;
    let keys = counts.into_iter().map(|(name, posts)| (!posts, name));
    let mut keys = Vec::from_iter(keys.filter(|key| Some(key) > after.as_ref()));
    keys.sort_by_key(|(fewness, _)| *fewness);
    let tags = keys.into_iter().map(|key| {
        let tag = Tag {
            name: key.1.clone(),
            counts: TagCounts { posts: !key.0 },
        };
        (key, Some(tag))
    });
    paging::fill(query, tags, |key, _| key)
}
