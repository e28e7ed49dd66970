//! Health, liveness, metrics and logs.

use memo_testkit::{EventStream, Fault, Host, Topic};
use serde_json::Value;

use crate::support::{
    POST, alice, assert_mentions, metrics, mine_post, one_post, post_text, serve, text,
};

#[track_caller]
fn assert_ill_but_alive(host: &mut Host, status: &str, reason: &str) {
    let health = host.wait_for_health(status);
    assert_eq!(health.status, 503);
    assert_mentions(text(&health.json()["reason"]), &[reason]);
    assert_eq!(host.get("/health/live").status, 200);
    assert_eq!(metrics(host)["healthy"], 0.0);
}

#[test]
fn health_is_503_with_the_reason_until_the_tip_is_served() {
    let node = serve(&one_post().0);
    node.stop();
    let mut host = Host::new(&node);
    host.start();
    assert_ill_but_alive(&mut host, "nodeUnreachable", "cannot reach");
    node.inject(Fault::Hang.only("getblock"));
    node.resume();
    assert_ill_but_alive(&mut host, "catchingUp", "height 2");
    node.clear_faults();
    host.wait_for_tip(&node);
    assert_eq!(host.json("/health")["status"], "ok");
}

#[test]
fn absent_zmq_a_failing_mempool_and_an_old_tip_are_reported_and_healthy() {
    let node = serve(&one_post().0);
    node.configure(|config| config.zmq_topics = vec![Topic::RawTx]);
    let mut host = Host::new(&node).with("ZMQ_PORT", memo_testkit::free_port());
    node.inject(Fault::FullQueue.only("getrawmempool"));
    host.sync(&node);
    let health = host.wait_for("the mempool to fail", |host| {
        Some(host.json("/health")).filter(|it| it["mempool"]["state"] == "failing")
    });
    assert_eq!(health["zmq"]["state"], "disconnected");
    assert!(health["tipAgeSeconds"].as_u64().unwrap() > 365 * 86_400);
}

#[test]
fn a_node_that_hangs_shows_in_health_and_costs_only_time() {
    let (mut chain, old) = one_post();
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    node.inject(Fault::Hang);
    assert_ill_but_alive(&mut host, "nodeUnreachable", "timeout");
    assert_eq!(post_text(&host, old).unwrap(), "hello");

    let new = mine_post(&mut chain, "while it hung");
    node.connect(chain.tip());
    node.clear_faults();
    host.wait_for_tip(&node);
    assert_eq!(post_text(&host, new).unwrap(), "while it hung");
    assert_eq!(host.get("/health").status, 200);
}

#[test]
fn a_lasting_failure_is_logged_even_just_after_a_brief_one() {
    let node = serve(&one_post().0);
    let mut host = Host::synced(&node);
    node.inject(Fault::FullQueue.times(1).only("getblockchaininfo"));
    host.wait_for_log("the node answers again");
    node.inject(Fault::WarmingUp.only("getblockchaininfo"));
    assert_mentions(&host.wait_for_log("warming up"), &["WARN"]);
}

#[test]
fn metrics_count_what_happened() {
    let (mut chain, _) = one_post();
    chain.memo(&alice(), 0x04, &[b"not a txid"]);
    chain.mine();
    let node = serve(&chain);
    node.reorg(0, &chain.fork().mine_empty(1));
    let mut host = Host::synced(&node);
    node.reorg(1, &chain.mine_empty(9));
    let pending = chain.memo(&alice(), POST, &[b"pending"]);
    node.add_to_mempool(&chain.transaction(pending));
    host.wait_for_mempool(&node);
    let _stream = EventStream::open(&host, "");
    assert_eq!(host.get("/no/such/route").status, 404);

    let found = metrics(&host);
    let exact = [
        ("healthy", 1),
        ("height", 12),
        ("final_height", 2),
        ("node_height", 12),
        ("lag_blocks", 0),
        ("blocks_total", 14),
        ("transactions_scanned_total", 16),
        ("transactions_kept_total", 2),
        ("reorgs_total", 1),
        ("rejections_total", 1),
        ("mempool_pending", 1),
        ("subscribers", 1),
    ];
    for (name, value) in exact {
        assert_eq!(found.get(name), Some(&value.into()), "{name}");
    }
    for name in [
        r#"rpc_duration_seconds_count{method="getblock"}"#,
        r#"request_duration_seconds_count{status="200"}"#,
        r#"request_duration_seconds_count{status="404"}"#,
        r#"plugin_fuel_total{call="apply"}"#,
        r#"plugin_fuel_total{call="query"}"#,
        "disk_used_bytes",
        "disk_free_bytes",
    ] {
        assert!(found.get(name) > Some(&0.0), "{name}: {found:#?}");
    }
}

#[test]
fn json_logs_are_an_object_a_line_to_the_last_error() {
    let (chain, post) = one_post();
    let node = serve(&chain);
    let mut host = (Host::new(&node).with("LOG_FORMAT", "json")).with("DEBUG_LEVEL", 1);
    host.sync(&node);
    node.inject(Fault::Expired);
    let outcome = host.wait_for_exit();
    assert_eq!(outcome.status.code(), Some(1));

    let lines: Vec<Value> = (outcome.stderr.lines())
        .map(|line| serde_json::from_str(line).expect(line))
        .collect();
    for line in &lines {
        let fields = ["timestamp", "level", "message"];
        assert!(fields.iter().all(|it| line[it].is_string()), "{line}");
    }
    let last = lines.last().unwrap();
    assert_eq!(last["level"], "ERROR");
    assert_mentions(text(&last["message"]), &["expired"]);
    assert_mentions(&outcome.stderr, &[&post.to_string()]);
    assert!(!outcome.stderr.contains(&node.config().password));
}

#[test]
fn each_stage_tells_its_time_and_its_queue() {
    let (mut chain, _) = one_post();
    chain.mine_empty(12);
    let node = serve(&chain);
    node.inject(Fault::Hang.only("getblock"));
    let mut host = Host::new(&node);
    host.start();
    let of = |host: &Host, name: &str, stage: &str| {
        (metrics(host).get(&format!(r#"stage_{name}{{stage="{stage}"}}"#))).copied()
    };
    host.wait_for("a queue", |host| {
        of(host, "queue", "fetch").filter(|&it| it > 0.0)
    });
    assert_eq!(of(&host, "seconds_total", "apply"), None);
    node.clear_faults();
    host.wait_for_tip(&node);

    let mut events = EventStream::open(&host, "");
    let post = chain.memo(&alice(), POST, &[b"new"]);
    node.add_to_mempool(&chain.transaction(post));
    events.until_action("pending", post);
    for stage in "fetch resolve archive read apply commit mempool announce query".split(' ') {
        assert!(of(&host, "seconds_total", stage) > Some(0.0), "{stage}");
        host.wait_for(stage, |host| {
            (of(host, "queue", stage) == Some(0.0)).then_some(())
        });
    }
    for stage in ["fetch", "read", "commit", "query"] {
        assert!(
            of(&host, "wait_seconds_total", stage) > Some(0.0),
            "{stage}"
        );
    }
}
