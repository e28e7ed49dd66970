//! What the host cannot recover from ends it, so that its supervisor starts it again.

use memo_testkit::{Host, script};

use crate::support::{
    POST, alice, assert_mentions, busy_chain, digest, edit_database, mine_post, one_post, serve,
};

#[test]
fn a_write_that_fails_ends_the_host_and_loses_nothing() {
    let (mut chain, _) = busy_chain();
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    host.stop();
    // Past this size a write fails, as on a failing disk. The log starts with the plugin.
    host.prepare_with("trap '' XFSZ; ulimit -f 16000");
    host.sync(&node);

    for _ in 0..20 {
        mine_post(&mut chain, &"x".repeat(900_000));
        node.connect(chain.tip());
    }
    let outcome = host.wait_for_exit();
    assert_mentions(
        outcome.error(),
        &["cannot write to the database", "File too large"],
    );

    host.prepare_with(":");
    host.sync(&node);
    assert_eq!(digest(&host), digest(&Host::synced(&node)));
}

#[test]
fn a_panic_in_a_thread_ends_the_host() {
    let (mut chain, _) = one_post();
    let node = serve(&chain);
    let mut host = Host::synced(&node);
    host.stop();
    let parent = chain.tx(&alice()).pay(&alice(), 5000).send();
    let child = chain.memo(&alice(), POST, &[b"pending"]);
    // No host writes so short a key, and the mempool's thread panics when it looks the parent up.
    edit_database(&host, |database| {
        let txids = database.cf_handle("txids").unwrap();
        (database.put_cf(&txids, &script::wire(parent)[..8], [])).unwrap();
    });
    host.sync(&node);

    for txid in [parent, child] {
        node.add_to_mempool(&chain.transaction(txid));
    }
    let outcome = host.wait_for_exit();
    assert_eq!(outcome.status.code(), Some(1));
    assert_mentions(&outcome.stderr, &["error: the mempool thread has crashed"]);
}

#[test]
fn four_gigabytes_of_address_space_are_enough() {
    let (chain, memos) = busy_chain();
    let node = serve(&chain);
    let mut host = Host::new(&node);
    host.prepare_with("ulimit -v 3900000");
    host.sync(&node);
    assert_eq!(digest(&host), digest(&Host::synced(&node)));
    std::thread::scope(|scope| {
        for _ in 0..40 {
            scope.spawn(|| host.json("/v1/posts"));
        }
    });
    let hex = chain.transaction(memos[0]).hex();
    assert_eq!(
        host.run(&["decode", &hex]).json()["txid"],
        memos[0].to_string()
    );

    crate::support::swap(&host, &memo_testkit::plugins::hostile(""));
    assert_mentions(&host.get("/memory").body, &["512 MiB of memory"]);
    assert_eq!(host.get("/stored").status, 200);
}
