//! Top posts.

use crate::harness::*;

#[test]
fn a_period_holds_the_posts_that_were_published_in_it() {
    let mut index = Index::default();
    let mut posts = Vec::new();
    for _ in 0..200 {
        index.next_block();
        posts.push(index.post(0, "text"));
    }
    for &post in &posts {
        index.like(1, post);
    }
    posts.reverse();
    for (period, blocks) in [("day", 6), ("week", 42), ("month", 180)] {
        let found = index.all(format!("/v1/posts/top?period={period}"), 25);
        assert_eq!(txids(&found), posts[..blocks], "{period}");
    }
}
