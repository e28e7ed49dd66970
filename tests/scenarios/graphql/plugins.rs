//! The schema is the plugin's, and changes with it.

use memo_testkit::plugins::{example, first_release, patched};
use memo_testkit::{GraphSocket, Host};
use serde_json::json;

use super::{Scene, address, assert_error, items, send};
use crate::support::{POST, alice, assert_mentions, bookmark, one_post, plugin, serve, swap};

fn is_offered(host: &Host) -> bool {
    items(&host.status()["capabilities"]).contains(&"graphql".into())
}

#[test]
fn a_swap_changes_schema_and_resolvers_under_open_subscriptions() {
    let (mut chain, post) = one_post();
    bookmark(&mut chain, post);
    chain.mine();
    let mut scene = Scene::of(chain, |host| host);
    let query = format!(
        r#"{{ profiles(addresses: ["{}"]) {{ bookmarks {{ text }} }} }}"#,
        address(alice())
    );
    assert_error(
        &send(&scene.host, &query, json!({})),
        "GRAPHQL_VALIDATION_FAILED",
        "bookmarks",
    );
    let mut socket = GraphSocket::newer(&scene.host);
    socket.subscribe("subscription { posts { text } }");
    scene.wait_for_subscribers(1);

    let broken = patched(example(), "bookmarks: [Post]", "bookmarks: [Pxst]");
    assert_mentions(
        plugin(&scene.host, "swap", &broken).error(),
        &["GraphQL schema", "Pxst"],
    );
    swap(&scene.host, example());
    assert_eq!(
        scene.ask(&query)["profiles"][0]["bookmarks"],
        json!([{ "text": "hello" }])
    );
    scene.chain.memo(&alice(), POST, &[b"after"]);
    scene.relay();
    assert_eq!(socket.next_data(), json!({ "posts": { "text": "after" } }));

    assert!(is_offered(&scene.host));
    swap(&scene.host, &first_release());
    assert_eq!(socket.next()["type"], "error");
    assert!(!is_offered(&scene.host));
    for reply in [
        scene
            .host
            .post("/graphql", json!({ "query": "{ __typename }" })),
        scene.host.get("/graphql"),
    ] {
        assert_eq!(reply.status, 404);
        assert_error(&reply.json(), "disabled", "contract 1.0");
    }
}

#[test]
fn the_operator_can_turn_it_off() {
    let node = serve(&one_post().0);
    let mut host = Host::new(&node).with("GRAPHQL", false);
    host.sync(&node);
    let reply = host.post("/graphql", json!({ "query": "{ __typename }" }));
    assert_error(&reply.json(), "disabled", "GRAPHQL=true");
    assert!(reply.status == 404 && !is_offered(&host));
}
