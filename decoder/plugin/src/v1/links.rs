//! An account's links to other accounts.

use alloc::string::{String, ToString};

use schemars::JsonSchema;
use serde::Serialize;

use super::paging::{self, Page};
use super::parameters::ADDRESS;
use super::present::{Author, Presenter, Timing, timing};
use crate::http::{Outcome, Query};
use crate::index::links::{self, LINKS};
use crate::store::Position;

/// A request, and what has become of it. Its `status`, `height` and `time` are the request's.
#[derive(Serialize, JsonSchema)]
pub struct AccountLink {
    /// The address that asked.
    child: String,
    parent: String,
    /// `requested`, `active` or `revoked`.
    state: &'static str,
    /// Whether the state rests on a pending action.
    pending: bool,
    /// The txid of each step.
    request: String,
    accept: Option<String>,
    revoke: Option<String>,
    /// The other of the two.
    account: Author,
    #[serde(flatten)]
    timing: Timing,
}

pub fn list(query: &Query) -> Outcome<Page<AccountLink>> {
    let (presenter, account) = (Presenter::new(query)?, query.account(ADDRESS.name)?);
    let is_shown = |other| presenter.shows(other) && !query.state.hides_account(account);
    let page = paging::of_list(query, (&LINKS, account), |position, other| {
        is_shown(other).then_some((position, other))
    })?;
    let txid = |step: Option<Position>| Some(query.state.shown_entry(step?)?.txid.to_string());
    let links = page.map(|(position, other)| {
        let request = query.state.shown_entry(position)?;
        let link = links::settle(query.state, &request)?;
        let mut steps = [Some(position), link.accept, link.revoke]
            .into_iter()
            .flatten();
        Some(AccountLink {
            child: query.address(link.child),
            parent: query.address(link.parent),
            state: match (link.accept, link.revoke) {
                (None, _) => "requested",
                (_, None) => "active",
                _ => "revoked",
            },
            pending: steps.any(|it| it.height >= query.pending_height()),
            request: request.txid.to_string(),
            accept: txid(link.accept),
            revoke: txid(link.revoke),
            account: presenter.author(other),
            timing: timing(query, position.height, request.seen, request.pending),
        })
    });
    Ok(links.flatten())
}
