//! All of Memo, and one more action: `6d70 <txid>` bookmarks a post.

#![cfg_attr(target_arch = "wasm32", no_std)]

extern crate alloc;

use alloc::string::String;
use alloc::vec::Vec;

use memo_plugin::contract::{
    Context, Event, GraphValue, Manifest, Network, Request, Response, Subscription, Transaction,
    Write,
};
use memo_plugin::custom::{self, CustomAction};
use memo_plugin::decoder::{Code, KeyHash, Txid};
use memo_plugin::http::{Outcome, Query, Refusal, json};
use memo_plugin::index::rejections::Rejection;
use memo_plugin::serde_json::json;
use memo_plugin::store::{Batch, List, Position, Store, Table};
use memo_plugin::{Memo, Plugin, events, export_plugin, graph, index};

const BOOKMARK: Code = Code(0x70);
/// Each account's bookmarked txids, in chain order. Tags from `0x80` are free.
const BOOKMARKS: List<KeyHash, Txid> = Table::new(0x80, "bookmark");
/// Goes up whenever `bookmark` writes something else.
const STATE_VERSION: u32 = 1;
const PAGE: usize = 100;

pub struct Bookmarks;

export_plugin!(Bookmarks);

impl Plugin for Bookmarks {
    fn manifest() -> Manifest {
        let mut manifest = Memo::manifest();
        manifest.name = env!("CARGO_PKG_NAME").into();
        manifest.version = env!("CARGO_PKG_VERSION").into();
        // Memo's handlers write too, so a change to either must change this.
        manifest.state_version = 1000 * index::STATE_VERSION + STATE_VERSION;
        manifest.key_kinds.push(BOOKMARKS.kind());
        manifest
    }

    fn apply(store: &dyn Store, _: Network, transaction: &Transaction) -> Vec<Write> {
        let mut batch = Batch::new(store);
        index::apply(&mut batch, transaction);
        custom::handle(&mut batch, transaction, BOOKMARK, bookmark);
        batch.into_writes()
    }

    /// `apply` keeps nothing in a static, so the host may give it many blocks at once.
    fn takes_runs() -> bool {
        true
    }

    fn announce(store: &dyn Store, context: &Context, transaction: &Transaction) -> Vec<Event> {
        let mut events = Memo::announce(store, context, transaction);
        events.extend(custom::actions(transaction, BOOKMARK).filter_map(|action| {
            let post = bookmarked(&action).ok()?;
            Some(action.event(context, "bookmark", json!({ "post": post })))
        }));
        events
    }

    fn subscribe(
        store: &dyn Store,
        context: &Context,
        request: &Request,
    ) -> Result<Subscription, Response> {
        let query = Query::new(store, context, request);
        events::subscribe(&query, &["bookmark"]).map_err(Refusal::into_problem)
    }

    fn query(store: &dyn Store, context: &Context, request: &Request) -> Response {
        let mut query = Query::new(store, context, request);
        if request.method == "GET" && query.matches("/v1/accounts/{address}/bookmarks") {
            return newest(&query).unwrap_or_else(Refusal::into_problem);
        }
        Memo::query(store, context, request)
    }

    fn schema() -> String {
        Memo::schema() + "extend type Profile { bookmarks: [Post] }"
    }

    fn resolve(field: &graph::Field, objects: &[Vec<u8>]) -> Vec<GraphValue> {
        match (field.type_name, field.name) {
            ("Profile", "bookmarks") => objects.iter().map(|it| posts(field.query, it)).collect(),
            _ => Memo::resolve(field, objects),
        }
    }
}

fn bookmarked(action: &CustomAction) -> Result<Txid, Rejection> {
    let [post] = action.pushes[..] else {
        return Err(Rejection::new("pushCount", "a bookmark has one push"));
    };
    let wrong_length = |_| Rejection::new("fieldLength", "a txid has 32 bytes");
    post.try_into().map(Txid::from_wire).map_err(wrong_length)
}

fn bookmark(batch: &mut Batch, action: &CustomAction) -> Result<(), Rejection> {
    batch.put(
        &BOOKMARKS,
        &(action.author, action.position),
        &bookmarked(action)?,
    );
    Ok(())
}

/// Newest first.
fn bookmarks_of(query: &Query, account: KeyHash) -> impl Iterator<Item = (Position, Txid)> {
    let limit = if query.state.hides_account(account) {
        0
    } else {
        PAGE
    };
    let bookmarks = query.state.list(&BOOKMARKS, account, Position::ALL);
    bookmarks.descending().unscoped().take(limit)
}

/// A profile's key is its locking script.
fn posts(query: &Query, profile: &[u8]) -> GraphValue {
    let bookmarks = KeyHash::from_p2pkh(profile)
        .into_iter()
        .flat_map(|it| bookmarks_of(query, it));
    graph::values::actions(bookmarks.filter_map(|(_, txid)| query.state.post(txid)))
}

fn newest(query: &Query) -> Outcome {
    let account = query.account("address")?;
    let items = bookmarks_of(query, account).map(|(position, txid)| {
        let post = query.state.post(txid);
        json!({
            "txid": txid,
            "text": post.as_ref().map(|post| post.text()),
            "pending": position.height >= query.pending_height(),
        })
    });
    Ok(json(&json!({ "items": items.collect::<Vec<_>>() })))
}

#[cfg(test)]
mod tests {
    use alloc::format;

    use memo_plugin::decoder::Network::Mainnet;
    use memo_plugin::testing::Rehearsal;

    use super::*;

    const ALICE: KeyHash = KeyHash([1; 20]);

    #[test]
    fn a_bookmark_is_listed_with_its_post() {
        let mut chain = Rehearsal::<Bookmarks>::default();
        let post = chain.mine(ALICE, b"\x6a\x02\x6d\x02\x05Hello");
        let bookmark = chain.mine(
            ALICE,
            &[&b"\x6a\x02\x6d\x70\x20"[..], &post.to_wire()].concat(),
        );

        let (_, listed) = chain.get(&format!(
            "/v1/accounts/{}/bookmarks",
            ALICE.address(Mainnet)
        ));
        assert_eq!(
            listed["items"],
            json!([{ "txid": post, "text": "Hello", "pending": false }])
        );
        assert_eq!(chain.get(&format!("/level/processerror/{bookmark}")).0, 404);
    }

    #[test]
    fn a_short_txid_is_recorded_as_a_rejection() {
        let mut chain = Rehearsal::<Bookmarks>::default();
        let bookmark = chain.mine(ALICE, b"\x6a\x02\x6d\x70\x01x");

        let (_, transaction) = chain.get(&format!("/v1/transactions/{bookmark}"));
        assert_eq!(transaction["rejections"][0]["error"], "fieldLength");
    }
}
