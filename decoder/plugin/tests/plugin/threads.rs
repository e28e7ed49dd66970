//! Trees of replies, of any shape.

use memo_testkit::Txid;
use serde_json::Value;

use crate::harness::*;

/// Each reply with its parent, oldest first.
type Replies = Vec<(Txid, Txid)>;

fn reading_order(replies: &Replies, post: Txid) -> Vec<Txid> {
    let children = replies.iter().filter(|&&(_, parent)| parent == post);
    children
        .flat_map(|&(child, _)| [vec![child], reading_order(replies, child)].concat())
        .collect()
}

fn flattened(node: &Value) -> Vec<Txid> {
    let replies = list(&node["replies"]).iter();
    replies
        .flat_map(|reply| [txids([reply]), flattened(reply)].concat())
        .collect()
}

#[test]
fn both_apis_walk_a_random_tree_in_their_order() {
    for seed in 0..20 {
        let (mut rng, mut index) = (fastrand::Rng::with_seed(seed), Index::default());
        let (mut posts, mut replies) = (vec![index.post(0, "root")], Replies::new());
        for _ in 0..6 {
            index.next_block();
            for _ in 0..10 {
                let parent = posts[rng.usize(..posts.len())];
                posts.push(index.reply(1, parent));
                replies.push((posts[posts.len() - 1], parent));
            }
        }
        let mut by_txid = replies.clone();
        by_txid
            .chunks_mut(10)
            .for_each(|block| block.sort_by_key(|(txid, _)| txid.to_string()));
        for &root in &posts[..4] {
            for limit in [1, 7, 100] {
                let found = index.all(format!("/v1/posts/{root}/thread"), limit);
                assert_eq!(txids(&found), reading_order(&replies, root), "seed {seed}");
            }
            let tree = index.json(format!("/posts/{root}/thread"));
            assert_eq!(
                flattened(&tree["post"]),
                reading_order(&by_txid, root),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_chain_a_hundred_thousand_deep_pages_to_its_end() {
    let mut index = Index::default();
    let mut chain = vec![index.post(0, "root")];
    for depth in 0..100_000 {
        chain.push(index.reply(1, chain[depth]));
    }
    let last = index.json(format!("/v1/posts/{}", chain[100_000]));
    assert_eq!(txids(list(&last["ancestors"])), chain[99_950..100_000]);

    chain.push(index.reply(1, chain[0]));
    let found = index.all(format!("/v1/posts/{}/thread", chain[0]), 100);
    assert!(txids(&found) == chain[1..]);
}

#[test]
fn replies_that_arrive_between_pages_repeat_and_hide_none() {
    let mut index = Index::default();
    let root = index.post(0, "root");
    let first = index.reply(1, root);
    let second = index.reply(1, root);
    let url = format!("/v1/posts/{root}/thread");
    let (_, next) = index.page(&url, 1, "");

    index.open_mempool();
    let under_second = index.reply(2, second);
    let third = index.reply(2, root);
    assert_eq!(
        txids(&index.all_from(&url, 1, next.clone())),
        [second, under_second, third]
    );
    index.next_block();
    assert_eq!(
        txids(&index.all_from(&url, 1, next.clone())),
        [second, under_second, third]
    );

    let (status, body) = index.get(format!("/v1/posts/{first}/thread?cursor={}", next.unwrap()));
    assert!(status == 400 && body.contains("another thread"), "{body}");
}

#[test]
fn a_muted_reply_goes_with_all_below_it_whether_or_not_it_has_siblings() {
    for seed in 0..20 {
        let (mut rng, mut index) = (fastrand::Rng::with_seed(seed), Index::default());
        index.act(0, MUTE, &[&hash(1)]);
        let (mut posts, mut shown) = (vec![index.post(0, "root")], Replies::new());
        for number in 0..40 {
            if number == 30 {
                index.open_mempool();
            }
            // Mostly chains, whose links have no siblings.
            let parent = posts[rng.usize(posts.len().saturating_sub(3)..posts.len())];
            let is_muted = rng.u8(..12) == 0;
            posts.push(index.reply(if is_muted { 1 } else { 2 }, parent));
            shown.extend((!is_muted).then_some((posts[number + 1], parent)));
        }
        let url = format!("/v1/posts/{}/thread?viewer={}", posts[0], address(0));
        let found = txids(&index.all(url, 100));
        assert_eq!(found, reading_order(&shown, posts[0]), "seed {seed}");
    }
}
