//! A client that polls pays little for what has not changed.

use std::process::{Command, Stdio};

use memo_testkit::plugins::first_release;
use memo_testkit::script::wire;
use memo_testkit::{Crowd, Host, Nginx, free_port, skip};

use super::stage::{Stage, address, people};
use crate::support::{POST, alice, assert_mentions, metrics, one_post, serve, swap};

/// A parameter that no route knows makes a URL one that the cache has not seen.
#[test]
fn a_cached_reply_is_the_computed_one_through_every_kind_of_change() {
    let (mut stage, mut rng, mut crowd) =
        (Stage::new(), fastrand::Rng::with_seed(1), Crowd::new(1, 3));
    let accounts = people::<3>();
    let [reader, other, _] = accounts.each_ref().map(address);
    let urls = [
        "/v1/posts?limit=9".into(),
        format!("/v1/posts?viewer={reader}"),
        format!("/v1/accounts/{other}?viewer={reader}"),
        format!("/v1/accounts/{reader}/notifications?limit=5"),
        "/v1/stats?since=0".into(),
        "/v1/nothing?x=y".into(),
        "/posts/recent?limit=3".into(),
    ];
    let (mut former, mut changes) = (urls.each_ref().map(|_| String::new()), 0);
    for round in 0..120 {
        match round % 40 {
            20 => swap(&stage.host, &first_release()),
            25 => _ = stage.host.run(&["plugin", "rollback"]).text(),
            _ => {}
        }
        let hide = |host: &Host, verb| _ = host.run(&["hide", verb, &other]).text();
        match rng.u8(..7) {
            0 => _ = stage.mine(),
            1 => {
                let txid = stage.post(&accounts[2], "evicted");
                stage.settle();
                urls.iter().for_each(|it| _ = stage.host.get(it));
                stage.evict(txid);
            }
            2 => {
                stage.mine();
                let mut rival = stage.chain.fork();
                stage.post(&accounts[2], "orphaned");
                stage.mine();
                urls.iter().for_each(|it| _ = stage.host.get(it));
                rival.memo(&accounts[2], 0x02, &[b"in its place"]);
                rival.mine();
                rival.mine();
                stage.switch_to(rival);
                stage
                    .node
                    .mempool()
                    .into_iter()
                    .for_each(|it| stage.node.remove_from_mempool(it));
            }
            3 => _ = stage.act(&accounts[0], 0x16 + rng.u8(..2), &[&accounts[1].key_hash()]),
            4 => {}
            _ => {
                crowd.act(&mut stage.chain);
                stage.broadcast();
            }
        }
        stage.settle();
        for (step, verb) in [None, Some("add"), Some("remove")]
            .into_iter()
            .enumerate()
            .take(if round % 6 == 0 { 3 } else { 1 })
        {
            verb.inspect(|it| hide(&stage.host, it));
            for (url, former) in urls.iter().zip(&mut former) {
                let [cached, computed] = [url.clone(), format!("{url}&unseen={round}.{step}")]
                    .map(|it| stage.host.get(&it));
                assert_eq!(
                    (cached.status, &cached.body),
                    (computed.status, &computed.body),
                    "{url} in round {round}"
                );
                assert_eq!(stage.host.get(url).body, cached.body);
                changes += usize::from(std::mem::replace(former, cached.body) != *former);
            }
        }
    }
    assert!(
        changes > 200 && metrics(&stage.host)["replies_cached_total"] > 800.0,
        "{changes}"
    );
}

#[test]
fn a_crowd_costs_one_computation_while_nothing_changes() {
    let mut stage = Stage::new();
    stage.post(&alice(), "popular");
    stage.settle();
    let before = metrics(&stage.host)["replies_computed_total"];
    for _ in 0..3 {
        // The host looks at the node again, and finds nothing new.
        let polls = stage.node.calls("getrawmempool");
        stage.host.wait_for("two polls", |_| {
            (stage.node.calls("getrawmempool") > polls + 2).then_some(())
        });
        std::thread::scope(|scope| {
            (0..20).for_each(|_| _ = scope.spawn(|| stage.host.json("/v1/posts")));
        });
    }
    assert_eq!(metrics(&stage.host)["replies_computed_total"] - before, 1.0);
}

#[test]
fn an_etag_holds_on_any_replica_until_the_reply_changes() {
    let mut stage = Stage::new();
    stage.post(&alice(), "mined");
    stage.mine();
    let first = stage.host.get("/v1/posts");
    let tag = first.header("etag").unwrap();
    let revalidate = |host: &Host| host.request("GET", "/v1/posts", &[("if-none-match", tag)]);

    for host in [&stage.host, &Host::synced(&stage.node)] {
        let reply = revalidate(host);
        assert_eq!((reply.status, reply.body.as_str()), (304, ""));
        assert_eq!(reply.header("etag"), Some(tag));
    }
    stage.post(&alice(), "pending");
    stage.settle();
    let changed = revalidate(&stage.host);
    assert_eq!(changed.status, 200);
    assert_ne!(changed.header("etag"), Some(tag));
    assert_eq!(stage.host.get("/v1/posts/abc").header("etag"), None);
}

#[test]
fn a_reply_is_gzipped_for_those_who_ask() {
    let mut stage = Stage::new();
    for _ in 0..10 {
        stage.post(&alice(), "much the same");
    }
    stage.settle();
    let plain = stage.host.get("/v1/posts");
    assert_eq!(plain.header("content-encoding"), None);

    let agent = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
    let request = agent.get(format!("{}/v1/posts", stage.host.url()));
    let mut packed = request.header("accept-encoding", "gzip").call().unwrap();
    assert_eq!(packed.headers()["content-encoding"], "gzip");
    assert_eq!(packed.headers()["vary"], "Origin, Accept-Encoding");
    let file = stage.host.folder().join("reply.gz");
    let bytes = packed.body_mut().read_to_vec().unwrap();
    assert!(bytes.len() < plain.body.len() / 2);
    std::fs::write(&file, bytes).unwrap();
    let unpacked = Command::new("gzip")
        .arg("-dc")
        .arg(file)
        .stderr(Stdio::inherit())
        .output();
    assert_eq!(unpacked.unwrap().stdout, plain.body.as_bytes());
}

#[test]
fn a_proxy_keeps_only_lists_that_name_nobody_and_only_if_it_is_allowed() {
    let (mut chain, old) = one_post();
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    assert_eq!(
        host.get("/v1/posts").header("cache-control"),
        Some("no-cache")
    );
    host.set("SHARED_CACHE_SECONDS", 60);
    host.restart();
    host.wait_for_tip(&node);

    let control = |url| host.get(url).header("cache-control").map(String::from);
    assert_eq!(
        control("/v1/polls").unwrap(),
        "public, max-age=0, s-maxage=60"
    );

    let address = format!("127.0.0.1:{}", free_port());
    let proxy = Host::at(&format!("http://{address}"));
    let site = format!(
        "proxy_cache_path cache keys_zone=memo:1m;
        server {{ listen {address}; location / {{ proxy_pass {}; proxy_cache memo; }} }}",
        host.url()
    );
    // Without workers, so that it may write in its folder.
    let Some(_nginx) = Nginx::start(proxy.folder(), "master_process off;", &site, &address) else {
        return skip("nginx is not installed");
    };
    let me = alice().address("bchreg");
    let own = [
        format!("/v1/posts?viewer={me}"),
        format!("/v1/accounts/{me}/posts"),
        format!("/v1/posts/{old}/thread"),
        "/posts/recent".into(),
    ];
    let before = proxy.json("/v1/posts");
    own.iter().for_each(|url| _ = proxy.json(url));

    let post = chain.memo(&alice(), POST, &[b"mine"]);
    let reply = chain.memo(&alice(), 0x03, &[&wire(old), b"mine too"]);
    (chain.pending().iter()).for_each(|it| node.add_to_mempool(it));
    host.wait_for_mempool(&node);
    assert_eq!(proxy.json("/v1/posts"), before);
    assert_ne!(host.json("/v1/posts"), before);
    for (url, txid) in own.iter().zip([post, post, reply, post]) {
        assert_mentions(&proxy.get(url).body, &[&txid.to_string()]);
    }
}

#[test]
fn no_setting_lets_a_proxy_keep_sales_or_anything_for_over_a_minute() {
    let node = serve(&one_post().0);
    let mut host = Host::new(&node)
        .with("PLUGIN_FEATURES", "tokens")
        .with("PLUGIN_SETTING", "SHARED_CACHE_SECONDS=3600");
    host.sync(&node);
    let control = |url| host.get(url).header("cache-control").unwrap().to_owned();
    assert_eq!(control("/v1/posts"), "public, max-age=0, s-maxage=60");
    assert_eq!(control("/v1/sales"), "no-cache");
}
