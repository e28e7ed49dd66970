//! Work follows the action or the page, and not the size of the index.

use std::collections::BTreeSet;

use memo_testkit::script::wire;

use crate::crowd::{self, Crowd};
use crate::harness::*;

/// Reads and writes.
fn cost(index: &mut Index, transaction: &memo_plugin::contract::Transaction) -> (usize, usize) {
    index.store.take_reads();
    let writes = index.add(transaction);
    (index.store.take_reads(), writes)
}

fn reads(index: &Index, url: &str) -> usize {
    index.store.take_reads();
    index.json(url);
    index.store.take_reads()
}

#[test]
fn a_hundred_thousand_likes_before_their_post_each_cost_no_more_than_the_first() {
    let costs = [1, 100_000].map(|likes| {
        let mut index = Index::default();
        let post = index.sign(0, &[memo(POST, &[b"late"])]);
        let outputs = [memo(LIKE, &[&wire(id(&post))]), pay(0, 600), pay(1, 9)];
        let like_costs: BTreeSet<_> = (0..likes)
            .map(|liker| {
                let like = index.sign(2 + liker, &outputs);
                cost(&mut index, &like)
            })
            .collect();
        index.next_block();
        let post_cost = cost(&mut index, &post);

        let url = format!("/v1/posts/{}", id(&post));
        let shown = index.json(&url);
        assert_eq!(shown["counts"]["likes"], likes);
        assert_eq!(shown["tips"], 600 * likes);
        assert_eq!(
            index.json(format!("/v1/accounts/{}", address(0)))["tips"],
            600 * likes
        );
        let most = (like_costs.into_iter()).reduce(|a, b| (a.0.max(b.0), a.1.max(b.1)));
        (most, post_cost, reads(&index, &url))
    });
    assert_eq!(costs[0], costs[1]);
}

#[test]
fn replies_options_and_votes_before_their_target_leave_it_no_more_to_do() {
    let costs = [1, 1000].map(|voters| {
        let mut index = Index::default();
        let poll = index.sign(0, &[memo(POLL, &[&[1], &[1], b"why?"])]);
        let option = index.sign(0, &[memo(OPTION, &[&wire(id(&poll)), b"because"])]);
        for user in 1..=voters {
            index.act(user, VOTE, &[&wire(id(&option))]);
            index.act(user, OPTION, &[&wire(id(&poll)), b"mine"]);
            index.act(user, REPOST, &[&wire(id(&poll))]);
            index.reply(user, id(&poll));
        }
        let costs = [&option, &poll].map(|late| cost(&mut index, late).0);
        let shown = index.json(format!("/v1/polls/{}", id(&poll)));
        assert_eq!(shown["poll"]["options"][0]["votes"], voters);
        assert_eq!(shown["counts"]["replies"], voters);
        costs
    });
    assert_eq!(costs[0], costs[1]);
}

#[test]
fn a_page_takes_the_same_reads_from_a_chain_ten_times_longer() {
    let [short, long] = [300, 3000].map(|visitors| {
        let crowd = Crowd::of(visitors);
        let mut urls = Vec::new();
        for url in [crowd.v1_lists(), crowd.v1_rankings_and_thread()].concat() {
            let (items, next) = crowd.index.page(&url, 20, "");
            assert_eq!(items.len(), 20, "{url}");
            urls.push(with_query(&url, "limit=20"));
            urls.push(with_query(
                &url,
                format!("limit=20&cursor={}", next.unwrap()),
            ));
        }
        for (url, _) in crowd::psf_lists() {
            urls.extend([0, 40].map(|offset| format!("{url}?limit=20&offset={offset}")));
        }
        let counted = urls.into_iter().map(|url| (reads(&crowd.index, &url), url));
        counted.collect::<Vec<_>>()
    });
    for ((short, url), (long, _)) in short.into_iter().zip(long) {
        assert_eq!(short, long, "{url}");
    }
}

#[test]
fn a_following_feed_merges_five_thousand_accounts() {
    const FOLLOWEES: u32 = 5000;
    let mut index = Index::default();
    for followee in 1..=FOLLOWEES {
        index.act(0, FOLLOW, &[&hash(followee)]);
    }
    let mut rng = fastrand::Rng::with_seed(1);
    let mut expected = Vec::new();
    for _ in 0..200 {
        index.next_block();
        for _ in 0..100 {
            let author = rng.u32(..2 * FOLLOWEES);
            let post = index.post(author, "news");
            expected.extend(
                (1..=FOLLOWEES)
                    .contains(&author)
                    .then_some((index.height, post)),
            );
        }
    }
    let newest_first =
        |posts: &[_]| -> Vec<_> { posts.iter().rev().map(|&(_, txid)| txid).collect() };

    let feed = format!("/v1/accounts/{}/feed", address(0));
    assert_eq!(txids(&index.all(&feed, 100)), newest_first(&expected));
    expected.sort_by_cached_key(|(height, txid)| (*height, txid.to_string()));
    let psf_feed = format!("/posts/following/{}", address(0));
    let page = index.json(format!("{psf_feed}?offset=300"));
    assert_eq!(
        txids(list(&page["posts"])),
        newest_first(&expected)[300..400]
    );
    assert_eq!(page["pagination"]["total"], expected.len());

    // A row of the list and an account for each, and no scan for those with nothing on the page.
    assert!(reads(&index, &psf_feed) < 2 * FOLLOWEES as usize + 1500);
    // Half of all posts are by followees, so they need not be listed at all.
    assert!(reads(&index, &feed) < 1000);
    index.open_mempool();
    (1..=60).for_each(|followee| _ = index.post(followee, "pending"));
    let (_, next) = index.page(&feed, 50, "");
    for url in [feed.clone(), format!("{feed}?cursor={}", next.unwrap())] {
        assert!(reads(&index, &url) < 1000, "{url}");
    }
}

#[test]
fn a_following_feed_is_whole_with_many_quiet_followees_and_many_mutes() {
    const FOLLOWEES: u32 = 400;
    const MUTED: u32 = 200;
    let mut index = Index::default();
    for followee in 0..=FOLLOWEES {
        index.act(0, FOLLOW, &[&hash(followee)]);
    }
    for muted in 1..=MUTED {
        index.act(0, MUTE, &[&hash(muted)]);
    }
    let (mut rng, mut expected) = (fastrand::Rng::with_seed(1), Vec::new());
    for _ in 0..60 {
        index.next_block();
        index.post(0, "mine");
        for _ in 0..50 {
            let author = rng.u32(..10 * FOLLOWEES);
            let post = index.post(author, "news");
            expected.extend((MUTED + 1..=FOLLOWEES).contains(&author).then_some(post));
        }
    }
    expected.reverse();

    let feed = format!("/v1/accounts/{}/feed", address(0));
    for limit in [1, 20, 100] {
        assert_eq!(txids(&index.all(&feed, limit)), expected);
    }
}
