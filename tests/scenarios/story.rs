//! The story recorded from a real node gives its expected states over HTTP.

use std::cmp::Reverse;

use memo_testkit::story::{Post, State};
use memo_testkit::{Host, NodeConfig, SimNode, Story, Txid};

use crate::support::{record, text, txids};

/// The story's final chain, with nothing pending.
pub fn final_chain(story: &Story, config: NodeConfig) -> SimNode {
    let node = story.final_node(config);
    for txid in node.mempool() {
        node.remove_from_mempool(txid);
    }
    node
}

pub fn assert_state(host: &Host, story: &Story, state: &State) {
    assert_accounts(host, story, state);
    for &txid in story.txs.keys().filter(|&&txid| !story.is_open(txid)) {
        match state.posts.get(&txid) {
            Some(post) => assert_post(host, story, txid, post),
            None => assert_eq!(
                record(host, "post", txid),
                None,
                "{}",
                story.txs[&txid].label
            ),
        }
    }
    assert_recent(host, story, state);
}

fn assert_accounts(host: &Host, story: &Story, state: &State) {
    let entities = [
        ("name", "name", &state.names),
        ("profile", "text", &state.profiles),
        ("profilepic", "url", &state.pics),
    ];
    for (entity, field, expected) in entities {
        for user in story.users.keys() {
            let found = record(host, entity, story.address(user));
            let found = found.as_ref().map(|record| text(&record[field]));
            assert_eq!(
                found,
                expected.get(user).map(String::as_str),
                "{entity} of {user}"
            );
        }
    }
}

fn assert_post(host: &Host, story: &Story, txid: Txid, post: &Post) {
    let label = &story.txs[&txid].label;
    let expected_text = post.text.clone().unwrap_or_else(|| {
        let bytes = const_hex::decode(post.text_hex.as_ref().unwrap()).unwrap();
        String::from_utf8_lossy(&bytes).into()
    });
    let stored = record(host, "post", txid).unwrap_or_else(|| panic!("missing: {label}"));
    let thread = &host.json(&format!("/posts/{txid}/thread"))["post"];
    for found in [&stored, thread] {
        assert_eq!(found["addr"], story.address(&post.author), "{label}");
        assert_eq!(found["text"], expected_text, "{label}");
        assert_eq!(
            found["blockHeight"],
            post.height.unwrap_or_else(|| next_height(host)),
            "{label}"
        );
    }
    let (mut replies, mut expected_replies) = (txids(&thread["replies"]), post.replies.clone());
    replies.sort();
    expected_replies.sort();
    assert_eq!(replies, expected_replies, "{label}");
    assert_eq!(thread["replyCount"], replies.len(), "{label}");
    assert_eq!(thread["likeCount"], post.like_txs, "{label}");
}

fn assert_recent(host: &Host, story: &Story, state: &State) {
    let top_level = state.posts.iter().filter(|(_, post)| post.parent.is_none());
    let mut expected: Vec<Txid> = top_level.map(|(&txid, _)| txid).collect();
    expected.sort_by_key(|txid| {
        Reverse((
            state.posts[txid].height.unwrap_or(u32::MAX),
            txid.to_string(),
        ))
    });
    let mut found = txids(&host.json("/posts/recent")["posts"]);
    found.retain(|&txid| !story.is_open(txid));
    assert_eq!(found, expected);
}

fn next_height(host: &Host) -> u32 {
    host.status()["height"].as_u64().unwrap() as u32 + 1
}

#[test]
fn the_final_chain_gives_the_expected_state() {
    let story = Story::load();
    let node = final_chain(&story, NodeConfig::default());
    let host = Host::synced(&node);

    assert_eq!(host.status()["hash"], story.expected.tip.to_string());
    assert_state(&host, &story, &story.expected.confirmed);
}

#[test]
fn following_it_live_gives_the_state_of_every_checkpoint() {
    let story = Story::load();
    let node = story.genesis_node(NodeConfig::default());
    let mut host = Host::synced(&node);

    let mut checked = 0;
    for step in story.player(&node) {
        host.wait_for_tip(&node);
        if let Some(checkpoint) = story.checkpoints.iter().find(|at| at.step == step.n) {
            println!("checkpoint: {}", checkpoint.label);
            host.wait_for_mempool(&node);
            assert_state(&host, &story, &checkpoint.with_mempool);
            checked += 1;
        }
    }
    assert_eq!(checked, story.checkpoints.len());
    host.wait_for_mempool(&node);
    assert_state(&host, &story, &story.expected.with_mempool);
}
