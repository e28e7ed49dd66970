//! Very large answers come within a request's limits.

use memo_testkit::script::wire;
use memo_testkit::{Account, ChainBuilder, Host, Reply};

use crate::support::{POST, alice, one_post, serve, text, txids};

const REPLY: u8 = 0x03;
const LIKE: u8 = 0x04;
const POLL: u8 = 0x10;
const VOTE: u8 = 0x14;
const MANY: usize = 100_000;

/// Of a request's limits, only the deadline depends on what else the machine is doing.
fn get_in_time(host: &mut Host, url: &str) -> Reply {
    host.wait_for(url, |host| {
        Some(host.get(url)).filter(|reply| !reply.body.ends_with("ran out of time"))
    })
}

#[test]
fn a_hundred_thousand_likes_before_their_post_count_when_it_comes() {
    let mut chain = ChainBuilder::new(1);
    let post = chain.memo(&alice(), POST, &[b"late"]);
    chain.hold(post);
    for like in 0..MANY {
        let liker = Account::new(1 + like as u32 % 1000);
        chain
            .tx(&liker)
            .memo(LIKE, &[&wire(post)])
            .pay(&alice(), 600)
            .send();
        if like % 5000 == 4999 {
            chain.mine();
        }
    }
    chain.release(post);
    chain.mine();
    let node = serve(&chain);
    let host = Host::synced(&node);

    let shown = host.json(&format!("/v1/posts/{post}"));
    assert_eq!(shown["height"], chain.height());
    assert_eq!(shown["counts"]["likes"], 1000);
    assert_eq!(shown["tips"], 600 * MANY);
    assert_eq!(host.json("/posts/recent")["posts"][0]["likeCount"], MANY);
    let notices = host.json(&format!(
        "/v1/accounts/{}/notifications",
        alice().address("bchreg")
    ));
    assert_eq!(notices["items"][49]["satoshis"], 600);
}

#[test]
fn a_reply_chain_a_hundred_thousand_deep_is_answered_on_both_apis() {
    let (mut chain, root) = one_post();
    let mut posts = vec![root];
    for depth in 0..MANY {
        posts.push(chain.memo(&alice(), REPLY, &[&wire(posts[depth]), b"deeper"]));
        if depth % 5000 == 4999 {
            chain.mine();
        }
    }
    let node = serve(&chain);
    let mut host = Host::synced(&node);

    let tree = get_in_time(&mut host, &format!("/posts/{root}/thread"));
    // No JSON parser here takes this depth.
    assert_eq!(tree.status, 200, "{}", tree.body);
    let nodes = tree.body.split(r#"{"txid":""#).skip(1);
    assert!(
        nodes
            .map(|node| &node[..64])
            .eq(posts.iter().map(ToString::to_string))
    );
    assert!(
        tree.body
            .ends_with(&format!("[{}}}", "]}".repeat(posts.len())))
    );

    let url = format!("/v1/posts/{root}/thread?limit=100");
    let next = host.json(&format!("{url}&cursor={}", text(&host.json(&url)["next"])));
    assert_eq!(txids(&next["items"]), posts[101..201]);
    let last = host.json(&format!("/v1/posts/{}", posts[MANY]));
    assert_eq!(txids(&last["ancestors"]), posts[MANY - 50..MANY]);
}

#[test]
fn psf_gives_a_poll_whole_up_to_the_stated_limit() {
    let mut chain = ChainBuilder::new(1);
    let poll = chain.memo(&alice(), POLL, &[&[1], &[0], b"why?"]);
    let votes = (0..20_000).fold(chain.tx(&alice()), |tx, _| tx.memo(VOTE, &[&wire(poll)]));
    votes.send();
    chain.mine();
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    let url = format!("/polls/{poll}");
    assert_eq!(
        txids(&get_in_time(&mut host, &url).json()["votes"]).len(),
        20_000
    );

    chain.memo(&alice(), VOTE, &[&wire(poll)]);
    node.connect(&chain.mine());
    host.wait_for_tip(&node);
    assert_eq!(host.get(&url).status, 422);
}

#[test]
fn a_page_of_the_largest_posts_is_answered() {
    let (mut chain, _) = one_post();
    // JSON writes each of these bytes as six.
    for _ in 0..16 {
        chain.memo(&alice(), POST, &[&vec![1; 999_000]]);
        chain.mine();
    }
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    for (url, list) in [("/posts/recent", "posts"), ("/v1/posts", "items")] {
        assert_eq!(txids(&get_in_time(&mut host, url).json()[list]).len(), 17);
    }
}
