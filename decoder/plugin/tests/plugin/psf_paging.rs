//! PSF's lists: full pages, exact totals, and the stated caps.

use serde_json::json;

use crate::crowd::{self, Crowd};
use crate::harness::*;

#[test]
fn pages_of_any_size_make_the_same_list() {
    let mut crowd = Crowd::of(10);
    crowd.index.open_mempool();
    (0..3).for_each(|_| crowd.visit());
    for (url, field) in crowd::psf_lists() {
        let whole = crowd.index.all_psf(&url, field, 100);
        assert!(whole.len() >= 10, "{url}");
        for limit in [1, 3, whole.len()] {
            assert_eq!(crowd.index.all_psf(&url, field, limit), whole, "{url}");
        }
        let beyond = crowd
            .index
            .json(format!("{url}?offset=99999999999999999999999"));
        assert_eq!(beyond[field], json!([]), "{url}");
        assert_eq!(beyond["pagination"]["hasMore"], false, "{url}");
    }
}

#[test]
fn a_block_of_thousands_of_notifications_pages_without_loss() {
    let mut index = Index::default();
    let post = index.post(0, "text");
    let mut likes: Vec<_> = (1..=4500).map(|user| index.like(user, post)).collect();
    let url = format!("/posts/notifications/{}", address(0));
    assert_eq!(index.json(&url)["pagination"]["total"], 600);

    let mut found = txids(&index.all_psf(&url, "notifications", 100));
    found.sort();
    likes.sort();
    assert!(found == likes);
}

#[test]
fn the_notification_window_applies_to_the_action_and_not_to_its_post() {
    let mut index = Index::default();
    index
        .settings
        .push(("NOTIFICATION_BLOCK_WINDOW".into(), "2".into()));
    let post = index.post(0, "old");
    let likes = [1, 2, 3, 4, 5].map(|user| {
        index.next_block();
        index.like(user, post)
    });
    let found = index.all_psf(
        format!("/posts/notifications/{}", address(0)),
        "notifications",
        9,
    );
    assert_eq!(txids(&found), [likes[4], likes[3], likes[2]]);
}

#[test]
fn a_whole_list_over_the_limit_is_refused_and_not_cut_short() {
    let mut index = Index::default();
    let follows: Vec<_> = (0..=200_000_u128)
        .map(|number| memo(FOLLOW, &[&[&number.to_be_bytes()[..], &[0; 4]].concat()]))
        .collect();
    let url = format!("/follow/following/{}", address(0));
    for outputs in follows[1..].chunks(25_000) {
        index.send(0, outputs);
    }
    assert_eq!(list(&index.json(&url)["following"]).len(), 200_000);

    index.send(0, &follows[..1]);
    let (status, body) = index.get(&url);
    assert!(status == 422 && body.contains("200000"), "{status}");
}
