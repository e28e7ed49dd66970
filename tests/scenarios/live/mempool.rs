//! The pending layer equals the node's mempool, at a bounded cost.

use memo_testkit::{Account, ChainBuilder, Fault, Host, NodeConfig, SimNode, TxIndex, Txid};
use serde_json::{Value, json};

use super::stage::{Stage, actions, address, people, with_zmq};
use crate::support::{POST, SET_NAME, alice};

fn name_of(stage: &Stage, account: &Account) -> Value {
    stage
        .host
        .json(&format!("/v1/accounts/{}", address(account)))["name"]
        .take()
}

/// Two names, of which the second descends from the first only through a payment.
fn rename_twice(chain: &mut ChainBuilder, account: &Account) -> [Txid; 3] {
    [
        chain.memo(account, SET_NAME, &[b"old"]),
        chain.tx(account).pay(&Account::new(9), 1000).send(),
        chain.memo(account, SET_NAME, &[b"new"]),
    ]
}

#[test]
fn displaced_and_evicted_transactions_are_retracted() {
    let [alice, bob] = people();
    let mut stage = Stage::new();
    let mut stream = stage.listen("");
    let (displaced, child) = (stage.post(&alice, "rivalled"), stage.post(&alice, "child"));
    let evicted = stage.post(&bob, "evicted");
    stream.until_action("pending", evicted);

    stage.evict(evicted);
    let events = stream.until_action("retracted", evicted);
    assert_eq!(events[0].data["text"], "evicted");

    // The rival is no Memo transaction, so only the mempool's list tells of it.
    (stage.chain.double_spend(&alice, displaced).pay(&bob, 1000)).send();
    stage.mine();
    assert_eq!(
        actions(&stream.until_block(stage.fence())),
        [("retracted", child), ("retracted", displaced)]
    );
    assert_eq!(stage.host.json("/v1/posts")["items"], json!([]));
}

#[test]
fn a_child_that_is_heard_of_first_still_follows_its_ancestors() {
    for txindex in [TxIndex::On, TxIndex::Off, TxIndex::Building] {
        let [alice, bob] = people();
        let mut stage = Stage::unpolled(NodeConfig {
            txindex,
            ..with_zmq()
        });
        let mut stream = stage.listen("");
        let first = stage.post(&bob, "starts the sequence");
        stream.until_action("pending", first);

        let [old, payment, new] = rename_twice(&mut stage.chain, &alice);
        for (txid, lost_share) in [(old, 1.0), (payment, 1.0), (new, 0.0)] {
            stage.node.drop_zmq_messages(lost_share, 0);
            stage.node.add_to_mempool(&stage.chain.transaction(txid));
        }
        let events = stream.until_action("pending", new);
        assert_eq!(actions(&events), [("pending", old), ("pending", new)]);
        assert_eq!(name_of(&stage, &alice), "new");

        // One input is mined and one is an ordinary transaction in the mempool.
        let payment = stage.chain.tx(&bob).pay(&alice, 5000).send();
        let coin = stage.chain.coin(payment, 0);
        let post = stage.chain.tx(&alice).spend(coin).fresh_coin();
        let post = post.memo(POST, &[b"two inputs"]).send();
        stage.broadcast();
        let data = &stream.until_action("pending", post)[0].data;
        assert_eq!(data["author"]["address"], address(&alice), "{txindex:?}");
        assert_eq!(data["verified"], true);
    }
}

#[test]
fn ancestors_that_a_reorg_returns_go_before_what_was_pending() {
    for config in [with_zmq(), NodeConfig::default()] {
        let mut stage = Stage::start(config, |host| host);
        let [_, _, new] = rename_twice(&mut stage.chain, &alice());
        stage.chain.hold(new);
        stage.broadcast();
        stage.mine();
        assert_eq!(stage.status_of(new).unwrap(), "pending");

        stage.node.disconnect();
        stage.settle();
        assert_eq!(stage.host.status()["mempool"]["pending"], 2);
        assert_eq!(name_of(&stage, &alice()), "new");
    }
}

#[test]
fn an_ordinary_transaction_is_fetched_once_at_most() {
    let [alice, bob] = people();
    let mut stage = Stage::start(NodeConfig::default(), |host| host);
    stage.node.reset_counts();
    for round in 1..=3 {
        for _ in 0..40 {
            stage.chain.tx(&bob).pay(&alice, 1000).send();
        }
        stage.post(&alice, "after the payments");
        stage.fence();
        assert_eq!(stage.node.calls("getrawtransaction"), round * 41);
    }
    assert!(stage.node.calls("getrawmempool") >= 9);
}

#[test]
fn an_arrival_costs_the_same_calls_in_a_large_mempool() {
    let [alice, bob, carol] = people();
    let mut stage = Stage::unpolled(with_zmq());
    stage.post(&alice, "its change is spent next");
    stage.post_until_unlisted(&bob);
    let when_small = stage.post_until_unlisted(&alice);

    for _ in 0..400 {
        stage.chain.memo(&bob, POST, &[b"filler"]);
        stage.chain.tx(&carol).pay(&bob, 1000).send();
    }
    stage.broadcast();
    stage.settle();
    assert_eq!(stage.post_until_unlisted(&alice), when_small);
    assert_eq!(when_small, [("getmempoolentry".into(), 1)].into());
    assert!(stage.host.status()["mempool"]["pending"].as_u64() > Some(400));
}

#[test]
fn the_mempool_is_left_alone_while_catching_up() {
    let mut chain = ChainBuilder::new(1);
    chain.mine_empty(300);
    let node = SimNode::start(with_zmq(), chain.blocks());
    node.inject(Fault::Hang.only("getblock"));
    let mut host = Host::new(&node);
    host.start();
    host.wait_for("ZMQ's messages", |host| {
        let txid = chain.memo(&alice(), POST, &[b"early"]);
        node.add_to_mempool(&chain.transaction(txid));
        (host.status()["zmq"]["messages"].as_u64() > Some(10) && node.calls("getblock") > 0)
            .then_some(())
    });

    assert_eq!(host.status()["mempool"]["state"], "loading");
    for method in ["getrawmempool", "getmempoolentry", "getrawtransaction"] {
        assert_eq!(node.calls(method), 0, "{method}");
    }
    node.clear_faults();
    host.wait_for_mempool(&node);
    assert!(host.status()["mempool"]["pending"].as_u64() > Some(10));
}

#[test]
fn past_the_bound_actions_wait_for_their_block_and_health_says_so() {
    let mut stage = Stage::start(with_zmq(), |host| host.with("MAX_PENDING", 3));
    let posts = [(); 5].map(|()| stage.post(&alice(), "one of five"));
    stage.wait_for_status("/mempool/overflowing", 2);
    stage.wait_for_status("/mempool/pending", 3);

    let health = stage.host.json("/health");
    assert_eq!(health["mempool"]["state"], "full");
    let shown = posts.map(|post| stage.status_of(post).is_some());
    assert_eq!(shown, [true, true, true, false, false]);

    stage.mine();
    assert!(posts.iter().all(|&post| stage.status_of(post).is_some()));
    let next = stage.post(&alice(), "there is room again");
    stage.settle();
    assert_eq!(stage.status_of(next).unwrap(), "pending");
}

#[test]
fn status_reports_zmq_and_the_lag_of_both_paths() {
    let mut stage = Stage::unpolled(with_zmq());
    stage.post(&alice(), "hello");
    stage.settle();
    stage.mine();
    for path in ["/health", "/v1/status"] {
        let report = stage.host.json(path);
        assert_eq!(report["zmq"]["state"], "connected");
        assert_eq!(report["lag"]["blocks"], 0);
        for figure in [
            "/lag/blockMs",
            "/lag/pendingMs",
            "/zmq/silentMs",
            "/mempool/ageMs",
        ] {
            assert!(report.pointer(figure).unwrap().is_u64(), "{figure}");
        }
    }
}

#[test]
fn nothing_overtakes_an_action_that_overflowed() {
    let mut stage = Stage::start(with_zmq(), |host| host.with("MAX_PENDING", 2));
    let [viewer, pest, other] = people();
    let fillers = [(); 2].map(|()| stage.post(&other, "filler"));
    stage.settle();
    let mute = stage.act(&viewer, 0x16, &[&pest.key_hash()]);
    stage.wait_for_status("/mempool/overflowing", 1);

    stage.chain.hold(mute);
    stage.mine();
    assert!(
        fillers
            .iter()
            .all(|&post| stage.status_of(post).unwrap() == "confirmed")
    );
    stage.post(&pest, "muted");
    stage.settle();
    let feed = stage
        .host
        .json(&format!("/v1/posts?viewer={}", address(&viewer)));
    assert_eq!(feed["items"].as_array().unwrap().len(), fillers.len());
}
