//! The host's own routes, and what it adds to the plugin's.

use std::os::unix::fs::PermissionsExt;

use memo_testkit::Host;
use serde_json::json;

use crate::support::{assert_mentions, one_post, serve, text};

#[test]
fn status_and_health_describe_the_index() {
    let (mut chain, _) = one_post();
    chain.mine_empty(10);
    let node = serve(&chain);
    let host = Host::synced(&node);

    let status = host.status();
    let expected = json!({
        "status": "ok",
        "network": "regtest",
        "startHeight": 0,
        "height": 12,
        "hash": chain.tip().hash(),
        "finalHeight": 2,
        "nodeHeight": 12,
        "prefixes": ["6a026d"],
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&status[field], value, "{field}");
    }
    assert_eq!(
        const_hex::decode(text(&status["plugin"]["sha256"]))
            .unwrap()
            .len(),
        32
    );
    assert_eq!(host.json("/health")["status"], "ok");
}

#[test]
fn the_status_command_asks_through_a_private_socket() {
    let node = serve(&one_post().0);
    let host = Host::synced(&node);

    assert_eq!(
        host.run(&["status", "--json"]).json()["hash"],
        node.tip().to_string()
    );
    assert_mentions(
        host.run(&["status"]).text(),
        &["regtest", &node.tip().to_string()],
    );
    let socket = host.data_dir().join("admin.sock").metadata().unwrap();
    assert_eq!(socket.permissions().mode() & 0o777, 0o600);
}

#[test]
fn the_port_is_on_loopback_and_read_only() {
    let (chain, post) = one_post();
    let node = serve(&chain);
    let host = Host::synced(&node);
    assert!(host.url().starts_with("http://127.0.0.1:"));

    let path = format!("/level/post/{post}");
    for method in ["PUT", "DELETE"] {
        assert_eq!(host.request(method, &path, &[]).status, 405, "{method}");
    }
    assert_eq!(host.json(&path)["text"], "hello");
}

#[test]
fn head_works_wherever_get_does() {
    let node = serve(&one_post().0);
    let host = Host::synced(&node);
    for path in ["/posts/recent", "/health", "/v1/status"] {
        let reply = host.request("HEAD", path, &[]);
        assert_eq!((reply.status, reply.body.as_str()), (200, ""), "{path}");
        assert_eq!(
            reply.header("content-type"),
            Some("application/json; charset=utf-8")
        );
    }
}

#[test]
fn any_origin_may_read_replies_and_errors() {
    let node = serve(&one_post().0);
    let host = Host::synced(&node);
    let origin = ("origin", "https://client.example");

    for (path, status, vary) in [
        ("/posts/recent", 200, "Origin, Accept-Encoding"),
        ("/no/such/route", 404, "Origin"),
    ] {
        let reply = host.request("GET", path, &[origin]);
        assert_eq!(reply.status, status);
        assert_eq!(reply.header("access-control-allow-origin"), Some("*"));
        assert_eq!(reply.header("vary"), Some(vary));
    }
    let asked = [
        origin,
        ("access-control-request-method", "GET"),
        ("access-control-request-headers", "x-client"),
    ];
    let preflight = host.request("OPTIONS", "/posts/recent", &asked);
    assert_eq!(preflight.status, 204);
    assert_eq!(
        preflight.header("access-control-allow-headers"),
        Some("x-client")
    );
}

#[test]
fn an_overlong_url_is_refused_with_the_limit() {
    let node = serve(&one_post().0);
    let reply = Host::synced(&node).get(&format!("/level/post/{}", "a".repeat(5000)));
    assert_eq!(reply.status, 414);
    assert_mentions(&reply.body, &["4096 bytes"]);
}
