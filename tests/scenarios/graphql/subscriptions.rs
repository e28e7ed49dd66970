//! Subscriptions, and the two dialects of the WebSocket.

use memo_testkit::script::wire;
use memo_testkit::{ChainBuilder, GraphSocket, Host};
use serde_json::{Value, json};

use super::{Scene, address, assert_error, people};
use crate::support::{POST, SET_NAME, alice, serve};

impl Scene {
    pub(super) fn wait_for_subscribers(&mut self, count: usize) {
        self.host.wait_for("the subscribers", |it| {
            (it.status()["subscribers"] == count).then_some(())
        });
    }

    /// In the older dialect, as the only subscriber.
    fn listen(&mut self, selection: &str) -> GraphSocket {
        self.wait_for_subscribers(0);
        let mut socket = GraphSocket::older(&self.host);
        socket.subscribe(&format!("subscription {{ it: {selection} }}"));
        self.wait_for_subscribers(1);
        socket
    }
}

fn next(socket: &mut GraphSocket) -> Value {
    socket.next_data()["it"].take()
}

#[test]
fn a_post_comes_when_it_arrives_and_when_it_is_mined_to_all_who_ask() {
    let mut scene = Scene::new();
    let mut sockets =
        [GraphSocket::older, GraphSocket::newer, GraphSocket::newer].map(|it| it(&scene.host));
    sockets
        .iter_mut()
        .for_each(|it| _ = it.subscribe("subscription { it: posts { text status } }"));
    scene.wait_for_subscribers(3);
    let [first, mut second, mut third] = sockets;
    drop(first);
    scene.wait_for_subscribers(2);

    let post = scene.chain.memo(&alice(), POST, &[b"one"]);
    scene.chain.memo(&alice(), 0x04, &[&wire(post)]);
    scene
        .chain
        .memo(&alice(), 0x0b, &[&wire(post), b"a repost"]);
    scene.relay();
    (0..12).for_each(|_| scene.mine());
    scene.chain.memo(&alice(), POST, &[b"two"]);
    scene.relay();
    for socket in [&mut second, &mut third] {
        for (text, status) in [("one", "PENDING"), ("one", "CONFIRMED"), ("two", "PENDING")] {
            assert_eq!(next(socket), json!({ "text": text, "status": status }));
        }
    }
}

#[test]
fn a_watched_post_comes_when_its_likes_or_replies_change() {
    let (mut scene, [alice, bob]) = (Scene::new(), people());
    let [post, other] =
        ["watched", "other"].map(|it| scene.chain.memo(&alice, POST, &[it.as_bytes()]));
    scene.mine();
    let mut socket = scene.listen(&format!(
        r#"posts(hashes: ["{post}"]) {{ likes {{ address }} replies {{ text }} }}"#
    ));
    scene.chain.memo(&alice, 0x04, &[&wire(other)]);
    let like = scene.chain.memo(&bob, 0x04, &[&wire(post)]);
    scene.relay();
    assert_eq!(
        next(&mut socket),
        json!({ "likes": [{ "address": address(bob) }], "replies": null })
    );
    scene.chain.discard(like);
    scene.node.remove_from_mempool(like);
    assert_eq!(next(&mut socket), json!({ "likes": null, "replies": null }));
    scene.chain.memo(&bob, 0x03, &[&wire(post), b"answer"]);
    scene.relay();
    assert_eq!(
        next(&mut socket),
        json!({ "likes": null, "replies": [{ "text": "answer" }] })
    );
}

#[test]
fn a_profile_comes_for_the_fields_that_are_selected_and_so_does_a_followees() {
    let (mut scene, [alice, bob, carol]) = (Scene::new(), people());
    let selection = "{ address followers { unfollow } following { follow_lock { profile { name { name } } } } }";
    let mut socket = scene.listen(&format!(
        r#"profiles(addresses: ["{}"]) {selection}"#,
        address(alice)
    ));
    let mut act = |author, code, field: &[u8]| {
        scene.chain.memo(author, code, &[field]);
        scene.relay();
    };
    act(&alice, SET_NAME, b"not selected");
    act(&bob, SET_NAME, b"not followed yet");
    act(&alice, 0x06, &bob.key_hash());
    assert_eq!(
        next(&mut socket)["following"][0]["follow_lock"]["profile"]["name"]["name"],
        "not followed yet"
    );
    act(&bob, SET_NAME, b"Bob");
    assert_eq!(next(&mut socket)["address"], address(bob));
    act(&carol, 0x07, &alice.key_hash());
    assert_eq!(
        next(&mut socket)["followers"],
        json!([{ "unfollow": true }])
    );
}

#[test]
fn rooms_and_their_follows_come_only_as_asked() {
    let (mut scene, [alice, bob]) = (Scene::new(), people());
    let mut rooms = scene.listen(r#"rooms(names: ["tea"]) { text room { name } }"#);
    let mut follows = GraphSocket::newer(&scene.host);
    follows.subscribe(&format!(
        r#"subscription {{ it: room_follows(addresses: ["{}"]) {{ name unfollow }} }}"#,
        address(alice)
    ));
    scene.wait_for_subscribers(2);
    scene.chain.memo(&bob, 0x0d, &[b"tea"]);
    scene.chain.memo(&alice, 0x0c, &[b"coffee", b"no"]);
    scene.chain.memo(&alice, 0x0c, &[b"tea", b"yes"]);
    scene
        .chain
        .tx(&alice)
        .memo(0x0d, &[b"tea"])
        .memo(0x0e, &[b"coffee"])
        .send();
    scene.relay();
    assert_eq!(
        next(&mut rooms),
        json!({ "text": "yes", "room": { "name": "tea" } })
    );
    assert_eq!(
        next(&mut follows),
        json!({ "name": "tea", "unfollow": false })
    );
    assert_eq!(
        next(&mut follows),
        json!({ "name": "coffee", "unfollow": true })
    );
}

#[test]
fn blocks_come_again_after_a_reorg() {
    let mut scene = Scene::new();
    let (mut socket, mut rival) = (scene.listen("blocks { height hash }"), scene.chain.fork());
    scene.mine();
    assert_eq!(
        next(&mut socket),
        json!({ "height": 2, "hash": scene.chain.tip().hash() })
    );
    let blocks = rival.mine_empty(2);
    scene.node.reorg(1, &blocks);
    for (height, block) in (2..).zip(blocks) {
        assert_eq!(
            next(&mut socket),
            json!({ "height": height, "hash": block.hash() })
        );
    }
}

#[test]
fn a_transaction_comes_once_it_is_known_and_ends_its_subscription() {
    let (mut scene, [alice, bob]) = (Scene::new(), people());
    let txids = [
        scene.chain.memo(&alice, POST, &[b"kept"]),
        scene.chain.tx(&bob).pay(&alice, 600).send(),
    ];
    for txid in [txids[0], txids[1], txids[0]] {
        let mut socket = GraphSocket::newer(&scene.host);
        let id = socket.subscribe(&format!(
            r#"subscription {{ it: tx(hash: "{txid}") {{ hash }} }}"#
        ));
        let _ = scene
            .node
            .try_add_to_mempool(&scene.chain.transaction(txid));
        assert_eq!(next(&mut socket), json!({ "hash": txid }));
        assert_eq!(socket.next(), json!({ "id": id, "type": "complete" }));
    }
}

#[test]
fn an_address_gets_its_payments_also_those_made_while_the_server_was_down() {
    let (mut scene, [payer, payee, other]) = (Scene::new(), people());
    scene.chain.tx(&payer).pay(&payee, 600).send();
    scene.mine();
    let mut socket = scene.listen(&format!(
        r#"addresses(addresses: ["{}"]) {{ hash status }}"#,
        address(payee)
    ));
    scene.electrum.wait_for_history_calls(2);
    scene.chain.tx(&payer).pay(&other, 600).send();
    let paid = scene.chain.tx(&payer).pay(&payee, 600).send();
    scene.relay();
    assert_eq!(
        next(&mut socket),
        json!({ "hash": paid, "status": "PENDING" })
    );
    scene.mine();
    assert_eq!(
        next(&mut socket),
        json!({ "hash": paid, "status": "CONFIRMED" })
    );

    scene.electrum.set_down(true);
    let spent = scene.chain.tx(&payee).pay(&other, 600).send();
    scene.mine();
    scene.electrum.set_down(false);
    assert_eq!(
        next(&mut socket),
        json!({ "hash": spent, "status": "CONFIRMED" })
    );
}

#[test]
fn the_older_dialect_keeps_alive_runs_queries_and_tells_of_errors() {
    let node = serve(&ChainBuilder::new(1));
    let host = Host::synced(&node);
    let mut socket = GraphSocket::open(&host, None);
    socket.send(&json!({ "type": "connection_init" }));
    assert_eq!(
        [socket.next_frame(), socket.next_frame()],
        ["connection_ack", "ka"].map(|it| Ok(json!({ "type": it })))
    );

    let id = socket.subscribe("{ block_newest { height } }");
    assert_eq!(
        socket.next(),
        json!({ "id": id, "type": "data", "payload": { "data": { "block_newest": { "height": 1 } } } })
    );
    assert_eq!(socket.next(), json!({ "id": id, "type": "complete" }));
    for (query, code, words) in [
        (
            "subscription { posts { nothing } }".into(),
            "GRAPHQL_VALIDATION_FAILED",
            "nothing",
        ),
        (
            r#"subscription { posts(hashes: ["x"]) { text } }"#.into(),
            "malformed",
            "64 hexadecimal",
        ),
        (
            format!(
                r#"subscription {{ address(address: "{}") {{ hash }} }}"#,
                address(alice())
            ),
            "disabled",
            "ELECTRUM",
        ),
    ] {
        socket.subscribe(&query);
        let message = socket.next();
        assert_eq!(message["type"], "error");
        assert_error(&json!({ "errors": message["payload"] }), code, words);
    }
    let id = socket.subscribe("subscription { blocks { height } }");
    socket.send(&json!({ "type": "stop", "id": id }));
    assert_eq!(socket.next(), json!({ "id": id, "type": "complete" }));
    assert_eq!(socket.next_frame(), Ok(json!({ "type": "ka" })));
}

#[test]
fn the_newer_dialect_closes_with_its_codes() {
    let node = serve(&ChainBuilder::new(1));
    let host = Host::synced(&node);
    let init = json!({ "type": "connection_init" });
    let subscribe = json!({ "type": "subscribe", "id": "a", "payload": { "query": "subscription { blocks { hash } }" } });
    for (messages, code) in [
        (vec![&subscribe], 4401),
        (vec![&init, &init], 4429),
        (vec![&init, &subscribe, &subscribe], 4409),
        (vec![&init, &json!({ "type": "nonsense" })], 4400),
        (vec![&json!([])], 4400),
    ] {
        let mut socket = GraphSocket::open(&host, Some("graphql-transport-ws"));
        messages.into_iter().for_each(|it| socket.send(it));
        assert_eq!(socket.closing_code(), code);
    }
}

#[test]
fn sockets_count_among_the_subscribers() {
    let node = serve(&ChainBuilder::new(1));
    let mut host = Host::new(&node).with("MAX_SUBSCRIBERS", 1);
    host.sync(&node);
    let _socket = GraphSocket::newer(&host);
    assert_eq!(host.get("/v1/events").status, 503);
}
