//! The fields that PSF's records share.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use memo_decoder::Txid;
use serde::Serialize;
use serde_json::{Value, json};

use crate::http::Query;
use crate::index::entries::Entry;
use crate::index::targets::{TARGETS, Target, TargetId};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Post<'a> {
    txid: Txid,
    addr: String,
    text: Cow<'a, str>,
    seen: u64,
    block_height: u32,
    reply_count: u32,
    like_count: u32,
}

impl<'a> Post<'a> {
    pub fn new(query: &Query, addr: String, entry: &'a Entry, target: &Target) -> Self {
        Self {
            txid: entry.txid,
            addr,
            text: query.texts.fit(entry.text()),
            seen: entry.seen,
            block_height: entry.position.height,
            reply_count: target.replies,
            like_count: target.like_transactions,
        }
    }
}

/// What has gathered under each of `posts`.
pub fn targets(query: &Query, posts: &[Entry]) -> Vec<Target> {
    let ids = posts.iter().map(|post| TargetId::of(post.txid));
    let targets = query.state.get_all(&TARGETS, ids).into_iter();
    targets.map(Option::unwrap_or_default).collect()
}

/// Adds `seen` and `blockHeight` to an object.
pub fn stamped(entry: &Entry, mut record: Value) -> Value {
    record["seen"] = json!(entry.seen);
    record["blockHeight"] = json!(entry.position.height);
    record
}

/// Adds `txid` and `addr` too.
pub fn signed(query: &Query, entry: &Entry, mut record: Value) -> Value {
    record["txid"] = json!(entry.txid);
    record["addr"] = json!(query.address(entry.author));
    stamped(entry, record)
}

/// A post, reply or topic message. PSF knows no other kind.
pub fn find_post(query: &Query, txid: Txid) -> Option<Entry> {
    (query.state.post(txid)).filter(|post| post.is_psf_top_level() || post.parent().is_some())
}
