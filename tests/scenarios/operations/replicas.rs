//! Two replicas behind real nginx, with the configuration in `host/deploy`.

use std::path::Path;
use std::process::Command;

use memo_testkit::{ChainBuilder, GraphSocket, Host, Nginx, Timeline, Txid, free_port, skip};

use crate::support::{POST, alice, mine_post, serve, txids};

const SITE: &str = include_str!("../../../host/deploy/nginx.conf");

/// Only the addresses differ from the file's, and it serves plain HTTP too, for the tests' own
/// client. `None` if nginx is not installed.
fn start_nginx(folder: &Path, [port, tls_port]: [u16; 2], replicas: &[Host; 2]) -> Option<Nginx> {
    let certify = "req -x509 -newkey rsa:2048 -nodes -subj /CN=memo -keyout privkey.pem -out \
                       fullchain.pem";
    let mut openssl = Command::new("openssl");
    let certified = openssl
        .args(certify.split(' '))
        .current_dir(folder)
        .output();
    assert!(certified.ok()?.status.success());
    let addresses = [
        ("listen 80;", format!("listen 127.0.0.1:{};", free_port())),
        (
            "listen 443 ssl http2",
            format!("listen 127.0.0.1:{port}; listen 127.0.0.1:{tls_port} ssl http2"),
        ),
        ("/etc/ssl/memo/", String::new()),
        ("127.0.0.1:5021 ", format!("{} ", replicas[0].address())),
        ("127.0.0.1:5022 ", format!("{} ", replicas[1].address())),
    ];
    let site = addresses.iter().fold(SITE.to_owned(), |site, (old, new)| {
        assert!(site.contains(old), "{old}");
        site.replace(old, new)
    });
    Nginx::start(
        folder,
        "master_process off;",
        &site,
        &format!("127.0.0.1:{port}"),
    )
}

/// A client of nginx, and its port for TLS.
fn proxy(replicas: &[Host; 2]) -> Option<(Host, u16, Nginx)> {
    let ports @ [port, tls_port] = [free_port(), free_port()];
    let client = Host::at(&format!("http://127.0.0.1:{port}"));
    let Some(nginx) = start_nginx(client.folder(), ports, replicas) else {
        skip("nginx or openssl is not installed");
        return None;
    };
    Some((client, tls_port, nginx))
}

#[test]
fn it_offers_http_2_and_websockets_and_serves_under_a_path() {
    let mut chain = ChainBuilder::new(4);
    chain.memo(&alice(), 0x0c, &[b"a/b", b"on topic"]);
    chain.mine();
    let node = serve(&chain);
    let replicas = [(); 2].map(|()| Host::synced(&node));
    let Some((client, tls_port, _nginx)) = proxy(&replicas) else {
        return;
    };
    let handshake = format!("s_client -alpn h2,http/1.1 -connect 127.0.0.1:{tls_port}");
    let agreed = Command::new("openssl").args(handshake.split(' ')).output();
    assert!(super::contains(
        &agreed.unwrap().stdout,
        "ALPN protocol: h2"
    ));

    assert_eq!(client.json("/memo/v1/topics/a%2Fb?viewer=")["name"], "a/b");
    assert_eq!(client.get("/memo").status, 301);
    assert_eq!(client.get("/memo/").body, replicas[0].get("/").body);
    assert_eq!(client.get("/memo/metrics").status, 404);

    let mut socket = GraphSocket::newer(&client);
    socket.subscribe("{ posts_newest { text } }");
    assert_eq!(socket.next_data()["posts_newest"][0]["text"], "on topic");
}

#[test]
fn one_paged_feed_and_one_event_stream_outlive_either_replica() {
    let mut chain = ChainBuilder::new(4);
    let old: Vec<_> = (0..40)
        .map(|number| mine_post(&mut chain, &format!("old {number}")))
        .collect();
    let node = serve(&chain);
    let mut replicas = [(); 2].map(|()| Host::synced(&node));
    let Some((client, _, _nginx)) = proxy(&replicas) else {
        return;
    };
    assert_eq!(client.json("/health")["status"], "ok");
    assert_eq!(client.get("/metrics").status, 404);

    let (mut paged, mut cursor) = (Vec::new(), Some(String::new()));
    let mut turn_page = || {
        let page = client.json(&format!("/v1/posts?limit=4&cursor={}", cursor.take()?));
        paged.extend(txids(&page["items"]));
        cursor = page["next"].as_str().map(String::from);
        Some(())
    };
    let (mut timeline, mut new) = (Timeline::new("action=post", None), Vec::new());
    timeline.connect(&client);
    for round in 0..4 {
        let post = chain.memo(&alice(), POST, &[format!("new {round}").as_bytes()]);
        node.add_to_mempool(&chain.transaction(post));
        timeline.read_until(|event| event.txid() == Some(post));
        (replicas.iter_mut()).for_each(|replica| replica.wait_for_mempool(&node));
        turn_page().unwrap();

        // The one that has the stream, which is the one that was not killed last.
        let has_stream = |host: &Host| host.status()["subscribers"] == 1;
        let victim = replicas.iter_mut().find(|host| has_stream(host)).unwrap();
        victim.kill();
        new.extend([post, mine_post(&mut chain, "while one is down")]);
        node.connect(chain.tip());
        turn_page().unwrap();
        timeline.connect(&client);
        timeline.read_until(|event| event.is_block(node.tip()));

        let (_, port) = victim.address().split_once(':').unwrap();
        victim.set("PORT", port.to_owned());
        victim.sync(&node);
    }
    while turn_page().is_some() {}

    // The first page also had the post that was pending then.
    let expected: Vec<Txid> = old.into_iter().chain([new[0]]).rev().collect();
    assert_eq!(paged, expected);
    let heard = timeline.heights();
    assert!(new.iter().all(|txid| heard[txid].is_some()), "{heard:?}");
    assert_eq!(timeline.resets, 0);
}
