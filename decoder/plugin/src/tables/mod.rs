//! Actions as tables: rows and views for PostgreSQL, and columns for CSV.

mod rows;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

pub use self::rows::rows;
use crate::contract::TableLayout;

/// PostgreSQL inlines the `WITH` of the first two, and Citus needs it for a join across shards. The
/// others do not use `NOT EXISTS` over one, which Citus would run shard by shard, with wrong results.
const VIEWS: [(&str, &str); 4] = [
    ("posts", include_str!("posts.sql")),
    ("likes", include_str!("likes.sql")),
    ("follows", include_str!("follows.sql")),
    ("profiles", include_str!("profiles.sql")),
];

const INDEXES: [(&str, &str); 5] = [
    ("key", r#"((data ->> 'key') COLLATE "C")"#),
    (
        "reference_key",
        r#"((data ->> 'referenceKey') COLLATE "C")"#,
    ),
    // A btree refuses a long topic.
    (
        "topic",
        "USING spgist ((data ->> 'topic')) WHERE data ->> 'topic' IS NOT NULL",
    ),
    (
        "followee",
        r#"((data ->> 'address') COLLATE "C") WHERE action IN ('follow', 'unfollow')"#,
    ),
    (
        "profile",
        "(author) WHERE action IN ('setName', 'setProfile', 'setProfilePic')",
    ),
];

const COLUMNS: [(&str, &[&str]); 16] = [
    // Of all columns, this one is least often read by a program that stumbles over the file's byte order mark.
    ("time", &["/time"]),
    ("height", &["/height"]),
    ("txid", &["/txid"]),
    ("vout", &["/vout"]),
    ("action", &["/action"]),
    ("author", &["/author/address"]),
    ("author_name", &["/author/name"]),
    ("verified", &["/verified"]),
    ("text", &["/text", "/name", "/url", "/question", "/alias"]),
    ("topic", &["/topic"]),
    (
        "reference",
        &[
            "/reference",
            "/post",
            "/request",
            "/accept",
            "/sale",
            "/target",
        ],
    ),
    ("address", &["/address"]),
    ("satoshis", &["/satoshis"]),
    (
        "details",
        &["/items", "/signatures", "/pollType", "/tokenTxid"],
    ),
    (
        "text_hex",
        &[
            "/textHex",
            "/nameHex",
            "/urlHex",
            "/questionHex",
            "/aliasHex",
        ],
    ),
    ("topic_hex", &["/topicHex"]),
];

pub fn layout() -> TableLayout {
    let strings = |all: &[&str]| Vec::from_iter(all.iter().copied().map(String::from));
    TableLayout {
        views: VIEWS
            .map(|(name, query)| (name.into(), query.into()))
            .into(),
        indexes: INDEXES
            .map(|(name, how)| (format!("actions_by_{name}"), how.into()))
            .into(),
        columns: COLUMNS
            .map(|(heading, pointers)| (heading.into(), strings(pointers)))
            .into(),
    }
}
