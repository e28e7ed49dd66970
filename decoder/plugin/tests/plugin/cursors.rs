//! `/v1` pages neither repeat nor skip while actions arrive.

use memo_testkit::Txid;
use serde_json::Value;

use crate::crowd::{self, Crowd};
use crate::harness::*;

/// What tells an item from the others of its list, and never changes.
fn identities(items: &[Value]) -> Vec<String> {
    let identity = |item: &Value| {
        ["txid", "address", "name"]
            .into_iter()
            .find_map(|field| item[field].as_str())
            .unwrap()
            .into()
    };
    items.iter().map(identity).collect()
}

fn pages_while(crowd: &Crowd, between_pages: impl Fn(&mut Crowd)) {
    for url in [crowd.v1_lists(), crowd::v1_searches()].concat() {
        let (mut crowd, mut found) = (crowd.clone(), Vec::new());
        let expected = identities(&crowd.index.all(&url, 100));
        assert!(expected.len() >= 12, "{url}");
        let mut next = Some(String::new());
        while let Some(cursor) = next {
            let items;
            (items, next) = crowd.index.page(&url, 2, &cursor);
            found.extend(identities(&items));
            between_pages(&mut crowd);
        }
        assert_eq!(found, expected, "{url}");
    }
}

#[test]
fn blocks_between_pages_change_nothing() {
    pages_while(&Crowd::of(12), |crowd| {
        crowd.index.next_block();
        crowd.visit();
    });
}

#[test]
fn pending_actions_between_pages_change_nothing() {
    let mut crowd = Crowd::of(12);
    crowd.index.open_mempool();
    (0..3).for_each(|_| crowd.visit());
    pages_while(&crowd, Crowd::visit);
}

#[test]
fn a_block_that_mines_some_pending_posts_loses_and_repeats_none() {
    let mut index = Index::default();
    let old = index.post(0, "mined");
    index.open_mempool();
    let [a, b, c, d, e] = [(); 5].map(|()| index.post(0, "pending"));
    let (first, next) = index.page("/v1/posts", 2, "");
    assert_eq!(txids(&first), [e, d]);

    index.next_block_without(&[a, c, e]);
    assert_eq!(txids(&index.all_from("/v1/posts", 1, next)), [c, a, b, old]);
    assert_eq!(txids(&index.all("/v1/posts", 1)), [e, c, a, d, b, old]);
}

#[test]
fn mining_all_that_was_pending_between_pages_changes_nothing() {
    let mut crowd = Crowd::of(12);
    crowd.index.open_mempool();
    (0..7).for_each(|_| crowd.visit());
    pages_while(&crowd, |crowd| {
        crowd.index.next_block();
        crowd.visit();
    });
}

#[test]
fn more_pending_posts_than_a_cursor_can_list_are_paged_by_rank() {
    let mut index = Index::default();
    let mut posts = vec![index.post(0, "mined")];
    index.open_mempool();
    posts.extend((0..1500).map(|_| index.post(0, "pending")));
    posts.reverse();
    assert_eq!(txids(&index.all("/v1/posts", 70)), posts);
}

#[test]
fn pending_replies_come_once_in_a_thread_however_they_are_mined() {
    for (shown, mined) in (1..8).flat_map(|shown| (0..4).map(move |mined| (shown, mined))) {
        let mut index = Index::default();
        let root = index.post(0, "root");
        let [first, second] = [(); 2].map(|()| index.reply(1, root));
        index.open_mempool();
        let [a, b] = [(); 2].map(|()| index.reply(2, first));
        let [c, d, e] = [a, root, root].map(|parent| index.reply(3, parent));
        let url = format!("/v1/posts/{root}/thread");
        let (mut items, next) = index.page(&url, shown, "");

        index.next_block_without([&[][..], &[a, c], &[a, d], &[a, b, c, d, e]][mined]);
        items.extend(
            next.into_iter()
                .flat_map(|next| index.all_from(&url, 1, Some(next))),
        );
        let (mut found, mut expected) = (txids(&items), vec![first, second, a, b, c, d, e]);
        found.sort();
        expected.sort();
        assert_eq!(found, expected, "{shown} shown, case {mined}");
    }
}

#[test]
fn a_page_ends_early_rather_than_look_at_any_number_of_muted_posts() {
    let mut index = Index::default();
    index.act(0, MUTE, &[&hash(2)]);
    let wanted = index.post(1, "wanted");
    let _: Vec<Txid> = (0..6000).map(|_| index.post(2, "noise")).collect();

    let url = format!("/v1/posts?viewer={}", address(0));
    let (items, next) = index.page(&url, 10, "");
    assert!(items.is_empty());
    assert_eq!(txids(&index.all_from(&url, 10, next)), [wanted]);
}

#[test]
fn any_bytes_as_a_cursor_get_a_page_or_a_400() {
    let crowd = Crowd::of(12);
    let mut rng = fastrand::Rng::with_seed(1);
    for url in [
        crowd.v1_lists(),
        crowd.v1_rankings_and_thread(),
        crowd::v1_searches(),
    ]
    .concat()
    {
        let genuine = const_hex::decode(crowd.index.page(&url, 1, "").1.unwrap()).unwrap();
        for _ in 0..200 {
            let mut cursor = genuine.clone();
            cursor.resize(cursor.len() + [0, 0, 4, 12, 16][rng.usize(..5)], 0);
            for _ in 0..rng.usize(1..4) {
                let start = rng.usize(..cursor.len());
                let (length, byte) = (rng.usize(1..13), [0, 1, 0xff, rng.u8(..)][rng.usize(..4)]);
                cursor
                    .iter_mut()
                    .skip(start)
                    .take(length)
                    .for_each(|it| *it = byte);
            }
            let cursor = const_hex::encode(cursor);
            let (status, body) = crowd
                .index
                .get(with_query(&url, format!("limit=3&cursor={cursor}")));
            assert!(
                status == 200 || status == 400 && body.contains("cursor"),
                "{url} {cursor}"
            );
        }
    }
}
