//! What a viewer has muted is left out everywhere.

use memo_testkit::script::wire;

use crate::crowd::{self, Crowd, STAR, WRITER, visitor};
use crate::harness::*;

const VIEWER: User = 9;

#[test]
fn no_v1_list_shows_a_muted_account() {
    for pending in [false, true] {
        let mut crowd = Crowd::of(4);
        if pending {
            crowd.index.open_mempool();
        }
        let (muted, mut lists) = (address(visitor(2)), 0);
        crowd.index.act(VIEWER, MUTE, &[&hash(visitor(2))]);
        for url in [
            crowd.v1_lists(),
            crowd.v1_rankings_and_thread(),
            crowd::v1_searches(),
        ]
        .concat()
        {
            if url.ends_with("/mutes") {
                continue;
            }
            let all = crowd.index.all(&url, 3);
            let seen = crowd
                .index
                .all(with_query(&url, format!("viewer={}", address(VIEWER))), 3);
            let by_muted = all.iter().filter(|item| {
                let owners = [&item["author"], &item["account"], item];
                owners.iter().any(|owner| owner["address"] == muted)
            });
            let hidden = by_muted.count();
            assert_eq!(seen.len(), all.len() - hidden, "{url}");
            assert!(
                seen.iter().all(|item| !item.to_string().contains(&muted)),
                "{url}"
            );
            lists += usize::from(hidden > 0);
        }
        assert_eq!(lists, 18);
    }
}

#[test]
fn psf_lists_apply_mutes_before_paging_and_counting() {
    let mut index = Crowd::of(5).index;
    let muted = address(visitor(2));
    index.act(STAR, FOLLOW, &[&hash(visitor(2))]);
    let star = address(STAR);
    let lists = [
        (format!("/posts/recent?viewer={star}"), "posts"),
        (format!("/topics/main/posts?viewer={star}"), "posts"),
        (format!("/posts/following/{star}"), "posts"),
        (format!("/posts/notifications/{star}"), "notifications"),
    ];
    let read = |index: &Index| {
        lists
            .clone()
            .map(|(url, field)| index.all_psf(url, field, 2))
    };
    let before = read(&index);

    index.act(STAR, MUTE, &[&hash(visitor(2))]);
    for (mut expected, found) in before.clone().into_iter().zip(read(&index)) {
        assert!(found.len() < expected.len());
        expected.retain(|item| item["addr"] != muted);
        assert_eq!(found, expected);
    }
    let search = index.json(format!("/search?q=word&viewer={star}"));
    assert_eq!(
        (
            list(&search["posts"]).len(),
            list(&search["profiles"]).len()
        ),
        (4, 5)
    );

    index.act(STAR, UNMUTE, &[&hash(visitor(2))]);
    assert_eq!(read(&index), before);
}

#[test]
fn an_accounts_own_feed_and_notifications_need_no_viewer() {
    let mut index = Crowd::of(1).index;
    let read = |index: &Index| {
        ["feed", "notifications"].map(|it| {
            index
                .all(format!("/v1/accounts/{}/{it}", address(STAR)), 9)
                .len()
        })
    };
    assert_eq!(read(&index), [1, 6]);
    index.act(STAR, MUTE, &[&hash(WRITER)]);
    index.act(STAR, MUTE, &[&hash(visitor(0))]);
    assert_eq!(read(&index), [0, 0]);
}

#[test]
fn a_muted_post_is_neither_quoted_nor_walked_through() {
    let mut index = Index::default();
    index.act(VIEWER, MUTE, &[&hash(2)]);
    let root = index.post(1, "root");
    let rude = index.act(2, REPLY, &[&wire(root), b"rude"]);
    let answer = index.reply(1, rude);
    let repost = index.act(1, REPOST, &[&wire(rude)]);
    let get = |path: String| index.get(format!("{path}?viewer={}", address(VIEWER)));

    for quoting in [answer, repost] {
        assert!(index.get(format!("/v1/posts/{quoting}")).1.contains("rude"));
        let (_, body) = get(format!("/v1/posts/{quoting}"));
        assert!(
            body.contains(r#""muted":true"#) && !body.contains("rude"),
            "{body}"
        );
    }
    assert_eq!(get(format!("/v1/posts/{rude}")).0, 404);
    for empty in [
        format!("/v1/posts/{root}/thread"),
        format!("/v1/accounts/{}/posts", address(2)),
    ] {
        assert_eq!(get(empty).1, r#"{"items":[],"next":null}"#);
    }
    assert!(
        get(format!("/posts/{root}/thread"))
            .1
            .ends_with(r#""replies":[]}}"#)
    );
}

#[test]
fn a_topic_that_only_muted_accounts_use_is_hidden() {
    let mut index = Index::default();
    index.act(0, MUTE, &[&hash(2)]);
    index.act(2, 0x0c, &[b"noise", b"text"]);
    let urls = ["/v1/topics?", "/v1/search/topics?q=noise&"]
        .map(|url| format!("{url}viewer={}", address(0)));
    assert_eq!(urls.each_ref().map(|url| index.all(url, 10).len()), [0, 0]);

    index.act(1, 0x0c, &[b"noise", b"text"]);
    assert_eq!(urls.each_ref().map(|url| index.all(url, 10).len()), [1, 1]);
}
