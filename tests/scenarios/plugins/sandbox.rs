use std::thread;

use memo_testkit::plugins::hostile;
use memo_testkit::{Account, ChainBuilder, EventStream, Host};

use super::{fresh_digest, serving, stored};
use crate::support::{POST, assert_mentions, digest, mine_post, one_post, plugin, serve};

#[test]
fn a_candidate_that_misbehaves_ends_the_swap_and_names_the_transaction() {
    let (mut chain, _) = one_post();
    let trigger = mine_post(&mut chain, "boom").to_string();
    let node = serve(&chain);
    let host = Host::synced(&node);
    let before = (serving(&host), digest(&host));

    for (how, reason) in [
        ("trap", "unreachable"),
        ("loop", "fuel"),
        ("fill", "fuel"),
        ("memory", "memory"),
        ("stack", "stack"),
        ("key", "wrote a key"),
        ("value", "wrote a key"),
        ("keys", "allowance"),
        ("reads", "allowance"),
        ("archive", "may not read the archive"),
    ] {
        let outcome = plugin(&host, "swap", &hostile(&format!("apply={how}")));
        assert_mentions(outcome.error(), &[&trigger, reason]);
    }
    assert_eq!((serving(&host), digest(&host)), before);
    assert_eq!(host.get("/health").status, 200);
}

#[test]
fn the_active_plugin_failing_on_a_block_skips_nothing() {
    let (mut chain, first) = one_post();
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    plugin(&host, "swap", &hostile("apply=trap")).text();

    let trigger = mine_post(&mut chain, "boom");
    let later = mine_post(&mut chain, "later");
    chain.mine_empty(12);
    node.reorg(0, &chain.blocks()[3..]);
    let health = host.wait_for_health("stuck");
    assert_eq!(health.status, 503);
    assert_mentions(&health.body, &[&trigger.to_string()]);
    assert_eq!(stored(&host), [first]);
    assert_mentions(host.run(&["digest"]).error(), &["stuck"]);

    // The blocks were archived all the same.
    node.stop();
    host.restart();
    assert_eq!(host.status()["height"], 2);
    assert_mentions(
        plugin(&host, "check", &hostile("")).text(),
        &["replayed 3 transactions"],
    );
    plugin(&host, "swap", &hostile("apply=loop")).error();
    plugin(&host, "swap", &hostile("")).text();
    host.wait_for("the tip", |host| {
        (host.status()["height"] == chain.height()).then_some(())
    });
    assert!(stored(&host).contains(&trigger) && stored(&host).contains(&later));
    node.resume();
    host.wait_for_health("ok");
    assert_eq!(digest(&host), fresh_digest(&node, &hostile("")));
}

#[test]
fn a_failure_on_a_pending_transaction_sets_only_that_one_aside() {
    let (mut chain, _) = one_post();
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    plugin(&host, "swap", &hostile("apply=trap")).text();

    let texts = ["before", "boom", "after"];
    let [before, trigger, after] = [0, 1, 2].map(|index| {
        let txid = chain.memo(
            &Account::new(index as u32),
            POST,
            &[texts[index].as_bytes()],
        );
        node.add_to_mempool(&chain.transaction(txid));
        txid
    });
    host.wait_for_log(&format!("{trigger} is set aside"));
    host.wait_for("the others", |host| {
        stored(host).contains(&after).then_some(())
    });
    chain.hold(trigger);
    node.connect(&chain.mine());
    host.wait_for_tip(&node);
    assert!(stored(&host).contains(&before) && !stored(&host).contains(&trigger));
    assert_eq!(host.json("/health")["mempool"]["setAside"], 1);

    plugin(&host, "swap", &hostile("")).text();
    assert!(stored(&host).contains(&trigger));
}

#[test]
fn a_failing_query_costs_that_request_only() {
    let (chain, post) = one_post();
    let node = serve(&chain);
    let host = Host::synced(&node);
    plugin(&host, "swap", &hostile("")).text();

    for how in ["trap", "fill", "memory", "stack", "huge", "status"] {
        assert_eq!(host.get(&format!("/{how}")).status, 503, "{how}");
        assert_eq!(stored(&host), [post]);
    }
    assert_eq!(host.get("/cookie").header("set-cookie"), None);
    assert_eq!([host.json("/calls"), host.json("/calls")], [0, 0]);
}

#[test]
fn requests_that_run_out_of_fuel_stall_neither_readers_nor_blocks() {
    let (mut chain, _) = one_post();
    let node = serve(&chain);
    let host = Host::synced(&node);
    plugin(&host, "swap", &hostile("")).text();

    thread::scope(|scope| {
        let greedy = [(); 2].map(|()| scope.spawn(|| host.get("/loop")));
        let fresh = mine_post(&mut chain, "fresh");
        node.connect(chain.tip());
        while !stored(&host).contains(&fresh) {
            assert!(!greedy.iter().all(|request| request.is_finished()));
        }
        for reply in greedy.map(|request| request.join().unwrap()) {
            assert_eq!(
                (reply.status, reply.header("retry-after")),
                (503, Some("5"))
            );
            assert_mentions(&reply.body, &["fuel"]);
        }
    });
}

#[test]
fn events_that_cannot_be_told_become_a_reset() {
    for how in ["trap", "flood"] {
        let (mut chain, _) = one_post();
        let node = serve(&chain);
        let host = Host::synced(&node);
        plugin(&host, "swap", &hostile(&format!("announce={how}"))).text();
        let mut stream = EventStream::open(&host, "");

        mine_post(&mut chain, "boom");
        node.connect(chain.tip());
        stream.until(|event| event.name == "reset");
        let later = mine_post(&mut chain, "later");
        node.connect(chain.tip());
        stream.until_action("confirmed", later);
    }
}

#[test]
fn a_filter_that_cannot_be_renewed_sends_nothing() {
    let mut chain = ChainBuilder::new(1);
    let node = serve(&chain);
    let host = Host::synced(&node);
    plugin(&host, "swap", &hostile("subscribe=trap")).text();
    let mut stream = EventStream::open(&host, "");

    mine_post(&mut chain, "unfiltered");
    node.connect(chain.tip());
    let lines: Vec<_> = std::iter::from_fn(|| stream.paragraph())
        .flatten()
        .collect();
    assert!(!lines.iter().any(|line| line.contains("txid")), "{lines:?}");
    assert_eq!(host.get("/v1/events").status, 503);
}
