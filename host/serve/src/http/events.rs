//! `/v1/events`: admits a subscriber, or says why not.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use memo_index::{EventId, Resume, Subscription, View};
use memo_sandbox::Busy;
use tokio::time::{Instant, sleep};
use tokio_stream::StreamExt;
use tracing::debug;

use super::Api;
use super::finished::Reply;
use super::plugin::request_for;
use super::refusal::{plugin_failure, refusal};
use super::resume::{check_known, resume, without_own_parameters};
use super::subscriber::{AdmittedCatchUp, HeldFilter, Subscriber, UNREAD_MEMPOOL};

/// How long a replica waits for a block that a client saw on another one.
const BLOCK_WAIT: Duration = Duration::from_secs(2);
const BLOCK_WAIT_STEP: Duration = Duration::from_millis(50);

pub async fn subscribe(State(api): State<Arc<Api>>, uri: Uri, headers: HeaderMap) -> Response {
    let unavailable = |detail: String| refusal(&uri, StatusCode::SERVICE_UNAVAILABLE, detail);
    let (request, resume) = match (
        request_for(&Method::GET, &uri),
        resume(&api, &uri, &headers),
    ) {
        (Ok(request), Ok(resume)) => (without_own_parameters(request), resume),
        (Err((status, detail)), _) => return refusal(&uri, status, detail),
        (_, Err(problem)) => return problem.into_response(),
    };
    let Ok(slot) = api.subscriber_slots.clone().try_acquire_owned() else {
        return unavailable(format!(
            "this host has its maximum of {} subscribers",
            api.max_subscribers
        ));
    };
    let deadline = Instant::now() + BLOCK_WAIT;
    let (subscription, filter, catch_up) = loop {
        let Some(subscription) = join(&api, resume.from).await else {
            return unavailable("nothing is indexed yet".into());
        };
        if let Err(problem) = check_known(&api, resume, &subscription.view) {
            return problem.into_response();
        }
        let (view, request) = (subscription.view.clone(), request.clone());
        let prepared = api.in_slot(move |api| match HeldFilter::make(api, &view, &request)? {
            Ok(filter) if !filter.can_be_trusted_on(&view) => Ok(Ok(None)),
            Ok(filter) => Ok(Ok(Some((filter, plan_catch_up(api, resume, view)?)))),
            Err(refused) => Ok(Err(Reply::new(api, refused, false)?.respond(None))),
        });
        match prepared.await {
            Ok(Ok(Some((filter, catch_up)))) => break (subscription, filter, catch_up),
            Ok(Ok(None)) if Instant::now() < deadline => sleep(BLOCK_WAIT_STEP).await,
            Ok(Ok(None)) => return unavailable(UNREAD_MEMPOOL.into()),
            Ok(Err(refused)) => return refused,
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
    let frames = subscriber
        .stream(subscription, resume.from, catch_up)
        .map_while(|frame| {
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

async fn join(api: &Api, last_id: Option<EventId>) -> Option<Subscription> {
    let deadline = Instant::now() + BLOCK_WAIT;
    loop {
        let subscription = api.index.join().filter(|it| it.view.tip().is_some())?;
        let is_ahead = |id| api.index.is_ahead(id, &subscription.view);
        if !last_id.is_some_and(is_ahead) || Instant::now() >= deadline {
            return Some(subscription);
        }
        sleep(BLOCK_WAIT_STEP).await;
    }
}

fn plan_catch_up(api: &Api, resume: Resume, view: Arc<View>) -> Result<AdmittedCatchUp> {
    let events = api.index.catch_up(resume, view)?;
    let permit = (events.is_long()?)
        .then(|| api.long_catch_ups.clone().try_acquire_owned())
        .transpose()
        .map_err(|_| Busy("other streams that are catching up"))?;
    Ok(AdmittedCatchUp {
        events,
        _permit: permit,
    })
}
