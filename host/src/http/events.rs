//! `/v1/events`: one subscriber's stream.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use async_stream::try_stream;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep};
use tokio_stream::{Stream, StreamExt};
use tracing::debug;

use super::plugin::{request_for, to_http};
use super::refusal::{plugin_failure, refusal};
use super::{Api, in_slot};
use crate::events::{Filter, Hindsight, Joined, Mark, Move, Narrator, catch_up};
use crate::index::View;
use crate::sandbox::{self, Request};

/// Well within the 60 s after which nginx closes a quiet connection.
const HEARTBEAT: Duration = Duration::from_secs(15);
/// A subscriber this far behind is cut off, since what waits for it pins old views.
const LONGEST_LAG: Duration = Duration::from_secs(120);
/// How long a replica waits for a block that a client saw on another one.
const BLOCK_WAIT: Duration = Duration::from_secs(2);
const BLOCK_WAIT_STEP: Duration = Duration::from_millis(50);

const UNREAD_MEMPOOL: &str =
    "the mempool is not read yet, and may hold what this filter depends on";

struct Subscriber {
    api: Arc<Api>,
    request: Request,
    filter: Filter,
    _slot: OwnedSemaphorePermit,
}

pub async fn subscribe(State(api): State<Arc<Api>>, uri: Uri, headers: HeaderMap) -> Response {
    let unavailable = |detail: String| refusal(&uri, StatusCode::SERVICE_UNAVAILABLE, detail);
    let (request, mark) = match (
        request_for(&Method::GET, &uri),
        last_event_id(&uri, &headers),
    ) {
        (Ok(request), Ok(mark)) => (request, mark),
        (Err((status, detail)), _) => return refusal(&uri, status, detail),
        (_, Err(detail)) => return refusal(&uri, StatusCode::BAD_REQUEST, detail),
    };
    let Ok(slot) = api.subscriber_slots.clone().try_acquire_owned() else {
        return unavailable(format!(
            "this host has its maximum of {} subscribers",
            api.max_subscribers
        ));
    };
    let deadline = Instant::now() + BLOCK_WAIT;
    let (joined, filter) = loop {
        let Some(joined) = join(&api, mark).await else {
            return unavailable("nothing is indexed yet".into());
        };
        match filter_for(&api, &joined.view, &request).await {
            Ok(Ok(filter)) if can_be_trusted(&filter, &joined.view) => break (joined, filter),
            Ok(Ok(_)) if Instant::now() < deadline => sleep(BLOCK_WAIT_STEP).await,
            Ok(Ok(_)) => return unavailable(UNREAD_MEMPOOL.into()),
            Ok(Err(refused)) => {
                return to_http(refused).unwrap_or_else(|error| plugin_failure(&uri, &error));
            }
            Err(error) => return plugin_failure(&uri, &error),
        }
    };

    let subscriber = Subscriber {
        api,
        request,
        filter,
        _slot: slot,
    };
    // A failure ends the stream cleanly, and the client resumes from its last id.
    let frames = subscriber.stream(joined, mark).map_while(|frame| {
        frame
            .inspect_err(|error| debug!("a subscriber is cut off: {error:#}"))
            .ok()
    });
    let headers = [
        (header::CONTENT_TYPE.as_str(), "text/event-stream"),
        (header::CACHE_CONTROL.as_str(), "no-cache, no-transform"),
        ("x-accel-buffering", "no"),
    ];
    (headers, Body::from_stream(frames.map(anyhow::Ok))).into_response()
}

/// The header wins, because a browser that reconnects repeats its first URL.
fn last_event_id(uri: &Uri, headers: &HeaderMap) -> Result<Option<Mark>, String> {
    let header = headers
        .get("last-event-id")
        .map(|id| String::from_utf8_lossy(id.as_bytes()));
    let parameter = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes())
        .find_map(|(name, value)| (name == "lastEventId").then_some(value));
    let id = header
        .into_iter()
        .chain(parameter)
        .find(|id| !id.trim().is_empty());
    id.map(|id| id.parse()).transpose().map_err(|error| {
        format!("Last-Event-ID is not the id of an event, which starts HEIGHT-HASH: {error}")
    })
}

async fn join(api: &Api, mark: Option<Mark>) -> Option<Joined> {
    let deadline = Instant::now() + BLOCK_WAIT;
    loop {
        let joined = api.status.events.join()?;
        let chain = &joined.view.chain;
        let tip = chain.tip()?;
        let is_ahead = |Mark { block, .. }| {
            // An archived block that is not served yet would be taken for an orphan.
            let is_unknown =
                block.height >= tip.height && !chain.has_archived(block).unwrap_or(true);
            let is_moving = api.status.node_tip() != Some(tip);
            is_unknown || is_moving && !chain.contains(block).unwrap_or(true)
        };
        if !mark.is_some_and(is_ahead) || Instant::now() >= deadline {
            return Some(joined);
        }
        sleep(BLOCK_WAIT_STEP).await;
    }
}

fn can_be_trusted(filter: &Filter, view: &View) -> bool {
    view.pending.is_loaded || !filter.depends_on_state()
}

async fn filter_for(
    api: &Api,
    view: &Arc<View>,
    request: &Request,
) -> Result<Result<Filter, sandbox::Response>> {
    let (context, view, request) = (api.status.context(view), view.clone(), request.clone());
    let subscribe = move || view.plugin.subscribe(view.clone(), &context, &request);
    Ok(in_slot(&api.sandbox_slots, subscribe)
        .await?
        .map(Filter::from))
}

impl Subscriber {
    fn stream(mut self, joined: Joined, mark: Option<Mark>) -> impl Stream<Item = Result<Bytes>> {
        let Joined { view, mut steps } = joined;
        try_stream! {
            // An id with no data is no event, but gives even a quiet stream a place to resume from.
            let start = mark.or(view.chain.tip().map(Mark::from));
            yield format!("retry: 1000\n{}\n", start.map(|id| format!("id: {id}\n")).unwrap_or_default()).into();

            let slots = self.api.catch_up_slots.clone();
            let context = self.api.status.context(&view);
            let plan = move || {
                let moves = VecDeque::from(catch_up(mark, &view)?);
                Ok((moves, Arc::new(Narrator::new(Hindsight::since(mark, view)?, context))))
            };
            let (mut moves, narrator) = in_slot(&slots, plan).await?;
            while let Some(next) = moves.pop_front() {
                let narrator = narrator.clone();
                let frames = in_slot(&slots, move || Ok(narrator.tell(&next))).await?;
                if frames.is_reset {
                    moves.retain(|later| matches!(later, Move::Pend(_)));
                }
                for piece in frames.passing(&self.filter, None) {
                    yield piece;
                }
            }
            drop(narrator);

            let mut heartbeat = interval_at(Instant::now() + HEARTBEAT, HEARTBEAT);
            heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
            loop {
                let step = tokio::select! {
                    biased;
                    _ = heartbeat.tick() => None,
                    step = steps.recv() => Some(step),
                };
                let Some(step) = step else {
                    yield Bytes::from_static(b": heartbeat\n\n");
                    continue;
                };
                let step = step?;
                let former = match step.frames.outdate(&self.filter) {
                    true => Some(self.renew(&step.view).await?),
                    false => None,
                };
                for piece in step.frames.passing(&self.filter, former.as_ref()) {
                    keeps_up(step.sent)?;
                    yield piece;
                }
            }
        }
    }

    /// Returns the old filter. After a failure nothing more is sent, since it may lack a mute.
    async fn renew(&mut self, view: &Arc<View>) -> Result<Filter> {
        let renewed = filter_for(&self.api, view, &self.request).await?;
        let renewed =
            renewed.map_err(|refused| anyhow!("the plugin answered {}", refused.status))?;
        ensure!(can_be_trusted(&renewed, view), UNREAD_MEMPOOL);
        Ok(std::mem::replace(&mut self.filter, renewed))
    }
}

fn keeps_up(sent: std::time::Instant) -> Result<()> {
    ensure!(sent.elapsed() < LONGEST_LAG, "it reads too slowly");
    Ok(())
}
