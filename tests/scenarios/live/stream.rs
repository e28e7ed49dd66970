//! The stream as a transport: its events, headers, refusals and limits.

use memo_testkit::Reply;
use serde_json::json;

use super::stage::{Stage, actions, address, with_zmq};
use crate::support::{POST, alice, assert_mentions};

#[track_caller]
fn assert_problem(reply: &Reply, status: u16, mentions: &[&str]) {
    assert_eq!(reply.status, status, "{reply:?}");
    assert_eq!(
        reply.header("content-type"),
        Some("application/problem+json")
    );
    assert_mentions(reply.json()["detail"].as_str().unwrap(), mentions);
}

#[test]
fn an_action_is_told_whole_when_pending_confirmed_and_final() {
    let mut stage = Stage::new();
    let mut stream = stage.listen("");
    let text = "two\nlines\r\n\ndata: and no second event";
    let post = stage.post(&alice(), text);
    let pending = stream.next().unwrap();
    let block = stage.mine();
    let [confirmed, announced] = stream.until_block(block).try_into().unwrap();
    assert_eq!(actions(&stream.until_block(stage.mine_empty(9))), []);
    let [settled, _] = stream.until_block(stage.mine_empty(1)).try_into().unwrap();

    for (event, name, height) in [
        (pending, "pending", None),
        (confirmed, "confirmed", Some(2)),
        (settled, "final", Some(2)),
    ] {
        let data = &event.data;
        assert_eq!((event.name.as_str(), event.txid()), (name, Some(post)));
        assert_eq!(
            (&data["status"], &data["height"]),
            (&json!(name), &json!(height))
        );
        assert_eq!(
            (&data["action"], &data["text"]),
            (&json!("post"), &json!(text))
        );
        assert_eq!(data["author"]["address"], address(&alice()));
        assert_eq!(data["item"]["text"], text);
    }
    let time = u64::from(stage.chain.blocks()[2].header().time) * 1000;
    assert_eq!(
        announced.data,
        json!({ "height": 2, "hash": block, "time": time })
    );
    assert_eq!(announced.id, Some(format!("2-{block}")));
}

#[test]
fn a_bad_filter_or_event_id_gets_a_400_that_says_why() {
    let stage = Stage::new();
    for (query, reason) in [
        ("acount=x", "acount is not a filter"),
        ("action=shout", "action"),
        ("account=nobody", "account"),
        ("following=nobody", "following"),
        ("notifications=nobody", "notifications"),
        ("viewer=nobody", "viewer"),
        ("viewer=", "viewer has no value"),
        ("following", "following has no value"),
        ("thread=abc", "thread"),
        ("lastEventId=7", "HEIGHT-HASH"),
    ] {
        println!("{query}");
        let head = stage
            .host
            .request("HEAD", &format!("/v1/events?{query}"), &[]);
        assert_eq!(head.status, 400);
        assert_problem(
            &stage.host.get(&format!("/v1/events?{query}")),
            400,
            &[reason],
        );
    }
    let hash = stage.node.tip();
    for id in [
        "x".into(),
        "1-abc".into(),
        format!("-{hash}"),
        format!("1-{hash}-2"),
    ] {
        let reply = (stage.host).request("GET", "/v1/events", &[("last-event-id", &id)]);
        assert_problem(&reply, 400, &["Last-Event-ID", "HEIGHT-HASH"]);
    }
    assert_eq!(stage.host.status()["subscribers"], 0);
}

#[test]
fn a_subscriber_past_the_maximum_gets_a_503_until_one_leaves() {
    let mut stage = Stage::start(with_zmq(), |host| host.with("MAX_SUBSCRIBERS", 2));
    let [_staying, leaving] = [(); 2].map(|()| stage.listen(""));

    let refused = stage.host.get("/v1/events");
    assert_problem(&refused, 503, &["maximum of 2 subscribers"]);
    assert_eq!(refused.header("retry-after"), Some("5"));
    assert_eq!(stage.host.json("/health")["subscribers"], 2);

    drop(leaving);
    stage.host.wait_for("a free place", |host| {
        (host.request("HEAD", "/v1/events", &[]).status == 200).then_some(())
    });
}

/// One test, because both wait for the host's timers.
#[test]
fn a_quiet_stream_gets_heartbeats_and_a_stalled_one_is_cut_off() {
    let mut stage = Stage::new();
    let mut quiet = stage.listen("action=like");
    for (name, value) in [
        ("content-type", Some("text/event-stream")),
        ("cache-control", Some("no-cache, no-transform")),
        ("x-accel-buffering", Some("no")),
        ("content-encoding", None),
    ] {
        let found = quiet.headers.get(name).map(|it| it.to_str().unwrap());
        assert_eq!(found, value, "{name}");
    }
    let (stalled, mut reading) = (stage.listen(""), stage.listen(""));

    // Over 20 MB of events, which no socket buffers.
    const POSTS: usize = 200;
    for _ in 0..POSTS {
        let post = stage.chain.memo(&alice(), POST, &[&[b'x'; 60_000]]);
        stage.node.add_to_mempool(&stage.chain.transaction(post));
        assert_eq!(reading.next().unwrap().txid(), Some(post));
    }
    stage.wait_for_status("/subscribers", 2);
    assert!(stalled.count() < POSTS / 2);

    assert_eq!(quiet.paragraph().unwrap()[0], "retry: 1000");
    assert_eq!(quiet.paragraph().unwrap(), [": heartbeat"]);
    let post = stage.post(&alice(), "the others go on");
    assert_eq!(reading.next().unwrap().txid(), Some(post));
}
