//! Streams that start far back, and the filter by tag.

use memo_testkit::{ChainBuilder, Event, EventStream, Host};

use super::assert_refused;
use crate::support::{mine_post, serve};

#[test]
fn a_stream_catches_up_from_any_height_or_id() {
    let mut chain = ChainBuilder::new(1);
    let mut posts = Vec::new();
    for text in [
        "#Tea, early",
        "no tag: example.com/#tea",
        "later #tea",
        "#TEA at last",
    ] {
        chain.mine_empty(600);
        posts.push((mine_post(&mut chain, text), chain.height()));
    }
    let node = serve(&chain);
    let host = Host::synced(&node);
    let confirmed = |query: &str, id: Option<&str>| {
        let events = EventStream::resume(&host, query, id).until_block(node.tip());
        Vec::from_iter(events.into_iter().filter(|it| it.name == "confirmed"))
    };
    let txids = |events: &[Event]| Vec::from_iter(events.iter().flat_map(Event::txid));

    let all = confirmed("fromHeight=0&tag=%23tea", None);
    assert_eq!(txids(&all), [0, 2, 3].map(|it| posts[it].0));
    for (height, first) in [(posts[1].1, 1), (posts[1].1 + 1, 2)] {
        let expected = Vec::from_iter(posts[first..].iter().map(|it| it.0));
        assert_eq!(
            txids(&confirmed(&format!("fromHeight={height}"), None)),
            expected
        );
    }
    let id = all[0].id.as_deref();
    for query in ["catchUp=all&tag=tea", "fromHeight=0&tag=tea"] {
        assert_eq!(confirmed(query, id), all[1..]);
    }
    assert_eq!(
        EventStream::resume(&host, "", id).next().unwrap().name,
        "reset"
    );

    EventStream::open(&host, &format!("fromHeight={}", node.height() + 1));
    for (query, parameter) in [
        (format!("fromHeight={}", node.height() + 2), "fromHeight"),
        ("fromHeight=-1".into(), "fromHeight"),
        ("catchUp=some".into(), "catchUp"),
        ("lastEventId=nonsense".into(), "lastEventId"),
        (
            format!("catchUp=all&lastEventId=5-{}", "ab".repeat(32)),
            "lastEventId",
        ),
    ] {
        assert_refused(&host, &format!("/v1/events?{query}"), parameter);
    }
}
