//! Bad requests, and odd ones that are fine.

use serde_json::json;

use super::told::Told;
use crate::support::text;

const ORIGIN: [(&str, &str); 1] = [("origin", "https://client.example")];

#[test]
fn psf_routes_keep_psfs_codes_texts_and_leniency() {
    let told = &Told::confirmed();
    let (alice, poll, unknown) = (
        told.address("alice"),
        told.tx("poll, single"),
        "ab".repeat(32),
    );
    let mut cases = vec![
        (format!("/posts/{unknown}/thread"), 404, "Post not found."),
        (format!("/posts/{poll}/thread"), 404, "Post not found."),
        ("/posts/rubbish/thread".into(), 404, "Post not found."),
        (format!("/polls/{unknown}"), 404, "poll not found"),
        ("/polls/rubbish".into(), 404, "poll not found"),
        (
            "/level/name/nobody".into(),
            404,
            "Key not found in database [nobody]",
        ),
        (
            "/level/topicsummary/a%2Fb+%zz".into(),
            404,
            "Key not found in database [a/b+%zz]",
        ),
        ("/level/unknown/key".into(), 404, "Not Found"),
        ("/tx-start".into(), 404, "Not Found"),
        (
            format!("/follow/state?followee={alice}"),
            400,
            "followerAddr is required",
        ),
        (
            format!("/follow/state?follower={alice}&followee="),
            400,
            "followeeAddr is required",
        ),
        ("/mute/state".into(), 400, "muterAddr is required"),
        (
            format!("/mute/state?muter={alice}"),
            400,
            "muteeAddr is required",
        ),
        (
            "/topics/gardening/follow/state".into(),
            400,
            "addr is required",
        ),
    ];
    let per_account =
        ["by", "following", "notifications"].map(|list| format!("/posts/{list}/{alice}"));
    let others = [
        "/posts/recent",
        "/profile/recent",
        "/topics",
        "/topics/gardening/posts",
        "/search",
    ];
    for list in per_account.iter().map(String::as_str).chain(others) {
        cases.extend(
            [
                ("limit=0", "limit must be a positive integer"),
                ("limit=-1", "limit must be a positive integer"),
                ("limit=many", "limit must be a positive integer"),
                ("limit=101", "limit cannot exceed 100"),
                ("offset=-1", "offset must be a non-negative integer"),
                ("offset=x", "offset must be a non-negative integer"),
            ]
            .map(|(query, body)| (format!("{list}?{query}"), 400, body)),
        );
    }
    for (url, status, body) in cases {
        let reply = told.host.request("GET", &url, &ORIGIN);
        assert_eq!((reply.status, &*reply.body), (status, body), "{url}");
        assert_eq!(
            reply.header("content-type"),
            Some("text/plain; charset=utf-8"),
            "{url}"
        );
        assert_eq!(
            reply.header("access-control-allow-origin"),
            Some("*"),
            "{url}"
        );
    }
    let reply = told.host.request("POST", "/posts/recent", &[]);
    assert_eq!((reply.status, &*reply.body), (405, "Method Not Allowed"));
    assert_eq!(reply.header("allow"), Some("GET, HEAD"));

    let post = told.tx_by("alice", "post").to_string();
    for (odd, plain) in [
        ("/POSTS/Recent/?limit=&offset=&viewer=", "/posts/recent"),
        (
            "/posts/recent?limit=10x&offset=2.9",
            "/posts/recent?limit=10&offset=2",
        ),
        ("/search?q=hello,+memo", "/search?q=hello%2C%20memo"),
        (
            &format!("/posts/{}/thread", post.to_uppercase()),
            &format!("/posts/{post}/thread"),
        ),
        (
            &format!("/level/post/{}", post.to_uppercase()),
            &format!("/level/post/{post}"),
        ),
    ] {
        assert_eq!(told.host.json(odd), told.host.json(plain), "{odd}");
    }
    for list in ["options", "votes"] {
        assert_eq!(
            told.host.json(&format!("/polls/{unknown}/{list}")),
            json!({ list: [] })
        );
    }
}

#[test]
fn v1_answers_with_a_problem_that_names_the_parameter() {
    let told = &Told::confirmed();
    let (account, unknown) = (
        format!("/v1/accounts/{}", told.address("alice")),
        "ab".repeat(32),
    );
    let cases = [
        ("/v1/posts?limit=0", 400, Some("limit")),
        ("/v1/posts?limit=101", 400, Some("limit")),
        ("/v1/posts?limit=10x", 400, Some("limit")),
        ("/v1/posts?cursor=zz", 400, Some("cursor")),
        ("/v1/posts/top?cursor=00", 400, Some("cursor")),
        ("/v1/search?q=a&cursor=00", 400, Some("cursor")),
        ("/v1/posts?viewer=nobody", 400, Some("viewer")),
        ("/v1/posts/top?by=age", 400, Some("by")),
        ("/v1/posts/top?period=year", 400, Some("period")),
        ("/v1/posts/abc", 400, Some("txid")),
        ("/v1/accounts/nobody/feed", 400, Some("address")),
        (
            &format!("{account}/posts?replies=yes"),
            400,
            Some("replies"),
        ),
        (
            &format!("{account}/sends?direction=up"),
            400,
            Some("direction"),
        ),
        (
            &format!("{account}/notifications?type=like,poke"),
            400,
            Some("type"),
        ),
        ("/v1/search", 400, Some("q")),
        ("/v1/search/posts?q=+", 400, Some("q")),
        (
            &format!("/v1/search/posts?q={}", "a".repeat(201)),
            400,
            Some("q"),
        ),
        (&format!("/v1/posts/{unknown}"), 404, None),
        (
            &format!("/v1/polls/{}", told.tx_by("alice", "post")),
            404,
            None,
        ),
        (
            &format!("/v1/transactions/{}", told.tx("the miner funds")),
            404,
            None,
        ),
        ("/v1/topics/unknown", 404, None),
        ("/v1/unknown", 404, None),
        (&format!("/v1/search?q={}", "a".repeat(5000)), 414, None),
    ];
    for (url, status, parameter) in cases {
        let reply = told.host.request("GET", url, &ORIGIN);
        let problem = reply.json();
        assert_eq!(
            (reply.status, &problem["status"]),
            (status, &json!(status)),
            "{url}"
        );
        assert_eq!(problem["parameter"].as_str(), parameter, "{url}");
        assert!(
            text(&problem["detail"]).starts_with(parameter.unwrap_or_default()),
            "{url}"
        );
        assert_eq!(
            reply.header("content-type"),
            Some("application/problem+json"),
            "{url}"
        );
        assert_eq!(
            reply.header("access-control-allow-origin"),
            Some("*"),
            "{url}"
        );
    }
    assert_eq!(
        told.host.request("POST", "/v1/posts", &[]).json()["status"],
        405
    );
}
