//! The `/v1` routes that `state.rs` does not reach.

use memo_testkit::Txid;
use memo_testkit::story::Post;
use serde_json::{Value, json};

use super::told::{Told, each, escaped, shown_text, sorted};
use crate::support::txids;

#[track_caller]
fn assert_newest_first(told: &Told, url: &str, expected: Vec<Txid>) {
    let found = txids(&told.all(url));
    assert!(
        found
            .iter()
            .rev()
            .is_sorted_by_key(|&txid| told.height(txid)),
        "{url}"
    );
    assert_eq!(sorted(found), sorted(expected), "{url}");
}

#[test]
fn feeds_rankings_topics_and_search() {
    let told = &Told::confirmed();
    let feed = |by: &dyn Fn(&String) -> bool| {
        let polls = told.state.polls.iter().filter(|(_, poll)| by(&poll.author));
        [
            told.posts(|post| post.parent.is_none() && by(&post.author)),
            polls.map(|it| *it.0).collect(),
        ]
        .concat()
    };
    assert_newest_first(told, "/v1/posts", feed(&|_| true));
    let unmuted = format!("/v1/posts?viewer={}", told.address("alice"));
    assert_newest_first(told, &unmuted, feed(&|author| author != "mallory"));
    for user in told.story.users.keys() {
        let url = format!("/v1/accounts/{}", told.address(user));
        let (posts, replies) = (
            feed(&|author| author == user),
            told.posts(|it| it.author == *user && it.parent.is_some()),
        );
        assert_newest_first(
            told,
            &format!("{url}/posts?replies=include"),
            [&posts[..], &replies].concat(),
        );
        assert_newest_first(told, &format!("{url}/posts?replies=only"), replies);
        assert_newest_first(told, &format!("{url}/posts"), posts);
        let follows = told.state.follows.get(user).cloned().unwrap_or_default();
        assert_newest_first(
            told,
            &format!("{url}/feed"),
            feed(&|author| follows.contains(author)),
        );
    }

    type Score = fn(&Post) -> u64;
    let measures: [(_, Score); 2] = [
        ("likes", |post| post.likers.len() as u64),
        ("tips", |post| post.tips),
    ];
    for (by, score) in measures {
        let found = txids(&told.all(format!("/v1/posts/top?by={by}&period=week")));
        assert!(
            found
                .iter()
                .rev()
                .is_sorted_by_key(|txid| score(&told.state.posts[txid]))
        );
        assert_eq!(sorted(found), told.posts(|post| score(post) > 0));
    }

    let message = told.tx_by("alice", "topic post");
    assert_eq!(
        each(&told.all("/v1/topics"), "/name"),
        ["música", "gardening"]
    );
    assert_newest_first(told, "/v1/topics/gardening/posts", vec![message]);
    assert_eq!(
        told.host.json(&format!(
            "/v1/topics/gardening?viewer={}",
            told.address("bob")
        )),
        json!({
            "name": "gardening", "counts": { "posts": 1, "followers": 1 }, "followed": true,
            "active": { "status": "final", "height": told.height(message), "time": told.seen(message) },
        })
    );

    let greetings = told.posts(|post| shown_text(post).contains("Hello"));
    assert_newest_first(told, "/v1/search/posts?q=hELLO", greetings);
    let people = told.all(format!("/v1/search/people?q={}", escaped("🌿")));
    assert_eq!(each(&people, "/address"), [told.address("carol")]);
    assert_eq!(
        each(
            &told.all(format!("/v1/search/topics?q={}", escaped("MÚS"))),
            "/name"
        ),
        ["música"]
    );
    let everything = told.host.json("/v1/search?q=en");
    for what in ["posts", "people", "topics"] {
        assert_eq!(
            everything[what],
            told.host.json(&format!("/v1/search/{what}?q=en"))
        );
        assert_ne!(everything[what]["items"], json!([]), "{what}");
    }
}

#[test]
fn one_request_fills_a_screen() {
    let told = &Told::confirmed();
    let (root, reply, leaf) = (
        told.tx_by("alice", "post"),
        told.tx_by("bob", "reply"),
        told.tx("reply to a reply"),
    );
    let author = |user: &str| {
        json!({
            "address": told.address(user), "name": told.state.names[user],
            "picture": told.state.pics.get(user), "pending": [],
        })
    };
    let thread = told.all(format!(
        "/v1/posts/{root}/thread?viewer={}",
        told.address("alice")
    ));
    assert_eq!(txids(&thread), [reply, leaf]);
    assert_eq!(
        thread[0],
        json!({
            "txid": reply, "vout": 0, "action": "reply", "author": author("bob"), "verified": true,
            "status": "final", "height": told.height(reply), "time": told.seen(reply),
            "text": "Hello, Alice.", "topic": null, "repostOf": null, "poll": null,
            "parent": { "txid": root, "author": author("alice"), "text": "Hello, Memo!", "muted": false },
            "counts": { "likes": 1, "replies": 1, "reposts": 0 }, "tips": 1234, "liked": true,
        })
    );
    assert_eq!(
        txids(&told.host.json(&format!("/v1/posts/{leaf}"))["ancestors"]),
        [root, reply]
    );
    let orphan = told
        .host
        .json(&format!("/v1/posts/{}", told.tx("reply, mined again")));
    assert_eq!(
        (&orphan["ancestors"], &orphan["parent"]["author"]),
        (&json!([]), &Value::Null)
    );

    let account = told.host.json(&format!(
        "/v1/accounts/{}?viewer={}",
        told.address("alice"),
        told.address("carol")
    ));
    assert_eq!(
        account["viewer"],
        json!({ "follows": true, "followedBy": false, "mutes": false, "alias": null })
    );

    let url = format!("/v1/accounts/{}/notifications", told.address("erin"));
    let notices = told.all(&url);
    let brief = notices.as_array().unwrap().iter().map(|it| {
        json!([
            it["type"],
            it["author"]["name"],
            it["target"]["text"],
            it["text"],
            it["satoshis"]
        ])
        .to_string()
    });
    let tip = told.state.likes[&told.tx("like with tip for a post the node")].tip;
    let (late, answer) = (
        told.tx("post mined one block after"),
        told.tx("reply to a post the node"),
    );
    let [late, answer] = [late, answer].map(|txid| &told.state.posts[&txid].text);
    let expected = [
        json!(["follow", told.state.names["carol"], null, null, null]),
        json!(["like", "Alice", late, null, tip]),
        json!(["reply", "Bob", late, answer, null]),
        json!(["send", "Later name", null, "For the coffee", 25_000]),
        json!(["vote", "Alice", "Tea", "Green, please", null]),
        json!(["vote", "Bob", "Coffee", null, null]),
        json!(["vote", "Dave", "Tea", "Earl Grey", null]),
    ];
    assert_eq!(sorted(brief), expected.map(|it| it.to_string()));
    assert_eq!(
        each(&told.all(format!("{url}?type=send,follow")), "/type"),
        ["follow", "send"]
    );

    let txid = told.tx("three Memo outputs");
    let (shown, tx) = (
        told.host.json(&format!("/v1/transactions/{txid}")),
        &told.story.txs[&txid],
    );
    assert_eq!(
        each(&shown["actions"], "/action"),
        ["setProfile", "post", "follow"]
    );
    assert_eq!(
        (&shown["signer"], &shown["raw"]),
        (&json!(told.address("carol")), &json!(tx.tx.hex()))
    );
    let spent = tx
        .spends
        .iter()
        .map(|it| json!({ "satoshis": it.sats, "script": const_hex::encode(&it.script) }));
    assert_eq!(shown["spent"], spent.collect::<Value>());
}

#[test]
fn every_documented_route_answers_with_the_fields_that_it_promises() {
    let (told, token, sale) = &Told::with_every_route();
    let document = told.host.json("/v1/openapi.json");
    let reference = told.host.get("/v1/docs");
    assert_eq!(
        reference.header("content-type"),
        Some("text/html; charset=utf-8")
    );
    assert!(!reference.body.contains("//") && !reference.body.contains("<script"));

    let manual = concat!(
        include_str!("../../../docs/api.md"),
        include_str!("../../../docs/tokens.md")
    );
    for (path, item) in document["paths"].as_object().unwrap() {
        assert!(reference.body.contains(path), "{path}");
        assert!(
            manual.contains(&format!("`{path}`")),
            "the docs lack {path}"
        );
        let Some(schema) = item.pointer("/get/responses/200/content/application~1json/schema")
        else {
            continue;
        };
        let schema = schema["$ref"]
            .as_str()
            .map_or(schema, |name| document.pointer(&name[1..]).unwrap());
        let url = (path.replace("sales/{txid}", &format!("sales/{sale}")))
            .replace("{txid}", &told.tx("poll, single").to_string())
            .replace("{id}", &token.to_string())
            .replace("{address}", told.address("alice"))
            .replace("{topic}", "gardening")
            .replace("{tag}", "tea");
        let body = told.host.json(&format!("{url}?q=e"));
        for field in schema["required"].as_array().unwrap() {
            assert!(
                body.get(field.as_str().unwrap()).is_some(),
                "{field} of {path}"
            );
        }
    }
}
