//! The host's routes for wallets and proofs, so that one document describes all of `/v1`.

use alloc::string::String;
use alloc::vec::Vec;

use serde_json::{Value, json};

pub fn paths(problem: &Value) -> [(String, Value); 5] {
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
    broadcast["requestBody"] = body(hex());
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
    let one = operation(
        "proof",
        "What shows who wrote a kept transaction and where it was mined, if `capabilities` has `proofs`.",
        json!([in_path("txid")]),
        proof(),
    );
    let text = json!({ "type": "string" });
    let mut many = operation(
        "proofs",
        "The proofs of up to 300 transactions. Each is in `items`, or has an entry in `problems`.",
        json!([]),
        object(json!({
            "items": { "type": "array", "items": proof() },
            "problems": { "type": "array", "items": object(json!({ "txid": text, "code": text, "detail": text })) },
        })),
    );
    many["requestBody"] = body(object(
        json!({ "txids": { "type": "array", "items": text, "maxItems": 300 } }),
    ));
    [
        ("/v1/proofs/{txid}".into(), json!({ "get": one })),
        ("/v1/proofs".into(), json!({ "post": many })),
        ("/v1/broadcast".into(), json!({ "post": broadcast })),
        ("/v1/coins/{address}".into(), json!({ "get": coins })),
        ("/v1/raw/{txid}".into(), json!({ "get": raw })),
    ]
}

fn body(schema: Value) -> Value {
    json!({ "required": true, "content": { "application/json": { "schema": schema } } })
}

fn proof() -> Value {
    let texts =
        |about| json!({ "type": "array", "items": { "type": "string" }, "description": about });
    let block = object(json!({
        "height": field("integer", "The host's word: no proof covers it."),
        "hash": { "type": "string" },
        "header": field("string", "In hex."),
        "index": field("integer", "The transaction's position in the block, from 0."),
        "branch": texts("The merkle branch, in display order and leaf first."),
    }));
    object(json!({
        "txid": { "type": "string" },
        "transaction": field("string", "In hex."),
        "parents": texts("In hex, the transactions spent by the inputs that decide the author."),
        "block": { "anyOf": [block, { "type": "null" }], "description": "Null while pending." },
    }))
}

fn coin() -> Value {
    let (text, none) = (json!({ "type": "string" }), json!({ "type": "null" }));
    let nft = object(json!({ "capability": text, "commitment": text }));
    let slp = object(json!({
        "id": text,
        "type": { "type": "integer" },
        "ticker": text,
        "name": text,
        "decimals": { "type": ["integer", "null"] },
        "amount": text,
        "baton": { "type": "boolean" },
    }));
    let mut cash_tokens =
        object(json!({ "category": text, "amount": text, "nft": { "anyOf": [nft, none] } }));
    cash_tokens["properties"]["slp"] = slp.clone();
    object(json!({
        "txid": text,
        "vout": { "type": "integer" },
        "satoshis": { "type": "integer" },
        "height": field(["integer", "null"], "Null while pending."),
        "token": { "anyOf": [cash_tokens, slp, none], "description": "Its CashTokens or, if `capabilities` has `tokens`, its SLP token. One with both has `slp` inside." },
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
