//! PSF's lists, field for field and in PSF's order. `state.rs` has its follows, mutes and polls.

use std::cmp::Reverse;

use memo_testkit::Txid;
use memo_testkit::story::Post;
use serde_json::{Value, json};

use super::told::{Told, each, escaped, shown_text};
use crate::support::{record, txids};

fn post(told: &Told, txid: Txid) -> Value {
    let post = &told.state.posts[&txid];
    let record = json!({ "text": shown_text(post), "replyCount": post.replies.len(), "likeCount": post.like_txs });
    told.signed(txid, record)
}

fn tree(told: &Told, txid: Txid) -> Value {
    let (mut node, mut replies) = (post(told, txid), told.state.posts[&txid].replies.clone());
    replies.sort_by_key(|&reply| (told.height(reply), reply.to_string()));
    node["replies"] = replies.into_iter().map(|reply| tree(told, reply)).collect();
    node
}

/// Top-level posts, by height and then txid, descending.
fn top_level(told: &Told, keep: impl Fn(&Post) -> bool) -> Vec<Txid> {
    let mut posts = told.posts(|post| post.parent.is_none() && keep(post));
    posts.sort_by_key(|&txid| Reverse((told.height(txid), txid.to_string())));
    posts
}

fn feed(told: &Told, keep: impl Fn(&Post) -> bool) -> Vec<Value> {
    top_level(told, keep)
        .into_iter()
        .map(|txid| post(told, txid))
        .collect()
}

/// A list's settled items, once its small pages are seen to make up the default one.
#[track_caller]
fn paged(told: &Told, url: &str, field: &str) -> Vec<Value> {
    let whole = told.host.json(url);
    let items = whole[field].as_array().unwrap();
    let pagination = |limit: usize, offset: usize| json!({ "limit": limit, "offset": offset, "total": items.len(), "hasMore": offset + limit < items.len() });
    assert_eq!(whole["pagination"], pagination(100, 0), "{url}");
    let separator = if url.contains('?') { '&' } else { '?' };
    for (offset, items) in (0..).step_by(2).zip(items.chunks(2)) {
        let page = told
            .host
            .json(&format!("{url}{separator}limit=2&offset={offset}"));
        assert_eq!(
            page,
            json!({ field: items, "pagination": pagination(2, offset) }),
            "{url}"
        );
    }
    told.settled(&whole[field])
}

#[test]
fn feeds_and_threads() {
    let told = &Told::confirmed();
    assert_eq!(paged(told, "/posts/recent", "posts"), feed(told, |_| true));
    for user in told.story.users.keys() {
        // As PSF's client writes it.
        let address = told.address(user).replace(':', "%3A");
        let links = |links: &std::collections::BTreeMap<String, Vec<_>>| {
            links.get(user).cloned().unwrap_or_default()
        };
        let (follows, mutes) = (links(&told.state.follows), links(&told.state.mutes));
        for (url, expected) in [
            (
                format!("/posts/recent?viewer={address}"),
                feed(told, |it| !mutes.contains(&it.author)),
            ),
            (
                format!("/posts/by/{address}"),
                feed(told, |it| it.author == *user),
            ),
            (
                format!("/posts/following/{address}"),
                feed(told, |it| follows.contains(&it.author)),
            ),
        ] {
            assert_eq!(paged(told, &url, "posts"), expected, "{url}");
        }
    }
    for &txid in told.state.posts.keys() {
        assert_eq!(
            told.host.json(&format!("/posts/{txid}/thread")),
            json!({ "post": tree(told, txid) })
        );
    }
}

#[test]
fn topics_profiles_and_search() {
    let told = &Told::confirmed();
    let topics = [("música", 0), ("gardening", 1)].map(|(room, followers)| {
        let in_room = |post: &Post| post.topic.as_deref() == Some(room);
        assert_eq!(
            paged(told, &format!("/topics/{}/posts", escaped(room)), "posts"),
            feed(told, in_room)
        );
        let seen = told.seen(top_level(told, in_room)[0]);
        json!({ "room": room, "postCount": 1, "lastSeen": seen, "followerCount": followers })
    });
    assert_eq!(paged(told, "/topics", "topics"), topics);
    assert!(paged(told, "/topics/unknown/posts", "posts").is_empty());

    let newest = |user: &str| top_level(told, |post| post.author == user).first().copied();
    let bios = [
        ("alice", told.tx_by("alice", "set profile")),
        ("carol", told.tx("set profile, mined again")),
    ];
    let profiles = bios.map(|(user, txid)| {
        let state = &told.state;
        let record = json!({
            "addr": told.address(user), "text": state.profiles[user], "txid": txid,
            "name": state.names[user], "profilePicUrl": state.pics.get(user),
        });
        told.stamped(newest(user).unwrap(), record)
    });
    assert_eq!(paged(told, "/profile/recent", "profiles"), profiles);
    for user in ["alice", "bob", "grace"] {
        let address = told.address(user);
        let expected = newest(user).map_or(json!({}), |post| {
            told.stamped(post, json!({ "addr": address }))
        });
        assert_eq!(
            told.host.json(&format!("/profile/newest-post/{address}")),
            expected
        );
    }

    for term in ["TOMATO", " the ", "qué", "hello", "o"] {
        let mut posts = top_level(told, |post| {
            shown_text(post)
                .to_lowercase()
                .contains(term.to_lowercase().trim())
        });
        posts.sort_by_key(|&txid| (Reverse(told.height(txid)), txid.to_string()));
        let hit = |&txid| {
            told.signed(
                txid,
                json!({ "text": shown_text(&told.state.posts[&txid]) }),
            )
        };
        let found = told.host.json(&format!("/search?q={}", escaped(term)));
        assert!(!posts.is_empty());
        assert_eq!(
            told.settled(&found["posts"]),
            posts.iter().map(hit).collect::<Vec<_>>(),
            "{term}"
        );
    }
    let carol = json!({
        "addr": told.address("carol"), "name": told.state.names["carol"],
        "text": told.state.profiles["carol"], "txid": told.tx("set name with non-ASCII"),
    });
    let pagination = |total| json!({ "limit": 100, "offset": 0, "total": total, "hasMore": false });
    assert_eq!(
        told.host.json(&format!("/search?q={}", escaped("🌿 キャ"))),
        json!({ "posts": [], "profiles": [told.stamped(bios[1].1, carol)], "pagination": pagination(1) })
    );
    assert_eq!(
        told.host.json("/search?q=+"),
        json!({ "posts": [], "profiles": [], "pagination": pagination(0) })
    );
}

#[test]
fn notifications() {
    let told = &Told::confirmed();
    let state = &told.state;
    for user in told.story.users.keys() {
        let mut expected = Vec::new();
        let mut add = |precedence: u8, txid: Txid, target: Option<Txid>, notice| {
            let notice = told.signed(txid, notice);
            let owner = target.map_or(Some(user), |it| {
                state.posts.get(&it).map(|post| &post.author)
            });
            if owner == Some(user) && notice["addr"] != told.address(user) {
                let tie = match target {
                    Some(post) => (told.height(post), post.to_string()),
                    None => (0, notice["addr"].to_string()),
                };
                expected.push((
                    (
                        Reverse(told.height(txid)),
                        precedence,
                        tie,
                        txid.to_string(),
                    ),
                    notice,
                ));
            }
        };
        for (follower, _) in state
            .follows
            .iter()
            .filter(|(_, followees)| followees.contains(user))
        {
            let follows = told.story.txs.iter().filter(|(_, tx)| {
                let mut actions = tx.actions.iter();
                tx.signer.as_ref() == Some(follower)
                    && actions.any(|it| it.kind == "follow" && it.user.as_ref() == Some(user))
            });
            follows.for_each(|(&txid, _)| add(0, txid, None, json!({ "type": "follow" })));
        }
        for (&txid, like) in &state.likes {
            add(
                1,
                txid,
                Some(like.target),
                json!({ "type": "like", "postTxid": like.target }),
            );
        }
        for (&txid, reply) in state.posts.iter().filter(|(_, post)| post.parent.is_some()) {
            add(
                2,
                txid,
                reply.parent,
                json!({ "type": "reply", "postTxid": reply.parent, "text": reply.text }),
            );
        }
        expected.sort_by(|(a, _), (b, _)| a.cmp(b));
        let expected: Vec<_> = expected.into_iter().map(|(_, notice)| notice).collect();
        let url = format!("/posts/notifications/{}", told.address(user));
        assert_eq!(paged(told, &url, "notifications"), expected, "{user}");
    }
}

/// The web client's calls for each screen, and the fields that it reads from them.
#[test]
fn each_screen_of_psfs_client_gets_its_fields() {
    let told = &Told::confirmed();
    let [me, other] = ["bob", "alice"].map(|user| told.address(user).replace(':', "%3A"));
    let post = "txid addr text seen blockHeight replyCount likeCount";
    let root = told.tx_by("alice", "post");
    let calls = [
        (format!("/follow/following/{me}"), "", "following"),
        (
            format!("/posts/following/{me}?limit=50&offset=0"),
            "/posts/0",
            post,
        ),
        (
            format!("/posts/recent?limit=50&offset=0&viewer={me}"),
            "/posts/0",
            post,
        ),
        (format!("/level/name/{other}"), "", "name"),
        (format!("/level/profilepic/{other}"), "", "url"),
        (format!("/level/profile/{other}"), "", "text"),
        (
            format!("/posts/{root}/thread"),
            "/post/replies/0/replies/0",
            post,
        ),
        (
            format!("/posts/by/{other}?limit=50&offset=0"),
            "/posts/0",
            post,
        ),
        (
            format!("/follow/state?follower={me}&followee={other}"),
            "",
            "following",
        ),
        (format!("/mute/state?muter={me}&mutee={other}"), "", "muted"),
        (
            "/profile/recent?limit=50".into(),
            "/profiles/0",
            "addr name profilePicUrl text blockHeight seen",
        ),
        (
            "/topics?limit=50".into(),
            "/topics/0",
            "room postCount lastSeen followerCount",
        ),
        ("/topics/gardening/posts?limit=50".into(), "/posts/0", post),
        (
            format!("/topics/gardening/follow/state?addr={me}"),
            "",
            "following",
        ),
        ("/topics/gardening/followers".into(), "", "followers"),
        (
            format!("/posts/notifications/{other}?limit=50"),
            "/notifications/0",
            "type txid addr postTxid",
        ),
        ("/search?q=tomato".into(), "/posts/0", "txid text addr"),
        ("/search?q=tomato".into(), "/profiles/0", "addr name text"),
    ];
    for (url, pointer, fields) in calls {
        let reply = told
            .host
            .request("GET", &url, &[("origin", "http://localhost:3000")]);
        assert_eq!(
            reply.header("access-control-allow-origin"),
            Some("*"),
            "{url}"
        );
        assert_eq!(
            reply.header("content-type"),
            Some("application/json; charset=utf-8"),
            "{url}"
        );
        for field in fields.split(' ') {
            let value = reply.json().pointer(&format!("{pointer}/{field}")).cloned();
            assert!(
                value.is_some_and(|value| !value.is_null()),
                "{field} of {url}"
            );
        }
    }

    // A feed's author labels are all asked for at once.
    let page = &told.host.json("/posts/recent")["posts"];
    assert!(txids(page).len() > 20);
    let labelled = std::thread::scope(|scope| {
        let host = &told.host;
        let authors = each(page, "/addr").into_iter().cycle().take(100);
        let asked: Vec<_> = authors
            .map(|author| scope.spawn(move || record(host, "name", author)))
            .collect();
        asked
            .into_iter()
            .filter_map(|thread| thread.join().unwrap())
            .count()
    });
    assert!(labelled > 50);
}
