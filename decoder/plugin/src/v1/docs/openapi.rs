//! The OpenAPI document, from the routes' table and their reply types.

use alloc::format;
use alloc::vec::Vec;

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::host_routes;
use crate::http::Problem;
use crate::v1::filters::FILTERS;
use crate::v1::parameters::{DEFAULT_LIMIT, Kind, LARGEST_LIMIT, LONGEST_TERM, Parameter};
use crate::v1::routes::{ROUTES, is_feed};

pub const INTRODUCTION: &str = "Every route but `broadcast` and `proofs` is a GET. Lists run newest first unless they say \
    otherwise, and include pending actions, labelled by `status`. Counts, tallies and amounts are \
    of mined actions only. Treat every text as plain text: anyone can publish anything.";

/// `root` is the URL that its paths are appended to.
pub fn document(root: &str) -> Value {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let settings =
        settings.with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut schemas = settings.into_generator();
    let problem = json!(schemas.subschema_for::<Problem>());
    let mut paths = Map::new();
    let mut add =
        |path: &str, name: &str, summary: &str, parameters: &[Parameter], content: Value| {
            let parameters: Vec<_> = parameters.iter().map(|it| parameter(path, it)).collect();
            let responses = json!({
                "200": { "description": "OK", "content": content },
                "304": { "description": "The reply still has the ETag in If-None-Match." },
                "default": {
                    "description": "400 names a bad parameter; 503 is worth trying again.",
                    "content": { "application/problem+json": { "schema": problem } },
                },
            });
            let operation = json!({
                "operationId": name,
                "summary": summary,
                "parameters": parameters,
                "responses": responses,
            });
            paths.insert(path.into(), json!({ "get": operation }));
        };

    for route in ROUTES {
        let mut content = json!({ "application/json": { "schema": (route.schema)(&mut schemas) } });
        if is_feed(route.parameters) {
            content["application/atom+xml"] = json!({ "schema": { "type": "string" } });
        }
        add(
            route.path,
            route.name,
            route.summary,
            route.parameters,
            content,
        );
    }
    let status = json!({ "application/json": { "schema": status_schema() } });
    add(
        "/v1/status",
        "status",
        "How far the host has come, and which plugin it runs.",
        &[],
        status,
    );
    let summary = "Server-sent events, without end: `pending`, `confirmed`, `final` and \
        `retracted` for each action that passes every filter, and `block`, `plugin` and `reset`.";
    let stream = json!({ "text/event-stream": { "schema": { "type": "string" } } });
    add("/v1/events", "events", summary, &FILTERS, stream);
    paths.extend(host_routes::paths(&problem));

    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Memo API",
            "version": env!("CARGO_PKG_VERSION"),
            "description": INTRODUCTION,
        },
        "servers": [{ "url": root }],
        "paths": paths,
        "components": { "schemas": schemas.take_definitions(true) },
    })
}

fn parameter(path: &str, parameter: &Parameter) -> Value {
    let in_path = path.contains(&format!("{{{}}}", parameter.name));
    let schema = match parameter.kind {
        Kind::Text if in_path => json!({ "type": "string", "minLength": 1 }),
        Kind::Text => json!({ "type": "string" }),
        Kind::Term => json!({ "type": "string", "minLength": 1, "maxLength": LONGEST_TERM }),
        Kind::Txid => json!({ "type": "string", "pattern": "^[0-9a-fA-F]{64}$" }),
        Kind::Limit => json!({
            "type": "integer", "minimum": 1, "maximum": LARGEST_LIMIT, "default": DEFAULT_LIMIT,
        }),
        Kind::Number => json!({ "type": "integer", "minimum": 0 }),
        Kind::OneOf(choices) => json!({ "type": "string", "enum": choices, "default": choices[0] }),
        Kind::SomeOf(choices) => {
            json!({ "type": "array", "items": { "type": "string", "enum": choices } })
        }
    };
    json!({
        "name": parameter.name,
        "in": if in_path { "path" } else { "query" },
        "required": in_path || matches!(parameter.kind, Kind::Term),
        "description": parameter.about,
        "schema": schema,
    })
}

/// The host's route. Only the fields that clients can rely on are listed.
fn status_schema() -> Value {
    let height = json!({ "type": ["integer", "null"] });
    json!({
        "type": "object",
        "required": ["status", "height", "hash", "finalHeight", "nodeHeight", "plugin"],
        "properties": {
            "status": { "type": "string", "description": "`ok` at the node's tip." },
            "height": height,
            "hash": { "type": ["string", "null"] },
            "finalHeight": height,
            "nodeHeight": height,
            "source": { "type": "string", "description": "`rpc` for a node, or `p2p` for the network's peers." },
            "backfill": {
                "type": ["object", "null"],
                "description": "The older blocks that are not served yet, and how far they have been fetched.",
                "properties": { "from": height, "to": height, "height": height },
            },
            "capabilities": {
                "type": "array",
                "items": { "type": "string" },
                "description": "What is turned on besides reading, such as `broadcast`, `coins`, `proofs` and the plugin's `tokens`.",
            },
            "plugin": {
                "type": "object",
                "required": ["sha256"],
                "properties": { "sha256": { "type": "string" } },
            },
        },
    })
}
