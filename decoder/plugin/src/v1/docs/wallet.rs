//! The host's routes for wallets, so that one document describes all of `/v1`.

use alloc::string::String;
use alloc::vec::Vec;

use serde_json::{Value, json};

pub fn paths(problem: &Value) -> [(String, Value); 3] {
    let operation = |name: &str, summary: &str, parameters: Value, reply: Value| {
        json!({
            "operationId": name,
            "summary": summary,
            "parameters": parameters,
            "responses": {
                "200": { "description": "OK", "content": { "application/json": { "schema": reply } } },
                "default": {
                    "description": "`code` is `disabled`, `malformed`, `tooLarge`, `notFound`, \
                        `rejected`, `busy` or `unavailable`. The last two are worth trying again.",
                    "content": { "application/problem+json": { "schema": problem } },
                },
            },
        })
    };
    let hex = || object(json!({ "hex": field("string", "The whole transaction.") }));
    let mut broadcast = operation(
        "broadcast",
        "Sends a signed transaction of up to 100 KB, if `capabilities` has `broadcast`. A repeat gets the same reply.",
        json!([]),
        object(json!({
            "txid": { "type": "string" },
            "visible": field("boolean", "Whether this host's routes show it. The reply waits 2 seconds for that."),
        })),
    );
    broadcast["requestBody"] =
        json!({ "required": true, "content": { "application/json": { "schema": hex() } } });
    let limit = json!({ "type": "integer", "minimum": 1, "maximum": 1000, "default": 100 });
    let coins = operation(
        "coins",
        "What an address can spend now, in no order of time, if `capabilities` has `coins`.",
        json!([
            in_path("address"),
            in_query("limit", "How many outputs are looked at.", limit),
            in_query(
                "cursor",
                "An earlier page's `next`.",
                json!({ "type": "string" })
            ),
        ]),
        object(json!({
            "items": { "type": "array", "items": coin() },
            "next": { "type": ["string", "null"] },
            "feeRate": field(["number", "null"], "The satoshis for each byte that the node asks, if it tells."),
        })),
    );
    let height = "Where it was mined. A node without `txindex` may need it.";
    let raw = operation(
        "rawTransaction",
        "Any transaction, by which a wallet checks a coin, if `capabilities` has `coins`.",
        json!([
            in_path("txid"),
            in_query("height", height, json!({ "type": "integer", "minimum": 0 }))
        ]),
        hex(),
    );
    [
        ("/v1/broadcast".into(), json!({ "post": broadcast })),
        ("/v1/coins/{address}".into(), json!({ "get": coins })),
        ("/v1/raw/{txid}".into(), json!({ "get": raw })),
    ]
}

fn coin() -> Value {
    let (text, none) = (json!({ "type": "string" }), json!({ "type": "null" }));
    let nft = object(json!({ "capability": text, "commitment": text }));
    let token =
        object(json!({ "category": text, "amount": text, "nft": { "anyOf": [nft, none] } }));
    object(json!({
        "txid": text,
        "vout": { "type": "integer" },
        "satoshis": { "type": "integer" },
        "height": field(["integer", "null"], "Null while pending."),
        "token": { "anyOf": [token, none], "description": "Its CashTokens." },
    }))
}

fn object(properties: Value) -> Value {
    let required = Vec::from_iter(properties.as_object().into_iter().flat_map(|it| it.keys()));
    json!({ "type": "object", "required": required, "properties": properties })
}

fn field(kind: impl serde::Serialize, about: &str) -> Value {
    json!({ "type": kind, "description": about })
}

fn in_path(name: &str) -> Value {
    json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string", "minLength": 1 } })
}

fn in_query(name: &str, about: &str, schema: Value) -> Value {
    json!({ "name": name, "in": "query", "required": false, "description": about, "schema": schema })
}
