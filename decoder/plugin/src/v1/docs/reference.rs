//! The OpenAPI document as one page, with no script and no outside asset.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde_json::Value;

use super::openapi::{self, INTRODUCTION};
use crate::contract::Response;
use crate::http::reply;

const STYLE: &str = include_str!("reference.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub fn page(root: &str) -> Response {
    let document = openapi::document(root);
    let paths = || {
        let paths = members(&document["paths"]);
        paths.flat_map(|(path, item)| members(item).map(move |(method, it)| (method, path, it)))
    };
    let contents: String = paths()
        .map(|(_, path, route)| format!("<a href='#{}'>{path}</a>", text(&route["operationId"])))
        .collect();
    let routes: String = paths()
        .map(|(method, path, operation)| route(root, method, path, operation))
        .collect();
    let shapes: String = members(&document["components"]["schemas"])
        .map(|(name, schema)| {
            format!(
                "<section id='{name}'><h3>{name}</h3>{}</section>",
                shape(schema)
            )
        })
        .collect();
    let html = format!(
        "<!doctype html><html lang='en'><meta charset='utf-8'>\
         <meta name='viewport' content='width=device-width'><title>Memo API</title>\
         <style>{STYLE}</style><nav aria-label='Routes'>{contents}</nav><main><h1>Memo API</h1>\
         <p>{}</p><p>Errors are a <a href='#Problem'>Problem</a>. The same description for tools: \
         <a href='{root}/v1/openapi.json'>openapi.json</a>.</p>\
         <h2>Routes</h2>{routes}<h2>Shapes</h2>{shapes}</main>",
        prose(INTRODUCTION)
    );
    let mut page = reply(200, "text/html; charset=utf-8", html.into());
    page.headers
        .push(("content-security-policy".into(), POLICY.into()));
    page
}

fn route(root: &str, method: &str, path: &str, operation: &Value) -> String {
    let parameters = operation["parameters"].as_array().into_iter().flatten();
    let parameters = parameters.map(|it| (text(&it["name"]), &it["schema"], &it["description"]));
    let returns = match &operation["responses"]["200"]["content"]["application/json"]["schema"] {
        Value::Null => String::new(),
        schema if schema["properties"].is_object() => format!("<p>Returns:</p>{}", shape(schema)),
        schema => format!("<p>Returns {}.</p>", type_of(schema)),
    };
    let takes = match &operation["requestBody"]["content"]["application/json"]["schema"] {
        Value::Null => String::new(),
        schema => format!("<p>Takes JSON:</p>{}", shape(schema)),
    };
    let heading = match path.contains('{') || method != "get" {
        true => path.into(),
        false => format!("<a href='{root}{path}'>{path}</a>"),
    };
    format!(
        "<section id='{}'><h3>{} {heading}</h3><p>{}</p>{}{takes}{returns}</section>",
        text(&operation["operationId"]),
        method.to_uppercase(),
        prose(text(&operation["summary"])),
        table(parameters)
    )
}

fn shape(schema: &Value) -> String {
    let about = prose(text(&schema["description"]));
    let fields = members(&schema["properties"]).map(|(name, it)| (name, it, &it["description"]));
    match schema["properties"].is_object() {
        true => format!("<p>{about}</p>{}", table(fields)),
        false => format!("<p>{}. {about}</p>", type_of(schema)),
    }
}

fn table<'a>(rows: impl Iterator<Item = (&'a str, &'a Value, &'a Value)>) -> String {
    let rows = rows.map(|(name, schema, about)| {
        format!(
            "<tr><th scope='row'>{name}<td>{}<td>{}",
            type_of(schema),
            prose(text(about))
        )
    });
    format!("<table>{}</table>", rows.collect::<String>())
}

fn type_of(schema: &Value) -> String {
    let either = |choices: &Vec<Value>, show: fn(&Value) -> String| {
        choices.iter().map(show).collect::<Vec<_>>().join(" or ")
    };
    let name = if let Some((_, name)) = text(&schema["$ref"]).rsplit_once('/') {
        format!("<a href='#{name}'>{name}</a>")
    } else if let Value::Array(choices) = &schema["anyOf"] {
        either(choices, type_of)
    } else if let Value::Array(choices) = &schema["enum"] {
        either(choices, |choice| format!("<code>{}</code>", text(choice)))
    } else if let Value::Array(choices) = &schema["type"] {
        either(choices, |choice| text(choice).into())
    } else if schema["type"] == "array" {
        format!("list of {}", type_of(&schema["items"]))
    } else if schema["properties"].is_object() {
        let fields =
            members(&schema["properties"]).map(|(name, it)| format!("{name}: {}", type_of(it)));
        format!("{{ {} }}", fields.collect::<Vec<_>>().join(", "))
    } else if let Some(most) = schema["maximum"]
        .as_u64()
        .filter(|_| schema["default"].is_number())
    {
        format!("{} to {most}", schema["minimum"])
    } else {
        text(&schema["type"]).into()
    };
    match &schema["default"] {
        Value::Null => name,
        default => format!("{name}; default {}", default.to_string().trim_matches('"')),
    }
}

/// Escapes a description, and turns its backticks into code.
fn prose(description: &str) -> String {
    let escaped = description.replace('&', "&amp;").replace('<', "&lt;");
    let parts = escaped.split('`').zip([false, true].into_iter().cycle());
    parts
        .map(|(part, is_code)| {
            if is_code {
                format!("<code>{part}</code>")
            } else {
                part.into()
            }
        })
        .collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn members(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    object
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, value)| (&**name, value))
}
