//! One post, and the reactions to it.

use alloc::vec::Vec;

use schemars::JsonSchema;
use serde::Serialize;

use super::paging::{self, Page};
use super::parameters::TXID;
use super::present::{Post, Presenter, Stamp, satoshis};
use crate::http::{Outcome, Query};
use crate::index::entries::Entry;
use crate::index::likes::TIPS;
use crate::index::targets::{REACTIONS, Reaction, TargetId};

const ANCESTORS: usize = 50;

#[derive(Serialize, JsonSchema)]
pub struct PostInContext {
    #[serde(flatten)]
    post: Post,
    /// The nearest 50, furthest first. Ask for the first of them to go on.
    ancestors: Vec<Post>,
}

#[derive(Serialize, JsonSchema)]
pub struct Like {
    #[serde(flatten)]
    stamp: Stamp,
    /// The tip. Null while pending.
    satoshis: Option<u64>,
}

pub fn post(query: &Query) -> Outcome<PostInContext> {
    let (presenter, post) = find(query)?;
    let parent = |post: &Entry| query.state.parent(post);
    let mut ancestors: Vec<_> = (core::iter::successors(parent(&post), parent).take(ANCESTORS))
        .filter(|ancestor| presenter.shows(ancestor.author))
        .map(|ancestor| presenter.post(&ancestor))
        .collect();
    ancestors.reverse();
    let post = presenter.post(&post);
    Ok(PostInContext { post, ancestors })
}

pub fn likes(query: &Query) -> Outcome<Page<Like>> {
    let (presenter, post) = find(query)?;
    let likes = presenter.page((&REACTIONS, (TargetId::of(post.txid), Reaction::Like)))?;
    Ok(likes.map(|entry| like(&presenter, &entry)))
}

pub fn tips(query: &Query) -> Outcome<Page<Like>> {
    let (presenter, post) = find(query)?;
    let list = (&TIPS, (TargetId::of(post.txid), post.author));
    let tips = paging::of_list(query, list, |position, tip| {
        let is_mined = !post.pending && position.height < query.pending_height();
        (is_mined && presenter.shows(tip.tipper)).then_some(position)
    })?;
    Ok(presenter.load(tips).map(|entry| like(&presenter, &entry)))
}

pub fn reposts(query: &Query) -> Outcome<Page<Post>> {
    let (presenter, post) = find(query)?;
    let reposts = presenter.page((&REACTIONS, (TargetId::of(post.txid), Reaction::Repost)))?;
    Ok(presenter.posts(reposts))
}

pub fn find<'a>(query: &'a Query) -> Outcome<(Presenter<'a>, Entry)> {
    let presenter = Presenter::new(query)?;
    let post = presenter.found(query.state.post(query.txid(TXID.name)?), "post")?;
    Ok((presenter, post))
}

fn like(presenter: &Presenter, entry: &Entry) -> Like {
    Like {
        stamp: presenter.stamp(entry),
        satoshis: satoshis(presenter.query, entry),
    }
}
