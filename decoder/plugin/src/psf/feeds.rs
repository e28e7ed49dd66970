//! Pages of top-level posts.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use memo_decoder::KeyHash;
use serde::Serialize;

use super::paging::{Pagination, Paging};
use super::shapes::{self, Post};
use crate::http::{Outcome, Query, json};
use crate::index::posts::{Feed, PSF_FEEDS, PsfOrder};
use crate::index::relations::FOLLOWS;
use crate::index::topics::{PSF_TOPIC_AUTHORS, TopicId};
use crate::store::Merge;

#[derive(Serialize)]
struct Posts<'a> {
    posts: Vec<Post<'a>>,
    pagination: Pagination,
}

pub fn recent(query: &Query) -> Outcome {
    let muted = query.muted(None)?;
    let hidden = query
        .state
        .accounts(&muted)
        .map(|(_, account)| account.psf_posts);
    let total = query.state.totals().posts - hidden.sum::<u32>();
    unmuted_page(query, Feed::Recent, &muted, total)
}

pub fn by_account(query: &Query) -> Outcome {
    let account = query.account("addr")?;
    let is_shown = !query.state.hides_account(account);
    let total = query.state.account(account).psf_posts * u32::from(is_shown);
    unmuted_page(query, Feed::PostsBy(account), &BTreeSet::new(), total)
}

pub fn topic(query: &Query) -> Outcome {
    let (id, muted) = (
        TopicId::of(query.required("room")?.into()),
        query.muted(None)?,
    );
    let hidden = query
        .state
        .get_all(&PSF_TOPIC_AUTHORS, muted.iter().map(|&author| (id, author)));
    let all = query.state.topic(id).map_or(0, |topic| topic.psf_posts);
    let total = all - hidden.into_iter().flatten().sum::<u32>();
    unmuted_page(query, Feed::Topic(id), &muted, total)
}

pub fn following(query: &Query) -> Outcome {
    let (paging, reader) = (Paging::of(query)?, query.account("addr")?);
    let mut followees = &FOLLOWS.objects_of(query.state, reader) - &query.muted(Some(reader))?;
    followees.remove(&reader);
    let (mut posts, mut total) = (Merge::default(), 0);
    for (id, account) in query.state.accounts(&followees) {
        if let Some(newest) = account.newest_post {
            let own = newest_first(query, Feed::PostsBy(id), 4);
            posts.add(PsfOrder::after_block(newest.height), own);
            total += account.psf_posts;
        }
    }
    page(query, paging, posts, total)
}

fn unmuted_page(query: &Query, feed: Feed, muted: &BTreeSet<KeyHash>, total: u32) -> Outcome {
    let paging = Paging::of(query)?;
    let posts = newest_first(query, feed, paging.end());
    page(
        query,
        paging,
        posts.filter(|(_, author)| !muted.contains(author)),
        total,
    )
}

fn newest_first<'a>(
    query: &Query<'a>,
    feed: Feed,
    expected: usize,
) -> impl Iterator<Item = (PsfOrder, KeyHash)> + use<'a> {
    query
        .state
        .under(&PSF_FEEDS, &feed)
        .descending()
        .expecting(expected)
        .unscoped()
}

fn page(
    query: &Query,
    paging: Paging,
    posts: impl Iterator<Item = (PsfOrder, KeyHash)>,
    total: u32,
) -> Outcome {
    let (page, pagination) = paging.cut(posts, total.into());
    let entries = query
        .state
        .shown_entries(page.iter().map(|(order, _)| order.position()));
    let posts = (entries.iter().zip(shapes::targets(query, &entries)))
        .map(|(entry, target)| Post::new(query, query.address(entry.author), entry, &target))
        .collect();
    Ok(json(&Posts { posts, pagination }))
}
