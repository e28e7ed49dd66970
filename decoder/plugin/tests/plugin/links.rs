//! Links between accounts.

use memo_testkit::Txid;
use serde_json::json;

use crate::harness::*;

const REQUEST: u8 = 0x20;
const ACCEPT: u8 = 0x21;
const REVOKE: u8 = 0x22;
const CHILD: User = 0;
const PARENT: User = 1;
const STRANGER: User = 2;

fn shown(txid: Txid) -> Vec<u8> {
    const_hex::decode(txid.to_string()).unwrap()
}

fn linked_posts(index: &Index, user: User) -> usize {
    index
        .all(
            format!("/v1/accounts/{}/posts?linked=true", address(user)),
            1,
        )
        .len()
}

#[test]
fn only_the_parent_accepts_and_only_the_two_revoke_in_any_order() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (acceptor, revoker, state) in [
        (STRANGER, STRANGER, "requested"),
        (CHILD, CHILD, "requested"),
        (PARENT, STRANGER, "active"),
        (PARENT, CHILD, "revoked"),
        (PARENT, PARENT, "revoked"),
    ] {
        for _ in 0..12 {
            let mut index = Index::default();
            [CHILD, PARENT, STRANGER]
                .into_iter()
                .for_each(|it| _ = index.post(it, "mine"));
            let request = index.sign(CHILD, &[memo(REQUEST, &[&hash(PARENT)])]);
            let accept = index.sign(acceptor, &[memo(ACCEPT, &[&shown(id(&request))])]);
            let revoke = index.sign(revoker, &[memo(REVOKE, &[&shown(id(&accept))])]);
            let expected = json!([
                address(CHILD),
                address(PARENT),
                state,
                id(&request),
                (state != "requested").then(|| id(&accept)),
                (state == "revoked").then(|| id(&revoke)),
            ]);
            let mut steps = [request, accept, revoke];
            rng.shuffle(&mut steps);
            for step in steps {
                index.next_block();
                index.add(&step);
            }
            for user in [CHILD, PARENT] {
                let [link] = &index.all(format!("/v1/accounts/{}/links", address(user)), 9)[..]
                else {
                    panic!("there is one link");
                };
                assert_eq!(
                    json!(
                        ["child", "parent", "state", "request", "accept", "revoke"]
                            .map(|it| &link[it])
                    ),
                    expected
                );
                assert_eq!(
                    linked_posts(&index, user),
                    1 + usize::from(state == "active")
                );
            }
            assert_eq!(linked_posts(&index, STRANGER), 1);
        }
    }
}

#[test]
fn a_revoked_link_can_be_accepted_again_and_strangers_cannot_crowd_it_out() {
    let mut index = Index::default();
    index.post(CHILD, "mine");
    let request = index.act(CHILD, REQUEST, &[&hash(PARENT)]);
    let accept = index.act(PARENT, ACCEPT, &[&shown(request)]);
    index.act(CHILD, REVOKE, &[&shown(accept)]);
    assert_eq!(linked_posts(&index, PARENT), 0);

    index.open_mempool();
    index.act(PARENT, ACCEPT, &[&shown(request)]);
    let link = &index.all(format!("/v1/accounts/{}/links", address(CHILD)), 9)[0];
    assert_eq!(
        (&link["state"], &link["pending"]),
        (&json!("active"), &json!(true))
    );
    for stranger in STRANGER..500 {
        index.act(stranger, REQUEST, &[&hash(PARENT)]);
        index.act(stranger, ACCEPT, &[&shown(request)]);
    }
    assert_eq!(linked_posts(&index, PARENT), 1);
    let unmerged = index.all(format!("/v1/accounts/{}/posts", address(PARENT)), 9);
    assert_eq!(unmerged.len(), 0);
}
