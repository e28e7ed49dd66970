//! Pending actions are shown under `/v1`, and move no number there.

use memo_testkit::script::wire;
use serde_json::{Value, json};

use crate::crowd::{Crowd, STAR, WRITER};
use crate::harness::*;

fn numbers(crowd: &Crowd) -> Vec<Value> {
    let get = |url: String| crowd.index.json(url);
    let (post, poll) = (
        get(format!("/v1/posts/{}", crowd.post)),
        get(format!("/v1/polls/{}", crowd.poll)),
    );
    let [star, writer] = [STAR, WRITER].map(|user| get(format!("/v1/accounts/{}", address(user))));
    let top = |by| {
        json!(txids(
            &crowd.index.all(format!("/v1/posts/top?by={by}"), 100)
        ))
    };
    vec![
        post["counts"]["likes"].clone(),
        post["counts"]["replies"].clone(),
        post["counts"]["reposts"].clone(),
        post["tips"].clone(),
        poll["poll"]["options"][0]["votes"].clone(),
        star["counts"]["followers"].clone(),
        star["tips"].clone(),
        writer["counts"]["posts"].clone(),
        writer["counts"]["replies"].clone(),
        writer["counts"]["following"].clone(),
        get("/v1/topics/main".into())["counts"]["posts"].clone(),
        get("/v1/topics/main".into())["counts"]["followers"].clone(),
        get(format!("/v1/posts/{}/tips", crowd.post)),
        top("likes"),
        top("tips"),
    ]
}

#[test]
fn no_count_tip_or_tally_moves_until_the_block() {
    let mut crowd = Crowd::of(2);
    let before = numbers(&crowd);
    crowd.index.open_mempool();
    crowd.visit();
    assert_eq!(numbers(&crowd), before);

    crowd.index.next_block();
    for (before, after) in before.iter().zip(numbers(&crowd)) {
        assert_ne!(*before, after);
    }
}

#[test]
fn lists_label_what_is_pending_and_name_no_amount() {
    let mut crowd = Crowd::of(2);
    crowd.index.open_mempool();
    crowd.visit();
    for url in crowd
        .v1_lists()
        .into_iter()
        .filter(|url| !url.ends_with("/tips"))
    {
        let item = &crowd.index.page(&url, 1, "").0[0];
        let timing = item.get("active").unwrap_or(item);
        assert_eq!(
            (&timing["status"], &timing["height"]),
            (&json!("pending"), &Value::Null),
            "{url}"
        );
        assert_eq!(item["satoshis"], Value::Null, "{url}");
    }
}

#[test]
fn psf_routes_count_pending_actions_as_the_next_blocks() {
    let mut index = Index::default();
    index.act(0, PROFILE, &[b"a profile"]);
    index.open_mempool();
    let post = index.post(0, "text");
    let like = index.tip(1, post, 0, 900);

    let shown = &index.json("/posts/recent")["posts"][0];
    assert_eq!(
        (&shown["blockHeight"], &shown["likeCount"]),
        (&json!(1), &json!(1))
    );
    assert_eq!(index.json(format!("/level/like/{like}"))["tip"], 900);
    assert_eq!(index.json("/profile/recent")["profiles"], json!([]));
    index.next_block();
    assert_eq!(
        index.json("/profile/recent")["profiles"][0]["blockHeight"],
        1
    );
}

#[test]
fn mined_tips_and_votes_wait_for_a_pending_target() {
    for poll_type in [1, 2] {
        let mut index = Index::default();
        let poll = index.sign(0, &[memo(POLL, &[&[poll_type], &[1], b"why?"])]);
        let option = index.sign(0, &[memo(OPTION, &[&wire(id(&poll)), b"because"])]);
        index.tip(1, id(&poll), 0, 900);
        index.act(1, VOTE, &[&wire(id(&option))]);
        let numbers = |index: &Index| {
            let url = format!("/v1/posts/{}", id(&poll));
            let (post, tips) = (index.json(&url), index.all(format!("{url}/tips"), 9));
            let account = index.json(format!("/v1/accounts/{}", address(0)));
            json!([
                post["tips"],
                account["tips"],
                tips.len(),
                post["poll"]["options"][0]["votes"]
            ])
        };
        index.open_mempool();
        index.add(&poll);
        index.add(&option);
        assert_eq!(numbers(&index), json!([0, 0, 0, 0]));
        index.next_block();
        assert_eq!(numbers(&index), json!([900, 900, 1, 1]));
    }
}

#[test]
fn status_goes_from_pending_to_final() {
    let mut index = Index::default();
    index.open_mempool();
    index.act(0, NAME, &[b"Alice"]);
    let url = format!("/v1/posts/{}", index.post(0, "text"));
    assert_eq!(index.json(&url)["author"]["pending"], json!(["name"]));
    for expected in [&["pending"][..], &["confirmed"; 10], &["final"]].concat() {
        assert_eq!(index.json(&url)["status"], expected);
        index.next_block();
    }
    assert_eq!(index.json(&url)["author"]["pending"], json!([]));
}
