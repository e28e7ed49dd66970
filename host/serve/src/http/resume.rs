//! Where a stream of events starts.

use axum::http::{HeaderMap, StatusCode, Uri};
use memo_index::{EventId, Resume, View};
use memo_sandbox::Request;

use super::Api;
use super::parameters::{choice, parameter};
use super::refusal::Problem;

const LAST_EVENT_ID: &str = "lastEventId";
const FROM_HEIGHT: &str = "fromHeight";
const CATCH_UP: &str = "catchUp";

pub fn resume(api: &Api, uri: &Uri, headers: &HeaderMap) -> Result<Resume, Problem> {
    let height = parameter(uri, FROM_HEIGHT, "a block's height")?;
    let is_unlimited =
        choice(uri, CATCH_UP, [("recent", false), ("all", true)])? || height.is_some();
    let from = match (last_event_id(uri, headers)?, height) {
        (None, Some(height)) => Some(before(api, height)?),
        (id, _) => id,
    };
    Ok(Resume { from, is_unlimited })
}

/// An older plugin would refuse them as unknown filters.
pub fn without_own_parameters(request: Request) -> Request {
    let is_own = |pair: &&str| matches!(pair.split('=').next(), Some(FROM_HEIGHT | CATCH_UP));
    let query = Vec::from_iter(request.query.split('&').filter(|it| !is_own(it))).join("&");
    Request { query, ..request }
}

/// The header wins, because a browser that reconnects repeats its first URL.
fn last_event_id(uri: &Uri, headers: &HeaderMap) -> Result<Option<EventId>, Problem> {
    let header = headers
        .get("last-event-id")
        .map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned());
    let id = (header
        .into_iter()
        .chain(parameter(uri, LAST_EVENT_ID, "text")?))
    .find(|id| !id.trim().is_empty());
    id.map(|id| id.parse()).transpose().map_err(|error| {
        let detail =
            format!("Last-Event-ID is not the id of an event, which starts HEIGHT-HASH: {error}");
        Problem::invalid(LAST_EVENT_ID, detail)
    })
}

/// A client that must miss nothing is refused, where another would be sent a `reset`.
pub fn check_known(api: &Api, resume: Resume, view: &View) -> Result<(), Problem> {
    let is_unknown = |id: &EventId| resume.is_unlimited && !id.is_known(view).unwrap_or(true);
    let Some(id) = resume.from.filter(is_unknown) else {
        return Ok(());
    };
    expect_indexed(api, id.height())?;
    let detail = format!(
        "{LAST_EVENT_ID} names a block that this host never saw: start again with {FROM_HEIGHT}"
    );
    Err(Problem::invalid(LAST_EVENT_ID, detail))
}

fn before(api: &Api, height: u32) -> Result<EventId, Problem> {
    expect_indexed(api, height.saturating_sub(1))?;
    let view = api.index.view().ok_or_else(|| not_yet(height))?;
    let id = EventId::before(height, &view).map_err(|_| not_yet(height))?;
    id.ok_or_else(|| {
        Problem::invalid(
            FROM_HEIGHT,
            format!("{FROM_HEIGHT} is above the next block"),
        )
    })
}

/// Fails for a block that is still to be fetched.
fn expect_indexed(api: &Api, height: u32) -> Result<(), Problem> {
    let status = api.index.status();
    let is_above =
        Some(height) > status.height && status.node_height.is_none_or(|tip| height <= tip);
    match is_above || status.backfill.is_some_and(|it| height < it.to) {
        true => Err(not_yet(height)),
        false => Ok(()),
    }
}

fn not_yet(height: u32) -> Problem {
    Problem::new(
        StatusCode::SERVICE_UNAVAILABLE,
        "unavailable",
        format!("block {height} is not indexed yet"),
    )
}
