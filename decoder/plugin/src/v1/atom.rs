//! A page of posts as an Atom feed (RFC 4287). Links are relative, since a proxy may serve it anywhere.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use memo_decoder::KeyHash;
use serde_json::Value;

use super::docs::root;
use super::parameters::CURSOR;
use super::times::rfc_3339;
use crate::contract::Response;
use crate::http::{Query, reply};

const TITLE_CHARS: usize = 80;

/// `page` is the JSON of the same request.
pub fn feed(query: &Query, page: &Value) -> Response {
    let (root, request) = (root(query), query.request);
    let posts = page["items"].as_array().map_or(&[][..], Vec::as_slice);
    let tip_time = query
        .context
        .tip
        .as_ref()
        .map_or(0, |tip| u64::from(tip.time) * 1000);
    let updated = posts
        .iter()
        .filter_map(|it| it["time"].as_u64())
        .max()
        .unwrap_or(tip_time);

    let kept = request
        .query
        .split('&')
        .filter(|it| it.split('=').next() != Some(CURSOR.name));
    let first = format!("{}?{}", request.path, Vec::from_iter(kept).join("&"));
    let subject = [
        ("tag", "#"),
        ("name", ""),
        ("topic", ""),
        ("q", ""),
        ("address", ""),
        ("txid", ""),
    ]
    .into_iter()
    .find_map(|(name, mark)| {
        Some(format!(
            "{mark}{}",
            query.get(name)?.trim_start_matches(mark)
        ))
    });
    let link = |relation: &str, url: &str| {
        format!(
            "<link rel=\"{relation}\" href=\"{root}{}\"/>\n",
            escaped(url)
        )
    };

    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<feed xmlns=\"http://www.w3.org/2005/Atom\">\n\
         <id>urn:memo:{}:feed:{}</id>\n<title>Memo: {}</title>\n<updated>{}</updated>\n",
        query.network(),
        const_hex::encode(KeyHash::of(first.as_bytes()).0),
        escaped(
            subject
                .as_deref()
                .unwrap_or(request.path.trim_start_matches("/v1/"))
        ),
        rfc_3339(updated),
    );
    xml += &link("self", &format!("{}?{}", request.path, request.query));
    xml += &link("alternate", "/");
    if let Some(next) = page["next"].as_str() {
        xml += &link("next", &format!("{first}&cursor={next}"));
    }
    for post in posts {
        xml += &entry(
            post,
            &link(
                "alternate",
                &format!("/#/post?txid={}", text(&post["txid"])),
            ),
        );
    }
    xml += "</feed>\n";
    reply(200, "application/atom+xml; charset=utf-8", xml.into())
}

fn entry(post: &Value, link: &str) -> String {
    let (author, status) = (&post["author"], text(&post["status"]));
    // Anyone may take any name, so the address is always beside it.
    let name = match text(&author["name"]).trim() {
        "" => text(&author["address"]).into(),
        name => format!("{name} ({})", text(&author["address"])),
    };
    let content = match (text(&post["text"]), post["repostOf"].is_object()) {
        (comment, true) => format!("{comment}\n\nReposted: {}", text(&post["repostOf"]["text"]))
            .trim()
            .into(),
        (own, false) => String::from(own),
    };
    let title: String = content
        .trim()
        .lines()
        .next()
        .unwrap_or("(no text)")
        .chars()
        .take(TITLE_CHARS)
        .collect();
    let category = |term: &str| format!("<category term=\"{}\"/>\n", escaped(term));
    let labels = [
        post["topic"].as_str(),
        (status == "pending").then_some(status),
    ];
    format!(
        "<entry>\n<id>urn:memo:{}:{}</id>\n<title>{}</title>\n<author><name>{}</name></author>\n\
         <updated>{}</updated>\n{link}{}<content type=\"text\">{}</content>\n</entry>\n",
        text(&post["txid"]),
        post["vout"],
        escaped(&title),
        escaped(&name),
        rfc_3339(post["time"].as_u64().unwrap_or(0)),
        labels
            .into_iter()
            .flatten()
            .map(category)
            .collect::<String>(),
        escaped(&content),
    )
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// What XML cannot hold in any form becomes U+FFFD.
fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' | '<' | '>' | '"' | '\t' | '\n' | '\r' => {
                escaped += &format!("&#{};", u32::from(c))
            }
            '\0'..='\u{1f}' | '\u{fffe}' | '\u{ffff}' => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(c),
        }
    }
    escaped
}
