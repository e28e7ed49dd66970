//! Links between accounts (MIP-3). Each step is filed under the txid that it names and its own
//! author, so a stranger's is never read, and their order never matters.

use alloc::collections::BTreeSet;

use memo_decoder::{Action, Code, KeyHash, Txid};

use super::activity;
use super::entries::Entry;
use super::targets::TargetId;
use crate::store::{Batch, List, Position, Reader, Table};

/// Each request, for both of its accounts. The value is the other one.
pub const LINKS: List<KeyHash> = Table::new(0x50, "link");
/// By a request's txid and the parent that it names.
pub const REQUESTS: Table<(TargetId, KeyHash), Position> = Table::new(0x51, "link request");
pub const ACCEPTS: List<(TargetId, KeyHash), Txid> = Table::new(0x52, "link accept");
pub const REVOKES: Table<(TargetId, KeyHash), Position> = Table::new(0x53, "link revoke");

const REQUEST: Code = Code(0x20);
const ACCEPT: Code = Code(0x21);
/// Of one request, the newest this many accepts count.
const ACCEPTS_READ: usize = 16;
/// An account's newest this many requests, and accepts, are looked at for its active links.
const LINKS_READ: usize = 200;

pub struct Link {
    pub child: KeyHash,
    pub parent: KeyHash,
    /// The newest that is in force, or else the newest.
    pub accept: Option<Position>,
    pub revoke: Option<Position>,
}

pub fn request(batch: &mut Batch, entry: &Entry, parent: KeyHash) {
    batch.put(&LINKS, &(entry.author, entry.position), &parent);
    batch.put(&LINKS, &(parent, entry.position), &entry.author);
    batch.put(
        &REQUESTS,
        &(TargetId::of(entry.txid), parent),
        &entry.position,
    );
}

pub fn accept(batch: &mut Batch, entry: &Entry, request: Txid) {
    batch.put(
        &ACCEPTS,
        &((TargetId::of(request), entry.author), entry.position),
        &entry.txid,
    );
}

pub fn revoke(batch: &mut Batch, entry: &Entry, accept: Txid) {
    batch.put_new(
        &REVOKES,
        &(TargetId::of(accept), entry.author),
        &entry.position,
    );
}

/// `None` if `request` is another action.
pub fn settle(state: Reader, request: &Entry) -> Option<Link> {
    let Action::LinkRequest {
        address: parent, ..
    } = request.action()
    else {
        return None;
    };
    let (child, scope) = (request.author, (TargetId::of(request.txid), parent));
    let mut link = Link {
        child,
        parent,
        accept: None,
        revoke: None,
    };
    let accepts = state
        .list(&ACCEPTS, scope, Position::ALL)
        .descending()
        .expecting(2)
        .unscoped();
    for (accept, txid) in accepts
        .take(ACCEPTS_READ)
        .filter(|&(_, txid)| !state.hides_txid(txid))
    {
        let revokes = state.get_all(&REVOKES, [child, parent].map(|it| (TargetId::of(txid), it)));
        let revoke = revokes.into_iter().flatten().min();
        if link.accept.is_none() || revoke.is_none() {
            (link.accept, link.revoke) = (Some(accept), revoke);
        }
        if revoke.is_none() {
            break;
        }
    }
    Some(link)
}

/// Its parents and children. They are found from its own actions, which no stranger can crowd out.
pub fn active(state: Reader, account: KeyHash) -> BTreeSet<KeyHash> {
    let own = |code| activity::of(state, account, code, Position::ALL).take(LINKS_READ);
    let accepted = state
        .entries(own(ACCEPT))
        .into_iter()
        .filter_map(|it| match it.action() {
            Action::LinkAccept { request, .. } => {
                state.get(&REQUESTS, &(TargetId::of(request), account))
            }
            _ => None,
        });
    let links = state
        .shown_entries(own(REQUEST).chain(accepted))
        .into_iter()
        .filter_map(|it| settle(state, &it));
    let active = links.filter(|it| it.accept.is_some() && it.revoke.is_none());
    active.flat_map(|it| [it.child, it.parent]).collect()
}
