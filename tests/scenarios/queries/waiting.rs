//! `/v1/transactions/{txid}?wait=`

use std::thread;

use memo_testkit::Host;

use super::assert_refused;
use crate::support::{POST, alice, one_post, serve};

#[test]
fn a_request_waits_for_each_status_in_turn() {
    let (mut chain, _) = one_post();
    let node = serve(&chain);
    let (host, txid) = (&Host::synced(&node), chain.memo(&alice(), POST, &[b"soon"]));
    let url = |query: &str| format!("/v1/transactions/{txid}?{query}");
    thread::scope(|scope| {
        let [pending, confirmed, last] = ["pending", "confirmed", "final"].map(|status| {
            let url = url(&format!("wait=30&status={status}"));
            scope.spawn(move || host.json(&url)["status"].clone())
        });
        assert_eq!(host.get(&url("wait=0.2")).status, 404);
        node.add_to_mempool(&chain.transaction(txid));
        assert_eq!(pending.join().unwrap(), "pending");
        assert_eq!(host.get(&url("status=confirmed")).status, 404);
        node.mine(&mut chain);
        assert_eq!(confirmed.join().unwrap(), "confirmed");
        node.reorg(0, &chain.mine_empty(9));
        assert_eq!(host.get(&url("wait=0.5&status=final")).status, 404);
        node.mine(&mut chain);
        assert_eq!(last.join().unwrap(), "final");
    });
    assert_eq!(host.json(&url("wait=30"))["status"], "final");
    for (query, parameter) in [
        ("wait=31", "wait"),
        ("wait=-1", "wait"),
        ("wait=NaN", "wait"),
        ("wait=1&status=mined", "status"),
    ] {
        assert_refused(host, &url(query), parameter);
    }
    assert_refused(host, "/v1/transactions/abc?wait=30", "txid");
}

#[test]
fn waiting_requests_hold_no_sandbox_slot() {
    let (mut chain, post) = one_post();
    let node = serve(&chain);
    let (host, txid) = (&Host::synced(&node), chain.memo(&alice(), POST, &[b"soon"]));
    thread::scope(|scope| {
        let ask = || host.get(&format!("/v1/transactions/{txid}?wait=30")).status;
        let waiting = Vec::from_iter((0..200).map(|_| scope.spawn(ask)));
        // It arrives after theirs, and is answered before them.
        host.get(&format!("/v1/transactions/{txid}?wait=0.5"));
        host.json(&format!("/v1/posts/{post}"));
        assert!(waiting.iter().all(|it| !it.is_finished()));
        node.add_to_mempool(&chain.transaction(txid));
        assert!(waiting.into_iter().all(|it| it.join().unwrap() == 200));
    });
}
