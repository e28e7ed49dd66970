//! What single actions and odd transactions do.

use memo_testkit::script::{self, wire};
use memo_testkit::{Tx, shared};
use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn mainnet_likes_tip_what_the_vectors_say_before_or_after_their_post() {
    let Some(path) = shared("vectors/memo.jsonl") else {
        return;
    };
    let rows = std::fs::read_to_string(path).unwrap();
    let rows: Vec<Value> = rows
        .lines()
        .map(|row| serde_json::from_str(row).unwrap())
        .collect();
    let transaction = |row: &Value| {
        unplaced(
            &Tx::from_bytes(&const_hex::decode(row["hex"].as_str().unwrap()).unwrap()).unwrap(),
        )
    };
    let likes: Vec<_> = rows
        .iter()
        .filter(|row| row["expect"]["tip"].is_object())
        .collect();
    assert!(!likes.is_empty());
    for like in likes {
        let post = rows
            .iter()
            .find(|row| row["txid"] == like["expect"]["actions"][0]["post"])
            .unwrap();
        for order in [[post, like], [like, post]] {
            let mut index = Index::default();
            order
                .iter()
                .for_each(|row| _ = index.add(&transaction(row)));
            let shown = index.json(format!("/v1/posts/{}", id(&transaction(post))));
            assert_eq!(
                shown["tips"], like["expect"]["tip"]["sats"],
                "{}",
                like["id"]
            );
            assert_eq!(shown["verified"], false);
        }
    }
}

#[test]
fn a_transaction_has_one_post_and_likes_each_post_once() {
    let mut index = Index::default();
    let liked = index.post(1, "liked");
    let outputs = [
        memo(LIKE, &[&[7; 31]]),
        memo(POST, &[b"first"]),
        memo(REPLY, &[&wire(liked), b"second"]),
        memo(LIKE, &[&wire(liked)]),
        memo(LIKE, &[&script::displayed(liked)]),
        pay(1, 800),
    ];
    let txid = index.send(0, &outputs);

    assert_eq!(index.json(format!("/level/post/{txid}"))["text"], "first");
    let shown = index.json(format!("/v1/posts/{liked}"));
    assert_eq!(
        shown["counts"],
        json!({ "likes": 1, "replies": 0, "reposts": 0 })
    );
    assert_eq!(shown["tips"], 800);
    for url in [
        format!("/level/processerror/{txid}"),
        format!("/v1/transactions/{txid}"),
    ] {
        let record = index.json(url);
        let rejections = list(&record["rejections"])
            .iter()
            .map(|it| json!([it["vout"], it["error"]]));
        let expected = json!([[0, "fieldLength"], [2, "duplicate"], [4, "duplicate"]]);
        assert_eq!(rejections.collect::<Value>(), expected);
    }
}

#[test]
fn links_and_sales_are_among_an_accounts_actions() {
    let mut index = Index::default();
    let link = memo(0x20, &[&hash(1), b"mine too"]);
    let sale = memo(0x30, &[&[3], &5_u64.to_be_bytes()]);
    let transaction = index.sign(0, &[link, sale]);
    index.add(&transaction);
    let listed = index.all(format!("/v1/accounts/{}/actions", address(0)), 1);
    assert_eq!(
        json!([listed[0]["action"], listed[1]["text"], listed[1]["address"]]),
        json!(["tokenSell", "mine too", address(1)])
    );
    let shown = index.json(format!("/v1/transactions/{}", id(&transaction)));
    assert_eq!(shown["actions"][0]["action"], "linkRequest");
    assert_eq!(shown["actions"][1]["action"], "tokenSell");
}

#[test]
fn an_empty_text_clears_a_name_picture_or_alias() {
    let mut index = Index::default();
    let url = format!("/v1/accounts/{}?viewer={}", address(0), address(1));
    for (text, expected) in [("text", json!("text")), ("", Value::Null)] {
        for code in [NAME, PROFILE, PICTURE] {
            index.act(0, code, &[text.as_bytes()]);
        }
        index.act(1, ALIAS, &[&hash(0), text.as_bytes()]);
        let shown = index.json(&url);
        for field in [
            &shown["name"],
            &shown["profile"],
            &shown["picture"],
            &shown["viewer"]["alias"],
        ] {
            assert_eq!(*field, expected);
        }
        let aliases = index.all(format!("/v1/accounts/{}/aliases", address(1)), 9);
        assert_eq!(json!(aliases)[0]["alias"], expected);
    }
    assert_eq!(
        index.json(format!("/level/name/{}", address(0)))["name"],
        ""
    );
    assert_eq!(
        index.get(format!("/level/profilepic/{}", address(0))).0,
        404
    );
}

#[test]
fn a_repeated_follow_counts_once_and_a_lone_unfollow_not_at_all() {
    let mut index = Index::default();
    for (code, followers) in [
        (UNFOLLOW, 0),
        (FOLLOW, 1),
        (FOLLOW, 1),
        (UNFOLLOW, 0),
        (UNFOLLOW, 0),
    ] {
        index.act(0, code, &[&hash(1)]);
        let url = format!("/v1/accounts/{}", address(1));
        assert_eq!(index.json(&url)["counts"]["followers"], followers);
        assert_eq!(index.all(format!("{url}/followers"), 9).len(), followers);
    }
    index.act(0, TOPIC_UNFOLLOW, &[b"never followed"]);
    assert_eq!(index.json("/topics")["topics"], json!([]));
}

#[test]
fn every_topic_can_be_asked_for_and_holds_only_its_own_posts() {
    let mut index = Index::default();
    let long = "x".repeat(300);
    let names = [
        "a",
        "A",
        "a:b",
        "a/b",
        "a?b#c",
        "100%",
        "a+b",
        " a",
        "猫",
        &long,
        &format!("{long}y"),
    ];
    let names = names
        .iter()
        .map(|name| name.as_bytes())
        .chain([&b"bad \xff"[..]]);
    let posts: Vec<_> = names
        .map(|name| (name, index.act(0, TOPIC_MESSAGE, &[name, b"text"])))
        .collect();
    for &(name, post) in &posts {
        let name = escaped(&String::from_utf8_lossy(name));
        assert_eq!(
            txids(&index.all_psf(format!("/topics/{name}/posts"), "posts", 9)),
            [post]
        );
        assert_eq!(
            txids(&index.all(format!("/v1/topics/{name}/posts"), 9)),
            [post]
        );
    }
    assert_eq!(index.all_psf("/topics", "topics", 5).len(), posts.len());
}

#[test]
fn reposts_are_in_v1_feeds_and_not_in_psfs() {
    let mut index = Index::default();
    let post = index.post(0, "original");
    let plain = index.act(1, REPOST, &[&wire(post), b"look"]);
    let in_topic = index.act(1, TOPIC_REPOST, &[&wire(post), b"news"]);

    let feed = index.all("/v1/posts", 9);
    assert_eq!(txids(&feed), [in_topic, plain, post]);
    assert_eq!(
        (&feed[0]["topic"], &feed[1]["repostOf"]["text"]),
        (&json!("news"), &json!("original"))
    );
    assert_eq!(
        txids(&index.all(format!("/v1/posts/{post}/reposts"), 9)),
        [in_topic, plain]
    );
    assert_eq!(txids(&index.all_psf("/posts/recent", "posts", 9)), [post]);
    assert_eq!(index.json("/topics")["topics"], json!([]));
    assert_eq!(index.get(format!("/level/post/{plain}")).0, 404);
}

#[test]
fn a_send_to_a_script_or_to_oneself_is_listed_once() {
    let mut index = Index::default();
    let locking = script::p2sh(b"any");
    let to_script = index.send(
        0,
        &[
            memo(SEND, &[&locking[2..22], b""]),
            output(900, locking.clone()),
        ],
    );
    let to_self = index.send(0, &[memo(SEND, &[&hash(0), b""]), pay(0, 800)]);

    let sends = index.all(format!("/v1/accounts/{}/sends", address(0)), 1);
    assert_eq!(txids(&sends), [to_self, to_script]);
    assert!(
        sends[1]["address"]
            .as_str()
            .unwrap()
            .starts_with("bchreg:p")
    );
    assert_eq!(
        (&sends[1]["recipient"], &sends[1]["satoshis"]),
        (&Value::Null, &json!(900))
    );
}

#[test]
fn a_long_text_is_whole_in_its_post_and_cut_where_it_is_quoted() {
    let mut index = Index::default();
    let post = index.post(0, &"🌿".repeat(1500));
    let reply = index.reply(1, post);
    let shown = index.json(format!("/v1/posts/{reply}"));
    assert_eq!(shown["ancestors"][0]["text"], "🌿".repeat(1500));
    assert_eq!(shown["parent"]["text"], "🌿".repeat(256));
}

#[test]
fn a_page_of_huge_texts_is_cut_short_and_each_is_whole_alone() {
    let (mut index, text) = (Index::default(), "x".repeat(900_000));
    let oldest = [(); 8].map(|()| index.post(0, &text))[0];
    for (url, list) in [("/v1/posts", "items"), ("/posts/recent", "posts")] {
        let page = index.json(url);
        let lengths = page[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|post| post["text"].as_str().unwrap().len());
        assert!(lengths.eq([[900_000; 4], [256; 4]].concat()), "{url}");
    }
    assert_eq!(index.json("/v1/posts")["items"][7]["truncated"], true);
    assert_eq!(index.json(format!("/v1/posts/{oldest}"))["text"], text);
}
