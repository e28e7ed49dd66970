//! Pages of posts.

use alloc::vec::Vec;

use super::paging::{self, Page};
use super::parameters::{ADDRESS, Kind, Parameter, TOPIC};
use super::present::{Post, Presenter};
use crate::http::{Outcome, Query};
use crate::index::posts::{FEEDS, Feed};
use crate::index::ranking::{self, Measure, Standing};
use crate::index::relations::FOLLOWS;
use crate::index::topics::TopicId;
use crate::store::{Merge, Position};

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
    single(
        query,
        Feed::Topic(TopicId::of(query.required(TOPIC.name)?.into())),
    )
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
    merged(&presenter, chosen)
}

pub fn following(query: &Query) -> Outcome<Page<Post>> {
    let reader = query.account(ADDRESS.name)?;
    let presenter = Presenter::for_owner(query, Some(reader))?;
    let mut followees = FOLLOWS.objects_of(query.state, reader);
    followees.retain(|&followee| followee != reader && presenter.shows(followee));
    let feeds: Vec<_> = (query.state.accounts(&followees))
        .filter_map(|(id, account)| Some((Feed::PostsBy(id), account.newest_post?)))
        .collect();
    merged(&presenter, &feeds)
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
    Ok(page.map(|position| presenter.post_at(position)))
}

fn single(query: &Query, feed: Feed) -> Outcome<Page<Post>> {
    let presenter = Presenter::new(query)?;
    Ok(presenter
        .page((&FEEDS, feed))?
        .map(|entry| presenter.post(&entry)))
}

/// Each feed comes with a position that none of its posts is above.
fn merged(presenter: &Presenter, feeds: &[(Feed, Position)]) -> Outcome<Page<Post>> {
    let state = presenter.query.state;
    let page = paging::by_position(presenter.query, |span| {
        let mut posts = Merge::default();
        for &(feed, newest) in feeds {
            let rows = state
                .list(&FEEDS, feed, span.clone())
                .descending()
                .expecting(4);
            posts.add(newest.min(span.end), rows.unscoped());
        }
        posts.map(|(position, _)| (position, Some(position)))
    })?;
    Ok(page.map(|position| presenter.post_at(position)))
}
