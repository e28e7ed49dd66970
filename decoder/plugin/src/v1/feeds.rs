//! Pages of posts.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::cell::LazyCell;
use core::iter;
use core::ops::Range;

use super::paging::{self, Page};
use super::parameters::{self, ADDRESS, Kind, Parameter};
use super::present::{Post, Presenter};
use super::times;
use crate::http::{Outcome, Query};
use crate::index::days::{CURRENT, TIMES};
use crate::index::links;
use crate::index::posts::{FEEDS, Feed};
use crate::index::ranking::{self, Measure, Standing};
use crate::index::relations::{FOLLOWS, Objects};
use crate::store::{Merge, Position, Reader, Span};

/// How many rows a merge fetches at first: in all, and at least from each feed.
const EXPECTED_POSTS: usize = 52;
const EXPECTED_OF_EACH: usize = 4;

pub const REPLIES: Parameter = Parameter::new(
    "replies",
    "Whether the account's replies are listed.",
    Kind::OneOf(&["exclude", "include", "only"]),
);
pub const LINKED: Parameter = Parameter::new(
    "linked",
    "Whether the posts of the accounts with an active link to it are listed too.",
    Kind::OneOf(&["false", "true"]),
);
pub const BY: Parameter = Parameter::new("by", "What to rank by.", Kind::OneOf(&["likes", "tips"]));
pub const PERIOD: Parameter = Parameter::new(
    "period",
    "Posts published in the 1, 7 or 30 days up to the newest block's time. With `since` or `until` it has no default.",
    Kind::OneOf(&["day", "week", "month"]),
);

pub fn recent(query: &Query) -> Outcome<Page<Post>> {
    single(query, Feed::Recent)
}

pub fn polls(query: &Query) -> Outcome<Page<Post>> {
    single(query, Feed::Polls)
}

pub fn topic(query: &Query) -> Outcome<Page<Post>> {
    single(query, Feed::Topic(parameters::topic(query)?))
}

pub fn by_account(query: &Query) -> Outcome<Page<Post>> {
    let account = query.account(ADDRESS.name)?;
    let (presenter, replies) = (Presenter::new(query)?, REPLIES.one(query)?);
    let mut authors = match LINKED.one(query)? {
        "true" if !query.state.hides_account(account) => links::active(query.state, account),
        _ => BTreeSet::new(),
    };
    authors.insert(account);
    let feeds = (authors.into_iter().filter(|&it| presenter.shows(it))).flat_map(|author| {
        [
            (replies != "only").then_some(Feed::PostsBy(author)),
            (replies != "exclude").then_some(Feed::RepliesBy(author)),
        ]
    });
    let feeds = Vec::from_iter(feeds.flatten().map(|feed| (feed, Position::END)));
    page(&presenter, |span| merged(query.state, &feeds, span))
}

pub fn following(query: &Query) -> Outcome<Page<Post>> {
    let (state, reader) = (query.state, query.account(ADDRESS.name)?);
    let presenter = &Presenter::for_owner(query, Some(reader))?;
    let is_shown = |author| author != reader && presenter.shows(author);
    let followees = &FOLLOWS.objects(state, reader);
    let feeds = &LazyCell::new(|| {
        let mut shown = match followees {
            Objects::Few(all) => all.clone(),
            Objects::Many(..) => FOLLOWS.objects_of(state, reader),
        };
        shown.retain(|&followee| is_shown(followee));
        (state.accounts(&shown))
            .filter_map(|(id, account)| Some((Feed::PostsBy(id), account.newest_post?)))
            .collect::<Vec<_>>()
    });
    // Merging costs reads for each followee. Whoever follows many finds a page sooner among
    // everyone's posts, so those are sifted first, for as many reads as merging would take.
    let sifted = match followees {
        Objects::Few(_) => 0,
        Objects::Many(..) => state.account(reader).following as usize,
    };
    page(presenter, |span| {
        let everyone = state.list(&FEEDS, Feed::Recent, span.clone());
        let mut everyone = everyone.descending().unscoped();
        let (mut left, mut unsifted, mut rest) = (sifted, span, None);
        iter::from_fn(move || {
            while left > 0 {
                let (position, author) = everyone.next()?;
                (left, unsifted.end) = (left - 1, position);
                if followees.contains(author) && is_shown(author) {
                    return Some(position);
                }
            }
            (rest.get_or_insert_with(|| merged(state, feeds, unsifted.clone()))).next()
        })
    })
}

pub fn top(query: &Query) -> Outcome<Page<Post>> {
    let presenter = Presenter::new(query)?;
    let measure = match BY.one(query)? {
        "likes" => Measure::Likes,
        _ => Measure::Tips,
    };
    let below = paging::read_cursor(query)?.unwrap_or(Standing::TOP);
    let ranked = ranking::within(query.confirmed, measure, period(query)?, below).map(
        |(standing, author)| {
            (
                standing,
                presenter.shows(author).then_some(standing.position),
            )
        },
    );
    let page = paging::fill(query, ranked, |standing, _| standing)?;
    Ok(presenter.posts(presenter.load(page)))
}

/// The block times that a ranking covers, in Unix seconds.
pub fn period(query: &Query) -> Outcome<Range<u32>> {
    let days = match PERIOD.one(query)? {
        "day" => 1,
        "week" => 7,
        _ => 30,
    };
    let recent = ranking::period(query.context.tip.as_ref().map_or(0, |tip| tip.time), days);
    let Some(asked) = times::range(query)?.as_ref().map(times::seconds) else {
        return Ok(recent);
    };
    let bounds = query.get(PERIOD.name).map_or_else(
        || {
            let first = query.confirmed.under(&TIMES, &()).expecting(1).next();
            let current = query.confirmed.get(&CURRENT, &()).unwrap_or_default();
            first
                .map_or(0, |(time, _)| u32::from_be_bytes(time))
                .saturating_sub(current.lag)..current.latest.saturating_add(1)
        },
        |_| recent,
    );
    let clamped = |time: u64| time.clamp(bounds.start.into(), bounds.end.into()) as u32;
    Ok(clamped(asked.start)..clamped(asked.end))
}

fn single(query: &Query, feed: Feed) -> Outcome<Page<Post>> {
    let presenter = Presenter::new(query)?;
    Ok(presenter.posts(presenter.page((&FEEDS, feed))?))
}

fn page<I: Iterator<Item = Position>>(
    presenter: &Presenter,
    source: impl Fn(Span) -> I,
) -> Outcome<Page<Post>> {
    let page = paging::by_position(presenter.query, |span| {
        source(span).map(|position| (position, Some(position)))
    })?;
    Ok(presenter.posts(presenter.load(page)))
}

/// Each feed comes with a position that none of its posts is above.
fn merged<'a>(
    state: Reader<'a>,
    feeds: &[(Feed, Position)],
    span: Span,
) -> impl Iterator<Item = Position> + use<'a> {
    let mut posts = Merge::default();
    let share = (EXPECTED_POSTS / feeds.len().max(1)).max(EXPECTED_OF_EACH);
    for &(feed, newest) in feeds {
        let rows = state.list(&FEEDS, feed, span.clone()).descending();
        posts.add(newest.min(span.end), rows.expecting(share).unscoped());
    }
    posts.map(|(position, _)| position)
}
