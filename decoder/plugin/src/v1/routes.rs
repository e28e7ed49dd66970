//! The table of routes. It both dispatches requests and makes the OpenAPI document.

use schemars::{JsonSchema, Schema, SchemaGenerator};

use super::parameters::{ADDRESS, CURSOR, LIMIT, Parameter, TERM, TOPIC, TOPIC_NAME, TXID, VIEWER};
use super::{accounts, feeds, notifications, polls, posts, search, thread, topics, transactions};
use crate::http::{Outcome, Query, json};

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

macro_rules! routes {
    ($(#[doc = $summary:literal] $name:ident $path:literal [$($parameter:expr),*] $handler:path;)*) => {
        pub const ROUTES: &[Route] = &[$(Route {
            path: $path,
            name: stringify!($name),
            summary: $summary.trim_ascii(),
            parameters: &[$($parameter),*],
            answer: |query| $handler(query).map(|body| json(&body)),
            schema: |schemas| schema_of($handler, schemas),
        }),*];
    };
}

routes! {
    /// The newest posts, topic messages, reposts and polls. Replies are left out.
    recentPosts "/v1/posts" [VIEWER, LIMIT, CURSOR] feeds::recent;
    /// The posts of a period with the most likes or tips.
    topPosts "/v1/posts/top" [feeds::BY, feeds::PERIOD, VIEWER, LIMIT, CURSOR] feeds::top;
    /// A post with its ancestors.
    post "/v1/posts/{txid}" [TXID, VIEWER] posts::post;
    /// All replies under a post, in reading order: each is followed by its own, oldest first.
    thread "/v1/posts/{txid}/thread" [TXID, VIEWER, LIMIT, CURSOR] thread::replies;
    /// A post's likes, repeats included.
    likes "/v1/posts/{txid}/likes" [TXID, VIEWER, LIMIT, CURSOR] posts::likes;
    /// The mined likes that paid a post's author.
    tips "/v1/posts/{txid}/tips" [TXID, VIEWER, LIMIT, CURSOR] posts::tips;
    /// A post's reposts.
    reposts "/v1/posts/{txid}/reposts" [TXID, VIEWER, LIMIT, CURSOR] posts::reposts;

    /// An account with its counts. One that has done nothing is empty, not missing.
    account "/v1/accounts/{address}" [ADDRESS, VIEWER] accounts::account;
    /// An account's posts.
    accountPosts "/v1/accounts/{address}/posts" [ADDRESS, feeds::REPLIES, VIEWER, LIMIT, CURSOR] feeds::by_account;
    /// Posts by those whom an account follows and has not muted.
    followingFeed "/v1/accounts/{address}/feed" [ADDRESS, VIEWER, LIMIT, CURSOR] feeds::following;
    /// What others did to an account and its posts, but for those whom it has muted.
    notifications "/v1/accounts/{address}/notifications" [ADDRESS, notifications::TYPE, VIEWER, LIMIT, CURSOR] notifications::list;
    /// Who follows an account.
    followers "/v1/accounts/{address}/followers" [ADDRESS, VIEWER, LIMIT, CURSOR] accounts::followers;
    /// Whom an account follows.
    following "/v1/accounts/{address}/following" [ADDRESS, VIEWER, LIMIT, CURSOR] accounts::following;
    /// Whom an account mutes.
    mutes "/v1/accounts/{address}/mutes" [ADDRESS, LIMIT, CURSOR] accounts::mutes;
    /// The labels that an account has given to others.
    aliases "/v1/accounts/{address}/aliases" [ADDRESS, VIEWER, LIMIT, CURSOR] accounts::aliases;
    /// The topics that an account follows.
    followedTopics "/v1/accounts/{address}/topics" [ADDRESS, VIEWER, LIMIT, CURSOR] topics::followed;
    /// Payments with a note, from or to an account.
    sends "/v1/accounts/{address}/sends" [ADDRESS, accounts::DIRECTION, VIEWER, LIMIT, CURSOR] accounts::sends;

    /// Topics, the most recently active first.
    topics "/v1/topics" [VIEWER, LIMIT, CURSOR] topics::list;
    /// A topic with its counts.
    topic "/v1/topics/{topic}" [TOPIC, TOPIC_NAME, VIEWER] topics::topic;
    /// A topic's posts.
    topicPosts "/v1/topics/{topic}/posts" [TOPIC, TOPIC_NAME, VIEWER, LIMIT, CURSOR] feeds::topic;
    /// Who follows a topic.
    topicFollowers "/v1/topics/{topic}/followers" [TOPIC, TOPIC_NAME, VIEWER, LIMIT, CURSOR] topics::followers;

    /// The newest polls, with their tallies.
    polls "/v1/polls" [VIEWER, LIMIT, CURSOR] feeds::polls;
    /// A poll with its tally.
    poll "/v1/polls/{txid}" [TXID, VIEWER] polls::poll;
    /// A poll's votes, those that the tally leaves out included.
    votes "/v1/polls/{txid}/votes" [TXID, VIEWER, LIMIT, CURSOR] polls::votes;

    /// Posts, people and topics at once.
    search "/v1/search" [TERM, VIEWER, LIMIT] search::everything;
    /// Posts, replies and polls by their text.
    searchPosts "/v1/search/posts" [TERM, VIEWER, LIMIT, CURSOR] search::posts;
    /// Accounts by their name or profile text.
    searchPeople "/v1/search/people" [TERM, VIEWER, LIMIT, CURSOR] search::people;
    /// Topics by their name.
    searchTopics "/v1/search/topics" [TERM, VIEWER, LIMIT, CURSOR] search::topics;

    /// A transaction that has a Memo output: decoded, with its bytes and any rejections.
    transaction "/v1/transactions/{txid}" [TXID] transactions::transaction;
}
