//! The language, and its ways over HTTP.

use memo_testkit::{ChainBuilder, Host};
use serde_json::{Value, json};

use super::{address, ask, assert_error, send};
use crate::support::{alice, one_post, serve};

#[test]
fn fragments_directives_aliases_and_variables_work_as_specified() {
    let node = serve(&one_post().0);
    let host = Host::synced(&node);
    let query = r#"
        query Other { block_newest { hash } }
        query Posts($limit: Uint32 = 1, $short: Boolean!, $absent: Date) {
            __typename
            feed: posts_newest(limit: $limit, start: $absent) {
                z: text ...Parts lock { __typename } tx_hash @skip(if: $short) ... @include(if: false) { seen }
            }
            __type(name: "Status") { enumValues { name } }
        }
        fragment Parts on Post { lock { address } a: text ... on Post { z: text } }"#;
    let reply = host.post(
        "/graphql",
        json!({ "query": query, "operationName": "Posts", "variables": { "short": true } }),
    );
    let expected = format!(
        r#"{{"data":{{"__typename":"Query","feed":[{{"z":"hello","lock":{{"address":"{}","__typename":"Lock"}},"a":"hello"}}],"__type":{{"enumValues":[{{"name":"PENDING"}},{{"name":"CONFIRMED"}},{{"name":"FINAL"}}]}}}}}}"#,
        address(alice())
    );
    assert_eq!(reply.body, expected);
}

#[test]
fn arguments_as_people_type_them_are_read_or_refused_by_name() {
    let (chain, post) = one_post();
    let node = serve(&chain);
    let host = Host::synced(&node);
    let cashaddr = alice().address("bchreg");
    let testnet = bitcoin::base58::encode_check(&[&[0x6f][..], &alice().key_hash()].concat());
    for typed in [
        format!(" {} ", address(alice())),
        testnet,
        cashaddr.to_uppercase(),
        cashaddr[7..].into(),
    ] {
        let found = ask(
            &host,
            &format!(r#"{{ address(address: "{typed}") {{ address cashaddr }} }}"#),
        );
        assert_eq!(
            found["address"],
            json!({ "address": address(alice()), "cashaddr": cashaddr })
        );
    }
    let found = ask(
        &host,
        &format!(
            r#"{{ posts(txHashes: "{} ") {{ text }} posts_newest(limit: "1", tx: "") {{ text }} }}"#,
            post.to_string().to_uppercase()
        ),
    );
    assert_eq!(
        found,
        json!({ "posts": [{ "text": "hello" }], "posts_newest": [{ "text": "hello" }] })
    );

    for (field, words) in [
        (r#"tx(hash: "ab") { hash }"#.into(), "hash must be 64"),
        (
            r#"posts_newest(start: "yesterday") { text }"#.into(),
            "start must be a time",
        ),
        (
            "posts_newest(limit: -1) { text }".into(),
            "limit must be a whole number",
        ),
        (
            format!(
                r#"profiles(addresses: ["{cashaddr}", "{}"]) {{ address }}"#,
                alice().address("bitcoincash")
            ),
            "number 2, that cannot be used: the address is for mainnet",
        ),
    ] {
        let reply = send(
            &host,
            &format!("{{\n  it: {field} block_newest {{ height }} }}"),
            json!({}),
        );
        assert_error(&reply, "malformed", words);
        assert_eq!(
            reply["errors"][0]["locations"],
            json!([{ "line": 2, "column": 3 }])
        );
        assert_eq!(
            reply["data"],
            json!({ "it": null, "block_newest": { "height": 2 } })
        );
    }
}

#[test]
fn each_wrong_request_has_its_status_and_reason() {
    let node = serve(&ChainBuilder::new(1));
    let host = Host::synced(&node);
    let get = |pairs: &[(&str, &str)]| {
        host.get(&format!(
            "/graphql?{}",
            form_urlencoded::Serializer::new(String::new())
                .extend_pairs(pairs)
                .finish()
        ))
    };
    let post = |query: &str| host.post("/graphql", json!({ "query": query }));
    let by_height = "query ($height: Int!) { block_by_height(height: $height) { height } }";
    let found = get(&[("query", by_height), ("variables", r#"{"height": 1}"#)]);
    assert_eq!(
        found.json(),
        json!({ "data": { "block_by_height": { "height": 1 } } })
    );
    let with_mark = host.post(
        "/graphql",
        "\u{feff}{\"query\": \"{ __typename }\", \"variables\": null}",
    );
    assert_eq!(with_mark.json()["data"]["__typename"], "Query");

    let persisted = json!({ "extensions": { "persistedQuery": { "version": 1 } } });
    for (reply, status, code, words) in [
        (
            host.post("/graphql", "{ __typename }"),
            400,
            "malformed",
            "the body must be",
        ),
        (
            host.post("/graphql", json!([{ "query": "{ __typename }" }])),
            400,
            "malformed",
            "batch",
        ),
        (
            post("{ ...F } fragment F on Query { ...F }"),
            422,
            "GRAPHQL_VALIDATION_FAILED",
            "itself",
        ),
        (
            get(&[("query", by_height), ("variables", "x")]),
            400,
            "malformed",
            "variables must be",
        ),
        (
            post("subscription { blocks { hash } }"),
            400,
            "malformed",
            "WebSocket",
        ),
        (
            get(&[("query", r#"mutation { broadcast(raw: "") }"#)]),
            405,
            "malformed",
            "POST",
        ),
        (
            host.request("DELETE", "/graphql", &[]),
            405,
            "malformed",
            "GET or POST",
        ),
        (post(&" ".repeat(1 << 20)), 413, "tooLarge", "1 MiB"),
        (get(&[]), 422, "malformed", "no query"),
        (post(by_height), 422, "malformed", "height"),
        (post("{ block_newest { "), 422, "GRAPHQL_PARSE_FAILED", ""),
        (
            post("{ nothing }"),
            422,
            "GRAPHQL_VALIDATION_FAILED",
            "nothing",
        ),
        (
            host.post("/graphql", persisted),
            422,
            "PERSISTED_QUERY_NOT_SUPPORTED",
            "PersistedQueryNotSupported",
        ),
    ] {
        assert_eq!(
            (reply.status, reply.json().get("data")),
            (status, None::<&Value>),
            "{}",
            reply.body
        );
        assert_error(&reply.json(), code, words);
    }
}
