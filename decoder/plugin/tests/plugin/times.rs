//! `since` and `until` on every list.

use crate::crowd::{Crowd, v1_searches};
use crate::harness::*;

#[test]
fn every_list_of_actions_keeps_to_a_range_by_the_time_that_it_shows() {
    let mut crowd = Crowd::of(20);
    crowd.index.open_mempool();
    crowd.visit();
    let lists = [
        crowd.v1_lists(),
        crowd.v1_rankings_and_thread(),
        v1_searches()[..1].into(),
    ];
    for url in lists
        .concat()
        .into_iter()
        .filter(|it| !it.ends_with("/topics"))
    {
        let all = crowd.index.all(&url, 100);
        let time = |it: &serde_json::Value| it["time"].as_u64().unwrap();
        let mut times = Vec::from_iter(all.iter().map(time));
        times.sort();
        let [early, late, last] = [3, times.len() - 4, times.len() - 1].map(|it| times[it]);
        for range in [early..late, early + 1..late + 1, late..last + 1, 0..last] {
            let expected =
                Vec::from_iter(all.iter().filter(|it| range.contains(&time(it))).cloned());
            let url = with_query(&url, format!("since={}&until={}", range.start, range.end));
            assert_eq!(crowd.index.all(&url, 4), expected, "{url}");
        }
    }
}

#[test]
fn a_time_may_be_written_in_any_usual_way() {
    let index = Crowd::of(12).index;
    let expected = index.all("/v1/posts?since=1600128000000", 100);
    assert_eq!(expected.len(), 7 * 4);
    for since in [
        "2020-09-15",
        "2020-09-15T00:00:00Z",
        "2020-09-15t00:00:00.000z",
        "2020-09-15%2000:00:00Z",
        "2020-09-15T05:30:00+05:30",
        "2020-09-14T23:00:00-01:00",
    ] {
        assert_eq!(
            index.all(format!("/v1/posts?since={since}"), 100),
            expected,
            "{since}"
        );
    }
}

#[test]
fn an_old_page_takes_about_the_reads_of_the_newest() {
    let index = Crowd::of(1000).index;
    let [newest, old] = ["", "&until=2020-10-01"].map(|query| {
        index.store.take_reads();
        assert_eq!(index.page(format!("/v1/posts?{query}"), 50, "").0.len(), 50);
        index.store.take_reads()
    });
    assert!(old < newest + 20, "{old} {newest}");
}
