//! A chain in which every list grows by the same steps, and the routes that page through them.

use memo_testkit::Txid;
use memo_testkit::script::wire;

use crate::harness::*;

/// The account that every visitor deals with.
pub const STAR: User = 0;
/// An account that the star follows.
pub const WRITER: User = 1;
const FIRST_VISITOR: User = 100;

#[derive(Clone)]
pub struct Crowd {
    pub index: Index,
    pub post: Txid,
    pub poll: Txid,
    option: Txid,
    visitors: u32,
}

pub fn visitor(number: u32) -> User {
    FIRST_VISITOR + number
}

impl Crowd {
    /// With a block for each visitor.
    pub fn of(visitors: u32) -> Self {
        let mut index = Index::default();
        index.act(STAR, FOLLOW, &[&hash(WRITER)]);
        let post = index.act(STAR, TOPIC_MESSAGE, &[b"main", b"the original"]);
        let poll = index.act(STAR, POLL, &[&[1], &[1], b"the question"]);
        let option = index.act(STAR, OPTION, &[&wire(poll), b"the answer"]);
        let mut crowd = Self {
            index,
            post,
            poll,
            option,
            visitors: 0,
        };
        for _ in 0..visitors {
            crowd.index.next_block();
            crowd.visit();
        }
        crowd
    }

    /// A new account adds to every list.
    pub fn visit(&mut self) {
        let (index, user) = (&mut self.index, visitor(self.visitors));
        self.visitors += 1;
        let topic = format!("word {user}");
        index.act(user, NAME, &[b"word"]);
        index.act(user, PROFILE, &[b"a profile"]);
        index.act(user, FOLLOW, &[&hash(STAR)]);
        index.act(user, TOPIC_FOLLOW, &[b"main"]);
        let own = index.act(user, TOPIC_MESSAGE, &[b"main", b"word"]);
        index.act(user, POLL, &[&[1], &[0], b"why?"]);
        index.reply(user, self.post);
        index.tip(user, self.post, STAR, 1000);
        index.act(user, REPOST, &[&wire(self.post)]);
        index.act(user, VOTE, &[&wire(self.option)]);
        index.send(
            user,
            &[memo(SEND, &[&hash(STAR), b"thanks"]), pay(STAR, 700)],
        );

        index.tip(STAR, own, user, 600);
        index.act(STAR, TOPIC_FOLLOW, &[topic.as_bytes()]);
        index.act(STAR, ALIAS, &[&hash(user), b"an alias"]);
        index.post(WRITER, "news");
        index.reply(WRITER, own);
        index.act(WRITER, FOLLOW, &[&hash(user)]);
        index.act(WRITER, MUTE, &[&hash(user)]);
    }

    /// Every `/v1` list that runs newest first, but for search.
    pub fn v1_lists(&self) -> Vec<String> {
        let (post, poll) = (self.post, self.poll);
        let [star, writer] = [STAR, WRITER].map(|it| format!("/v1/accounts/{}", address(it)));
        vec![
            "/v1/posts".into(),
            format!("/v1/posts/{post}/likes"),
            format!("/v1/posts/{post}/tips"),
            format!("/v1/posts/{post}/reposts"),
            format!("{writer}/posts"),
            format!("{writer}/posts?replies=include"),
            format!("{writer}/posts?replies=only"),
            format!("{writer}/following"),
            format!("{writer}/mutes"),
            format!("{star}/feed"),
            format!("{star}/notifications"),
            format!("{star}/followers"),
            format!("{star}/aliases"),
            format!("{star}/topics"),
            format!("{star}/sends"),
            "/v1/topics".into(),
            "/v1/topics/main/posts".into(),
            "/v1/topics/main/followers".into(),
            "/v1/polls".into(),
            format!("/v1/polls/{poll}/votes"),
        ]
    }

    /// The `/v1` lists that have an order of their own.
    pub fn v1_rankings_and_thread(&self) -> Vec<String> {
        vec![
            "/v1/posts/top?by=likes&period=month".into(),
            "/v1/posts/top?by=tips&period=month".into(),
            format!("/v1/posts/{}/thread", self.post),
        ]
    }
}

pub fn v1_searches() -> Vec<String> {
    ["posts", "people", "topics"]
        .map(|what| format!("/v1/search/{what}?q=word"))
        .into()
}

/// Every paged PSF route but search, and the field that holds its items.
pub fn psf_lists() -> Vec<(String, &'static str)> {
    let (star, writer) = (address(STAR), address(WRITER));
    vec![
        ("/posts/recent".into(), "posts"),
        (format!("/posts/by/{writer}"), "posts"),
        (format!("/posts/following/{star}"), "posts"),
        (format!("/posts/notifications/{star}"), "notifications"),
        ("/profile/recent".into(), "profiles"),
        ("/topics".into(), "topics"),
        ("/topics/main/posts".into(), "posts"),
    ]
}
