//! The recorded story, step by step, however much of ZMQ gets through.

use std::collections::{BTreeMap, BTreeSet};

use memo_testkit::story::State;
use memo_testkit::{Host, NodeConfig, Story, Timeline, Topic, Txid};
use serde_json::json;

use super::stage::with_zmq;
use crate::story::assert_state;
use crate::support::txids;

fn play(config: NodeConfig, lost_share: f64) -> Host {
    let story = Story::load();
    let node = story.genesis_node(config);
    let mut player = story.player(&node);
    player.play_through(99);
    let mut host = Host::synced(&node);
    if node.zmq_port().is_some() {
        node.wait_for_subscriber(Topic::RawTx);
    }
    node.drop_zmq_messages(lost_share, 1);
    let mut timeline = Timeline::default();
    timeline.connect(&host);

    let mut checked = 0;
    for step in player {
        host.wait_for_mempool(&node);
        if let Some(at) = story.checkpoints.iter().find(|at| at.step == step.n) {
            println!("checkpoint: {}", at.label);
            assert_both(&host, &story, &at.confirmed, &at.with_mempool);
            assert_told(&mut timeline, &story, &at.with_mempool);
            checked += 1;
        }
    }
    assert_eq!(checked, story.checkpoints.len());
    let end = &story.expected;
    assert_both(&host, &story, &end.confirmed, &end.with_mempool);
    assert_told(&mut timeline, &story, &end.with_mempool);
    assert_eq!(timeline.resets, 0);
    host
}

/// `/v1` lists what is pending too, and counts only what is confirmed.
fn assert_both(host: &Host, story: &Story, confirmed: &State, with_mempool: &State) {
    assert_state(host, story, with_mempool);
    for (txid, post) in &with_mempool.posts {
        let (found, label) = (
            host.json(&format!("/v1/posts/{txid}")),
            &story.txs[txid].label,
        );
        let mined = confirmed.posts.get(txid);
        assert_eq!(found["height"], json!(post.height), "{label}");
        assert_eq!(found["status"] == "pending", mined.is_none(), "{label}");
        assert_eq!(found["tips"], mined.map_or(0, |it| it.tips), "{label}");
        let likes = confirmed.likes.values().filter(|it| it.target == *txid);
        let likers: BTreeSet<_> = likes.map(|like| &like.author).collect();
        assert_eq!(found["counts"]["likes"], likers.len(), "{label}");
        let replies = (confirmed.posts.values()).filter(|it| it.parent == Some(*txid));
        assert_eq!(found["counts"]["replies"], replies.count(), "{label}");
    }
    for (txid, poll) in &with_mempool.polls {
        let options = &host.json(&format!("/v1/polls/{txid}"))["poll"]["options"];
        for (index, option) in txids(options).iter().enumerate() {
            let votes = poll.options[option].votes.values();
            let mined = votes.filter(|vote| vote.height.is_some());
            assert_eq!(options[index]["votes"], mined.count());
        }
    }
    for user in story.users.keys() {
        let account = host.json(&format!("/v1/accounts/{}", story.address(user)));
        let following = confirmed.follows.get(user).map_or(0, Vec::len);
        let followers = confirmed.follows.values().filter(|it| it.contains(user));
        assert_eq!(account["counts"]["following"], following, "{user}");
        assert_eq!(account["counts"]["followers"], followers.count(), "{user}");
        let is_pending = account["pending"].as_array().unwrap();
        if !is_pending.contains(&json!("name")) {
            assert_eq!(account["name"], json!(confirmed.names.get(user)), "{user}");
        }
    }
}

/// Reads until the stream has given the posts of `state`, and hangs if it never does.
fn assert_told(timeline: &mut Timeline, story: &Story, state: &State) {
    let expected: BTreeMap<Txid, Option<u64>> = (state.posts.iter())
        .map(|(&txid, post)| (txid, post.height.map(u64::from)))
        .collect();
    loop {
        let posts = timeline.actions.iter().filter(|((txid, _), event)| {
            let action = event.data["action"].as_str().unwrap();
            ["post", "reply", "topicMessage"].contains(&action) && !story.is_open(*txid)
        });
        let told = posts.map(|(&(txid, _), event)| (txid, event.data["height"].as_u64()));
        if told.collect::<BTreeMap<_, _>>() == expected {
            return;
        }
        timeline.read_until(|_| true);
    }
}

#[test]
fn every_checkpoint_holds_with_zmq() {
    let zmq = &play(with_zmq(), 0.0).status()["zmq"];
    assert!(zmq["messages"].as_u64() > Some(200), "{zmq}");
    assert_eq!((&zmq["gaps"], &zmq["garbled"]), (&json!(0), &json!(0)));
}

#[test]
fn every_checkpoint_holds_with_half_of_zmq_lost() {
    let zmq = &play(with_zmq(), 0.5).status()["zmq"];
    assert!(zmq["gaps"].as_u64() > Some(20), "{zmq}");
}

#[test]
fn every_checkpoint_holds_without_zmq() {
    let host = play(NodeConfig::default(), 0.0);
    assert_eq!(host.status()["zmq"]["state"], "off");
}
