//! The three steps of a link between accounts.

use alloc::vec::Vec;

use memo_decoder::{Action, Txid};

use super::Field;
use super::lists::{Page, WHOLE};
use super::values::{action, actions, address, hash, lock, null_if_empty, script_of, text};
use crate::contract::GraphValue;
use crate::http::Query;
use crate::index::entries::Entry;
use crate::index::links::{ACCEPTS, REQUESTS, REVOKES};
use crate::index::targets::TargetId;

pub fn resolve(field: &Field, entry: &Entry) -> Option<GraphValue> {
    let (query, id) = (field.query, TargetId::of(entry.txid));
    let request_of = |txid| {
        query
            .state
            .get(&REQUESTS, &(TargetId::of(txid), entry.author))
    };
    let shown_request = |txid| query.state.shown_entry(request_of(txid)?);
    Some(match (field.name, entry.action()) {
        (
            "message",
            Action::LinkRequest { text: message, .. }
            | Action::LinkAccept { text: message, .. }
            | Action::LinkRevoke { text: message, .. },
        ) => text(message),
        (
            "parent_address",
            Action::LinkRequest {
                address: parent, ..
            },
        ) => address(query, &script_of(parent)),
        (
            "parent_lock",
            Action::LinkRequest {
                address: parent, ..
            },
        ) => lock(parent),
        (
            "accepts",
            Action::LinkRequest {
                address: parent, ..
            },
        ) => {
            let page = Page::of(field, WHOLE).ok()?;
            null_if_empty(actions(page.read(&ACCEPTS, &[(id, parent)], |_| true)))
        }
        ("request", Action::LinkAccept { request, .. }) => action(shown_request(request)),
        ("request_tx_hash", Action::LinkAccept { request, .. }) => {
            hash(shown_request(request).map_or(request, |it| it.txid))
        }
        ("revokes", Action::LinkAccept { request, .. }) => {
            let child = request_of(request).map(|it| query.state.entry(it).author);
            let revokers = child.into_iter().chain([entry.author]);
            let found = query.state.get_all(&REVOKES, revokers.map(|it| (id, it)));
            let mut positions = Vec::from_iter(found.into_iter().flatten());
            positions.sort();
            positions.dedup();
            null_if_empty(actions(query.state.shown_entries(positions)))
        }
        ("accept", Action::LinkRevoke { accept, .. }) => action(find_accept(query, accept)),
        ("accept_tx_hash", Action::LinkRevoke { accept, .. }) => {
            hash(find_accept(query, accept).map_or(accept, |it| it.txid))
        }
        _ => return None,
    })
}

/// By a reference in either byte order.
fn find_accept(query: &Query, txid: Txid) -> Option<Entry> {
    let found = (query.transaction(txid)).or_else(|| query.transaction(txid.reversed()))?;
    let mut entries = query.state.entries_of(&found);
    entries.find(|it| matches!(it.action(), Action::LinkAccept { .. }))
}
