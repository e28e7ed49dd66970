//! Which events a subscriber gets.

use memo_testkit::{EventStream, Fault, Txid};

use super::stage::{FOLLOW, MUTE, Stage, TOPIC_MESSAGE, UNMUTE, actions, address, people};
use crate::support::POST;

fn all_as(name: &'static str, txids: &[Txid]) -> Vec<(&'static str, Txid)> {
    txids.iter().map(|&txid| (name, txid)).collect()
}

#[test]
fn each_filter_selects_its_actions_at_every_stage() {
    let [alice, bob, carol] = people();
    let mut stage = Stage::new();
    let root = stage.post(&alice, "root");
    stage.act(&carol, FOLLOW, &[&bob.key_hash()]);
    stage.mine();
    stage.mine_empty(10);
    let (start, mut rival) = (stage.tip_id(), stage.chain.fork());

    let reply = stage.reply(&bob, root);
    let nested = stage.reply(&carol, reply);
    let like = stage.like(&alice, nested);
    let news = stage.act(&bob, TOPIC_MESSAGE, &[b"good news", b"hello"]);
    let art = stage.act(&carol, TOPIC_MESSAGE, &[b"art", b"hello"]);
    let follow = stage.act(&bob, FOLLOW, &[&alice.key_hash()]);
    stage.settle();

    let [alice_at, bob_at, carol_at] = [alice, bob, carol].each_ref().map(address);
    let cases = [
        (String::new(), vec![reply, nested, like, news, art, follow]),
        ("action=like".into(), vec![like]),
        ("action=like,follow".into(), vec![like, follow]),
        (format!("account={carol_at}"), vec![nested, art]),
        ("topic=good%20news".into(), vec![news]),
        ("topic=art&topic=good+news".into(), vec![news, art]),
        (format!("thread={root}"), vec![reply, nested, like]),
        (format!("thread={nested}"), vec![nested, like]),
        (format!("following={carol_at}"), vec![reply, news, follow]),
        (format!("notifications={alice_at}"), vec![reply, follow]),
        (format!("notifications={carol_at}"), vec![like]),
        (format!("account={bob_at}&action=reply"), vec![reply]),
        (format!("following={alice_at}"), vec![]),
    ];
    let mut streams = cases.each_ref().map(|(query, _)| stage.listen(query));
    let assert_heard = |streams: &mut [EventStream], fence, name| {
        for (stream, (query, expected)) in streams.iter_mut().zip(&cases) {
            let events = stream.until_block(fence);
            let (mut heard, mut expected) = (actions(&events), all_as(name, expected));
            heard.sort();
            expected.sort();
            assert_eq!(heard, expected, "{query}");
        }
    };
    assert_heard(&mut streams, stage.fence(), "pending");
    assert_heard(&mut streams, stage.mine(), "confirmed");
    let resume = |stage: &Stage, id: &str| {
        (cases.each_ref()).map(|(query, _)| EventStream::resume(&stage.host, query, Some(id)))
    };
    assert_heard(&mut resume(&stage, &start), stage.node.tip(), "confirmed");

    // With its ancestors gone too, an action must still reach those who were shown it.
    let orphaned = stage.tip_id();
    for author in [&alice, &bob, &carol] {
        rival.tx(author).pay(author, 1000).send();
    }
    rival.mine();
    stage.switch_to(rival);
    assert_eq!(stage.node.mempool(), []);
    let fence = stage.fence();
    assert_heard(&mut streams, fence, "retracted");
    assert_heard(&mut resume(&stage, &orphaned), fence, "retracted");
}

#[test]
fn pending_replies_that_go_together_are_all_retracted_in_their_thread() {
    let [alice, bob] = people();
    let mut stage = Stage::new();
    let root = stage.post(&alice, "root");
    stage.mine();
    let mut stream = stage.listen(&format!("thread={root}"));
    let reply = stage.reply(&bob, root);
    let nested = stage.reply(&bob, reply);
    stream.until_action("pending", nested);
    stream.until_block(stage.fence());

    stage.evict(reply);
    assert_eq!(
        actions(&stream.until_block(stage.fence())),
        all_as("retracted", &[nested, reply])
    );
}

#[test]
fn following_takes_in_a_later_follow_and_outlives_its_retraction() {
    let [alice, bob] = people();
    let mut stage = Stage::new();
    let mut stream = stage.listen(&format!("following={}", address(&alice)));
    stage.post(&bob, "before the follow");
    stage.mine();
    stream.until_block(stage.fence());

    let mut rival = stage.chain.fork();
    stage.act(&alice, FOLLOW, &[&bob.key_hash()]);
    let post = stage.post(&bob, "after it");
    stream.until_action("pending", post);

    for author in [&alice, &bob] {
        rival.tx(author).pay(author, 1000).send();
    }
    rival.mine();
    stage.switch_to(rival);
    let events = stream.until_block(stage.fence());
    assert_eq!(actions(&events), [("retracted", post)]);
}

#[test]
fn a_muted_author_never_flashes_up() {
    let [alice, bob, carol] = people();
    let mut stage = Stage::new();
    let root = stage.post(&alice, "root");
    stage.act(&alice, FOLLOW, &[&bob.key_hash()]);
    stage.mine();
    let alice_at = address(&alice);
    let mut streams = ["viewer", "following", "notifications"]
        .map(|filter| stage.listen(&format!("{filter}={alice_at}")));
    let mut everyone = stage.listen("");
    let start = stage.tip_id();

    // Made after subscribing, still pending, and with no pause before the posts.
    stage.act(&alice, MUTE, &[&bob.key_hash()]);
    let muted = stage.reply(&bob, root);
    let evicted = stage.reply(&bob, root);
    everyone.until_action("pending", evicted);
    let late = stage.listen(&format!("viewer={alice_at}"));
    let heard = stage.reply(&carol, muted);
    stage.evict(evicted);
    stage.settle();
    stage.mine();
    stage.mine_empty(10);
    let fence = stage.fence();
    let resumed = EventStream::resume(&stage.host, &format!("viewer={alice_at}"), Some(&start));

    assert!(actions(&everyone.until_block(fence)).contains(&("final", muted)));
    for (index, stream) in streams.iter_mut().chain(&mut [late, resumed]).enumerate() {
        let events = stream.until_block(fence);
        let is_by_bob = |event: &&memo_testkit::Event| {
            event.data["author"]["address"] == address(&bob)
                || event.data["item"]["parent"]["text"].is_string()
        };
        assert_eq!(events.iter().find(is_by_bob), None, "stream {index}");
        let wants_carol = ![1, 2].contains(&index);
        assert_eq!(actions(&events).contains(&("final", heard)), wants_carol);
    }

    stage.act(&alice, UNMUTE, &[&bob.key_hash()]);
    let again = stage.reply(&bob, root);
    for stream in &mut streams {
        stream.until_action("pending", again);
    }
}

#[test]
fn a_pending_mute_covers_a_block_that_is_served_with_it() {
    let [alice, bob] = people();
    let mut stage = Stage::new();
    let mut stream = stage.listen(&format!("viewer={}", address(&alice)));

    // A reorg returns the mute to the mempool, and mines the post, in one move.
    let mut rival = stage.chain.fork();
    let mute = stage.act(&alice, MUTE, &[&bob.key_hash()]);
    stream.until_block(stage.mine());
    let post = rival.memo(&bob, POST, &[b"muted all along"]);
    rival.mine();
    stage.switch_to(rival);

    let events = stream.until_block(stage.fence());
    assert_eq!(stage.status_of(post).unwrap(), "confirmed");
    assert_eq!(actions(&events), [("retracted", mute), ("pending", mute)]);
}

#[test]
fn a_viewer_gets_no_stream_until_the_mempool_is_read() {
    let mut stage = Stage::new();
    let [viewer] = people();
    let url = format!("/v1/events?viewer={}", address(&viewer));
    stage.node.inject(Fault::Hang.only("getrawmempool"));
    stage.host.restart();
    assert_eq!(stage.host.get(&url).status, 503);
    stage.listen("");

    stage.node.clear_faults();
    stage.settle();
    stage.listen(&url["/v1/events?".len()..]);
}
