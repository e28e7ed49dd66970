//! The table of routes. It both dispatches requests and makes the OpenAPI document.

use alloc::format;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;

use super::filters::ACTION;
use super::parameters::{
    ADDRESS, CURSOR, FORMAT, LIMIT, Parameter, SINCE, TERM, TOPIC, TOPIC_NAME, TXID, UNTIL, VIEWER,
};
use super::{
    accounts, activity, atom, feeds, links, notifications, polls, posts, sales, search, stats,
    tags, thread, tokens, topics, transactions,
};
use crate::http::{Outcome, Query, json};

const LONGEST_SHARED_SECONDS: u32 = 60;

pub type Answer = fn(&Query) -> Outcome;

pub struct Route {
    pub path: &'static str,
    pub name: &'static str,
    pub summary: &'static str,
    pub parameters: &'static [Parameter],
    pub answer: Answer,
    pub schema: fn(&mut SchemaGenerator) -> Schema,
}

fn schema_of<T: JsonSchema>(_: fn(&Query) -> Outcome<T>, schemas: &mut SchemaGenerator) -> Schema {
    schemas.subschema_for::<T>()
}

fn answer<T: Serialize>(
    query: &Query,
    parameters: &[Parameter],
    handler: fn(&Query) -> Outcome<T>,
) -> Outcome {
    let is_atom = is_feed(parameters) && FORMAT.one(query)? == "atom";
    let reply = json(&handler(query)?);
    let mut reply = match is_atom {
        true => atom::feed(
            query,
            &serde_json::from_slice(&reply.body).unwrap_or_default(),
        ),
        false => reply,
    };
    if let Some(seconds) = shared_cache_seconds(query, parameters) {
        let control = format!("public, max-age=0, s-maxage={seconds}");
        reply.headers.push(("cache-control".into(), control));
    }
    Ok(reply)
}

/// Whoever has just posted names a viewer, an account or a txid, and so is never shown an old reply.
fn shared_cache_seconds(query: &Query, parameters: &[Parameter]) -> Option<u32> {
    let takes = |wanted: Parameter| parameters.iter().any(|it| it.name == wanted.name);
    let is_anonymous = takes(VIEWER) && query.get(VIEWER.name).is_none();
    let is_general = ![ADDRESS, TXID, sales::SELLER].into_iter().any(takes);
    let seconds: u32 = query.setting("SHARED_CACHE_SECONDS")?.parse().ok()?;
    (seconds > 0 && is_anonymous && is_general).then_some(seconds.min(LONGEST_SHARED_SECONDS))
}

pub fn is_feed(parameters: &[Parameter]) -> bool {
    parameters.iter().any(|it| it.name == FORMAT.name)
}

macro_rules! routes {
    ($(#[doc = $summary:literal] $name:ident $path:literal [$($parameter:expr),*] $handler:path;)*) => {
        pub const ROUTES: &[Route] = &[$(Route {
            path: $path,
            name: stringify!($name),
            summary: $summary.trim_ascii(),
            parameters: &[$($parameter),*],
            answer: |query| answer(query, &[$($parameter),*], $handler),
            schema: |schemas| schema_of($handler, schemas),
        }),*];
    };
}

routes! {
    /// The newest posts, topic messages, reposts and polls. Replies are left out.
    recentPosts "/v1/posts" [SINCE, UNTIL, VIEWER, LIMIT, CURSOR, FORMAT] feeds::recent;
    /// The posts of a period with the most likes or tips.
    topPosts "/v1/posts/top" [feeds::BY, feeds::PERIOD, SINCE, UNTIL, VIEWER, LIMIT, CURSOR, FORMAT] feeds::top;
    /// A post with its ancestors.
    post "/v1/posts/{txid}" [TXID, VIEWER] posts::post;
    /// All replies under a post, in reading order: each is followed by its own, oldest first.
    thread "/v1/posts/{txid}/thread" [TXID, SINCE, UNTIL, VIEWER, LIMIT, CURSOR, FORMAT] thread::replies;
    /// A post's likes, repeats included.
    likes "/v1/posts/{txid}/likes" [TXID, SINCE, UNTIL, VIEWER, LIMIT, CURSOR] posts::likes;
    /// The mined likes that paid a post's author.
    tips "/v1/posts/{txid}/tips" [TXID, SINCE, UNTIL, VIEWER, LIMIT, CURSOR] posts::tips;
    /// A post's reposts.
    reposts "/v1/posts/{txid}/reposts" [TXID, SINCE, UNTIL, VIEWER, LIMIT, CURSOR, FORMAT] posts::reposts;

    /// The accounts with the most followers, tips or posts.
    topAccounts "/v1/accounts/top" [accounts::BY, VIEWER, LIMIT, CURSOR] accounts::top;
    /// An account with its counts. One that has done nothing is empty, not missing.
    account "/v1/accounts/{address}" [ADDRESS, VIEWER] accounts::account;
    /// An account's posts.
    accountPosts "/v1/accounts/{address}/posts" [ADDRESS, feeds::REPLIES, feeds::LINKED, SINCE, UNTIL, VIEWER, LIMIT, CURSOR, FORMAT] feeds::by_account;
    /// All that an account has done.
    accountActions "/v1/accounts/{address}/actions" [ADDRESS, ACTION, SINCE, UNTIL, VIEWER, LIMIT, CURSOR] activity::list;
    /// The requests to link it as a child or a parent, each with its state.
    links "/v1/accounts/{address}/links" [ADDRESS, SINCE, UNTIL, VIEWER, LIMIT, CURSOR] links::list;
    /// Posts by those whom an account follows and has not muted.
    followingFeed "/v1/accounts/{address}/feed" [ADDRESS, SINCE, UNTIL, VIEWER, LIMIT, CURSOR, FORMAT] feeds::following;
    /// What others did to an account and its posts, but for those whom it has muted.
    notifications "/v1/accounts/{address}/notifications" [ADDRESS, notifications::TYPE, SINCE, UNTIL, VIEWER, LIMIT, CURSOR] notifications::list;
    /// Who follows an account.
    followers "/v1/accounts/{address}/followers" [ADDRESS, SINCE, UNTIL, VIEWER, LIMIT, CURSOR] accounts::followers;
    /// Whom an account follows.
    following "/v1/accounts/{address}/following" [ADDRESS, SINCE, UNTIL, VIEWER, LIMIT, CURSOR] accounts::following;
    /// Whom an account mutes.
    mutes "/v1/accounts/{address}/mutes" [ADDRESS, SINCE, UNTIL, LIMIT, CURSOR] accounts::mutes;
    /// The labels that an account has given to others.
    aliases "/v1/accounts/{address}/aliases" [ADDRESS, SINCE, UNTIL, VIEWER, LIMIT, CURSOR] accounts::aliases;
    /// The topics that an account follows.
    followedTopics "/v1/accounts/{address}/topics" [ADDRESS, VIEWER, LIMIT, CURSOR] topics::followed;
    /// Payments with a note, from or to an account.
    sends "/v1/accounts/{address}/sends" [ADDRESS, accounts::DIRECTION, SINCE, UNTIL, VIEWER, LIMIT, CURSOR] accounts::sends;

    /// Topics, the most recently active first.
    topics "/v1/topics" [VIEWER, LIMIT, CURSOR] topics::list;
    /// A topic with its counts.
    topic "/v1/topics/{topic}" [TOPIC, TOPIC_NAME, VIEWER] topics::topic;
    /// A topic's posts.
    topicPosts "/v1/topics/{topic}/posts" [TOPIC, TOPIC_NAME, SINCE, UNTIL, VIEWER, LIMIT, CURSOR, FORMAT] feeds::topic;
    /// Who follows a topic.
    topicFollowers "/v1/topics/{topic}/followers" [TOPIC, TOPIC_NAME, SINCE, UNTIL, VIEWER, LIMIT, CURSOR] topics::followers;

    /// The tags of a period with the most posts.
    topTags "/v1/tags/top" [feeds::PERIOD, SINCE, UNTIL, VIEWER, LIMIT, CURSOR] tags::top;
    /// The posts and replies that have a tag.
    tagPosts "/v1/tags/{tag}/posts" [tags::TAG, SINCE, UNTIL, VIEWER, LIMIT, CURSOR, FORMAT] tags::posts;

    /// The newest polls, with their tallies.
    polls "/v1/polls" [SINCE, UNTIL, VIEWER, LIMIT, CURSOR, FORMAT] feeds::polls;
    /// A poll with its tally.
    poll "/v1/polls/{txid}" [TXID, VIEWER] polls::poll;
    /// A poll's votes, those that the tally leaves out included.
    votes "/v1/polls/{txid}/votes" [TXID, SINCE, UNTIL, VIEWER, LIMIT, CURSOR] polls::votes;

    /// Posts, people and topics at once.
    search "/v1/search" [TERM, VIEWER, LIMIT] search::everything;
    /// Posts, replies and polls by their text.
    searchPosts "/v1/search/posts" [TERM, SINCE, UNTIL, VIEWER, LIMIT, CURSOR, FORMAT] search::posts;
    /// Accounts by their name or profile text.
    searchPeople "/v1/search/people" [TERM, VIEWER, LIMIT, CURSOR] search::people;
    /// Topics by their name.
    searchTopics "/v1/search/topics" [TERM, VIEWER, LIMIT, CURSOR] search::topics;

    /// SLP tokens, the newest first. These routes need `tokens` among the host's `capabilities`.
    tokens "/v1/tokens" [tokens::TICKER, tokens::GROUP, LIMIT, CURSOR] tokens::list;
    /// A token with its supply.
    token "/v1/tokens/{id}" [tokens::ID] tokens::token;
    /// Who holds a token, the largest mined balance first.
    holders "/v1/tokens/{id}/holders" [tokens::ID, LIMIT, CURSOR] tokens::balances::holders;
    /// The transactions that made, moved or burned a token.
    tokenTransactions "/v1/tokens/{id}/transactions" [tokens::ID, LIMIT, CURSOR] tokens::history::list;
    /// What an address holds of each token, in order of their ids. It may be a script's address.
    accountTokens "/v1/accounts/{address}/tokens" [ADDRESS, LIMIT, CURSOR] tokens::balances::of_account;
    /// Listings of tokens for sale, each with its state.
    sales "/v1/sales" [sales::STATE, sales::TOKEN, sales::SELLER, SINCE, UNTIL, VIEWER, LIMIT, CURSOR] sales::list;
    /// A sale with its signatures and pins, and a page of its offers.
    sale "/v1/sales/{txid}" [TXID, VIEWER, LIMIT, CURSOR] sales::sale;
    /// The tokens that are pinned to a post.
    pins "/v1/posts/{txid}/pins" [TXID, SINCE, UNTIL, VIEWER, LIMIT, CURSOR] sales::pins::of_post;

    /// A transaction that has a Memo output, or with tokens on an SLP output or a spend of one: decoded, with its bytes and any rejections.
    transaction "/v1/transactions/{txid}" [TXID, transactions::WAIT, transactions::STATUS] transactions::transaction;
    /// Totals, and counts for each day.
    stats "/v1/stats" [SINCE, UNTIL] stats::stats;
}
