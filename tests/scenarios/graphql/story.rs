//! The recorded story gives its expected states.

use std::collections::BTreeSet;

use itertools::Itertools;
use memo_testkit::story::State;
use memo_testkit::{Host, NodeConfig, Story, Txid};
use serde_json::{Value, json};

use super::{ask, base58_of, hashes, items};
use crate::support::text;

const POSTS: &str = "{ posts_newest(limit: 1000) {
    tx_hash text address verified status lock { address } parent { tx_hash } room { name } replies { tx_hash }
    likes { tx_hash address tip post_tx_hash post { tx_hash } } tx { hash raw blocks { block { height } } }
} }";

#[test]
fn every_checkpoint_has_its_posts_profiles_and_polls() {
    let story = Story::load();
    let node = story.genesis_node(NodeConfig::default());
    let mut host = Host::synced(&node);
    let mut check = |state| {
        host.wait_for_mempool(&node);
        assert_posts(&host, &story, state);
        assert_profiles(&host, &story, state);
        assert_polls(&host, &story, state);
    };
    for step in story.player(&node) {
        let checkpoints = story.checkpoints.iter().filter(|it| it.step == step.n);
        checkpoints.for_each(|it| check(&it.with_mempool));
    }
    check(&story.expected.with_mempool);
}

fn settled(story: &Story, list: &Value) -> Vec<Txid> {
    hashes(list)
        .into_iter()
        .filter(|&it| !story.is_open(it))
        .collect()
}

fn assert_posts(host: &Host, story: &Story, state: &State) {
    let found = &ask(host, POSTS)["posts_newest"];
    let listed = settled(story, found);
    assert_eq!(BTreeSet::from_iter(&listed), state.posts.keys().collect());
    assert!(
        listed
            .iter()
            .rev()
            .is_sorted_by_key(|it| state.posts[it].height.unwrap_or(u32::MAX))
    );

    let address = |name: &str| base58_of(story.users[name].key_hash);
    for (txid, found) in hashes(found).into_iter().zip(items(found)) {
        let Some(post) = state.posts.get(&txid) else {
            continue;
        };
        let (told, author) = (&story.txs[&txid], address(&post.author));
        let bytes = post
            .text_hex
            .as_ref()
            .map(|it| const_hex::decode(it).unwrap());
        let expected = json!({
            "text": post.text.clone().or(bytes.map(|it| String::from_utf8_lossy(&it).into())),
            "address": author,
            "lock": { "address": author },
            "verified": true,
            "room": post.topic.as_ref().map(|it| json!({ "name": it })),
            "tx": {
                "hash": txid,
                "raw": told.tx.hex(),
                "blocks": post.height.map(|it| json!([{ "block": { "height": it } }])),
            },
        });
        for (name, value) in expected.as_object().unwrap() {
            assert_eq!(&found[name], value, "{name} of {}", told.label);
        }
        assert_eq!(found["status"] == "PENDING", post.height.is_none());
        if let Some(parent) = post.parent.filter(|it| state.posts.contains_key(it)) {
            assert_eq!(found["parent"]["tx_hash"], json!(parent));
        }
        let replies = post
            .replies
            .iter()
            .copied()
            .sorted_by_key(Txid::to_string)
            .collect_vec();
        assert_eq!(settled(story, &found["replies"]), replies, "{}", told.label);
        assert_ne!(found["likes"], json!([]));

        let likes = state.likes.iter().filter(|(_, it)| it.target == txid);
        assert_eq!(
            BTreeSet::from_iter(&settled(story, &found["likes"])),
            likes.map(|it| it.0).collect()
        );
        for (like, found) in hashes(&found["likes"])
            .into_iter()
            .zip(items(&found["likes"]))
        {
            let Some(expected) = state.likes.get(&like) else {
                continue;
            };
            let tip = expected
                .tip
                .filter(|_| expected.height.and(post.height).is_some());
            let expected = json!({
                "tx_hash": like, "address": address(&expected.author), "tip": tip.unwrap_or(0),
                "post_tx_hash": txid, "post": { "tx_hash": txid },
            });
            assert_eq!(found, &expected);
        }
    }
}

fn assert_profiles(host: &Host, story: &Story, state: &State) {
    let names = Vec::from_iter(story.users.keys());
    let addresses = Vec::from_iter(story.users.values().map(|it| base58_of(it.key_hash)));
    let query = format!(
        "{{ profiles(addresses: {}) {{
            address name {{ name }} profile {{ text }} pic {{ pic }} posts {{ tx_hash }} rooms {{ name }}
            following {{ follow_address unfollow }} followers {{ address unfollow }}
        }} }}",
        json!(addresses)
    );
    // As a client does it: the last action for each account counts.
    let in_force = |list: &Value, key: &str| {
        let last = items(list)
            .iter()
            .rev()
            .unique_by(|it| text(&it[key]))
            .filter(|it| it["unfollow"] == false);
        let place = |it: &Value| addresses.iter().position(|address| it[key] == **address);
        BTreeSet::from_iter(last.filter_map(place).map(|it| names[it]))
    };
    let found = &ask(host, &query)["profiles"];
    assert_eq!(items(found).len(), names.len());
    for (&name, found) in names.iter().zip(items(found)) {
        assert_eq!(found["name"]["name"], json!(state.names.get(name)));
        assert_eq!(found["profile"]["text"], json!(state.profiles.get(name)));
        assert_eq!(found["pic"]["pic"], json!(state.pics.get(name)));
        let own = state
            .posts
            .iter()
            .filter(|(_, it)| it.author == *name)
            .map(|it| it.0);
        assert_eq!(
            BTreeSet::from_iter(&settled(story, &found["posts"])),
            own.collect()
        );
        let followees = state.follows.get(name).into_iter().flatten();
        assert_eq!(
            in_force(&found["following"], "follow_address"),
            followees.collect(),
            "{name}"
        );
        let followers = state
            .follows
            .iter()
            .filter(|(_, it)| it.contains(name))
            .map(|it| it.0);
        assert_eq!(
            in_force(&found["followers"], "address"),
            followers.collect(),
            "{name}"
        );
        let rooms = BTreeSet::from_iter(items(&found["rooms"]).iter().map(|it| text(&it["name"])));
        assert_eq!(
            rooms,
            state
                .topic_follows
                .get(name)
                .into_iter()
                .flatten()
                .map(|it| &**it)
                .collect()
        );
    }
}

fn assert_polls(host: &Host, story: &Story, state: &State) {
    let found = &ask(
        host,
        "{ polls { tx_hash text poll { poll_type options { tx_hash text votes } } } }",
    )["polls"];
    assert_eq!(
        BTreeSet::from_iter(&settled(story, found)),
        state.polls.keys().collect()
    );
    for (txid, found) in hashes(found).into_iter().zip(items(found)) {
        let rest = host.json(&format!("/v1/polls/{txid}"));
        let options = items(&rest["poll"]["options"]).iter();
        let options = options
            .map(|it| json!({ "tx_hash": it["txid"], "text": it["text"], "votes": it["votes"] }));
        assert_eq!(found["text"], rest["text"]);
        assert_eq!(
            found["poll"],
            json!({ "poll_type": rest["poll"]["pollType"], "options": options.collect_vec() })
        );
    }
}
