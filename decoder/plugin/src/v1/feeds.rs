//! Pages of posts.

use alloc::vec::Vec;
use core::cell::LazyCell;
use core::iter;

use super::paging::{self, Page};
use super::parameters::{self, ADDRESS, Kind, Parameter};
use super::present::{Post, Presenter};
use crate::http::{Outcome, Query};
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
pub const BY: Parameter = Parameter::new("by", "What to rank by.", Kind::OneOf(&["likes", "tips"]));
pub const PERIOD: Parameter = Parameter::new(
    "period",
    "Posts published in the 1, 7 or 30 days up to the newest block's time.",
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
    let feeds =
        [Feed::PostsBy(account), Feed::RepliesBy(account)].map(|feed| (feed, Position::END));
    let presenter = Presenter::new(query)?;
    let chosen = match REPLIES.one(query)? {
        _ if !presenter.shows(account) => &[],
        "exclude" => &feeds[..1],
        "only" => &feeds[1..],
        _ => &feeds[..],
    };
    page(&presenter, |span| merged(query.state, chosen, span))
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
    let days = match PERIOD.one(query)? {
        "day" => 1,
        "week" => 7,
        _ => 30,
    };
    let now = query.context.tip.as_ref().map_or(0, |tip| tip.time);
    let below = paging::read_cursor(query)?.unwrap_or(Standing::TOP);
    let ranked =
        ranking::top(query.confirmed, measure, (now, days), below).map(|(standing, author)| {
            (
                standing,
                presenter.shows(author).then_some(standing.position),
            )
        });
    let page = paging::fill(query, ranked, |standing, _| standing)?;
    Ok(presenter.load(page).map(|entry| presenter.post(&entry)))
}

fn single(query: &Query, feed: Feed) -> Outcome<Page<Post>> {
    let presenter = Presenter::new(query)?;
    Ok(presenter
        .page((&FEEDS, feed))?
        .map(|entry| presenter.post(&entry)))
}

fn page<I: Iterator<Item = Position>>(
    presenter: &Presenter,
    source: impl Fn(Span) -> I,
) -> Outcome<Page<Post>> {
    let page = paging::by_position(presenter.query, |span| {
        source(span).map(|position| (position, Some(position)))
    })?;
    Ok(presenter.load(page).map(|entry| presenter.post(&entry)))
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
