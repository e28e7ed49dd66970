//! The operator's block list.

use memo_testkit::GraphSocket;
use memo_testkit::script::wire;
use serde_json::json;

use super::{Scene, address, people, send};
use crate::support::POST;

#[test]
fn what_is_hidden_shows_nowhere() {
    let (mut scene, [host, guest]) = (Scene::new(), people());
    let post = scene.chain.memo(&host, POST, &[b"fine"]);
    let (key, secret) = (host.key_hash(), b"secret");
    let actions: [(u8, &[&[u8]]); 9] = [
        (0x02, &[secret]),
        (0x01, &[secret]),
        (0x03, &[&wire(post), secret]),
        (0x04, &[&wire(post)]),
        (0x06, &[&key]),
        (0x0c, &[b"open", secret]),
        (0x0d, &[b"open"]),
        (0x10, &[&[1], &[1], secret]),
        (0x20, &[&key, secret]),
    ];
    let mut hidden = Vec::from(actions.map(|(code, fields)| {
        scene
            .chain
            .tx(&guest)
            .memo(code, fields)
            .pay(&host, 700)
            .send()
    }));
    hidden.push(scene.chain.memo(&host, POST, &[secret]));
    scene
        .chain
        .memo(&host, 0x03, &[&wire(hidden[0]), b"fine answer"]);
    scene.mine();

    let tx = "hash raw inputs { output { tx { raw } } } outputs { spends { hash } }";
    let post = "tx_hash text parent { tx_hash text } likes { tx_hash } replies { tx_hash text }";
    let parts = [
        format!("posts_newest(all: true) {{ {post} }}"),
        format!("posts(txHashes: {}) {{ {post} }}", json!(hidden)),
        "polls { tx_hash }".into(),
        r#"room(name: "open") { posts { tx_hash } followers { tx_hash } }"#.into(),
        format!(
            "profiles(addresses: {}) {{ name {{ name }} posts {{ text }} following {{ tx_hash }} followers {{ tx_hash }} links {{ tx_hash }} rooms {{ tx_hash }} }}",
            json!([host, guest].map(address))
        ),
        format!("txs(hashes: {}) {{ raw }}", json!(hidden)),
        format!(
            "addresses(addresses: {}) {{ txs {{ {tx} }} }}",
            json!([host, guest].map(address))
        ),
        "block_newest { txs { tx_hash } }".into(),
    ];
    let traces = Vec::from_iter(
        hidden
            .iter()
            .map(|it| format!("\"{it}\""))
            .chain(["secret".into(), const_hex::encode(secret)]),
    );
    let leaks = |scene: &Scene| {
        parts.each_ref().map(|part| {
            let data = send(&scene.host, &format!("{{ {part} }}"), json!({}))["data"].take();
            assert!(data.is_object(), "{part}");
            traces.iter().any(|it| data.to_string().contains(it))
        })
    };
    assert_eq!(leaks(&scene), [true; 8]);
    scene
        .host
        .run(&[
            "hide",
            "add",
            &guest.address("bchreg"),
            &hidden[9].to_string(),
        ])
        .text();
    assert_eq!(leaks(&scene), [false; 8]);

    let mut socket = GraphSocket::newer(&scene.host);
    socket.subscribe("subscription { posts { text } }");
    scene.wait_for_subscribers(1);
    for (author, text) in [(guest, &secret[..]), (host, b"after")] {
        let txid = scene.chain.memo(&author, POST, &[text]);
        scene.node.add_to_mempool(&scene.chain.transaction(txid));
    }
    assert_eq!(socket.next_data(), json!({ "posts": { "text": "after" } }));
}
