//! A client that polls pays little for what has not changed.

use std::process::{Command, Stdio};

use memo_testkit::Host;

use super::stage::Stage;
use crate::support::alice;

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
