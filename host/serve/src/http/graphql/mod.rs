//! `/graphql`: queries and mutations over HTTP, and those and subscriptions over a WebSocket.

mod chain;
mod feeds;
mod lanes;
mod mutation;
mod outbox;
mod refusal;
mod resolver;
mod socket;
mod triggers;

use std::sync::Arc;

use anyhow::Result;
use axum::body::{Body, HttpBody};
use axum::extract::State;
use axum::extract::ws::WebSocketUpgrade;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use memo_graphql::{Kind, Params, Reply, Schema};
use memo_index::View;
use memo_sandbox::limits::CONCURRENT_LOOKUPS;
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use self::feeds::Feeds;
use self::lanes::Lane;
use self::refusal::{Refusal, json};
use super::body::{parse_json, read_bytes};
use super::budget::Budget;
use super::{Api, finished, page, plugin};

const BODY_BYTES: usize = 1 << 20;
/// A body that may be larger than this needs a permit while it is read and answered.
const SMALL_BODY_BYTES: u64 = 16 << 10;
const LARGE_BODIES: usize = 64;
/// Queries that wait for their turn with the source. Each holds its request.
const WAITING_LOOKUPS: usize = 256;
/// For each [`Budget`].
const BUDGET_BYTES: usize = 160 << 20;
const SHAPE: &str = r#"{"query": "...", "variables": {}}"#;
const OFF: &str = "GraphQL is off: this host's operator can turn it on with GRAPHQL=true";
const NO_SCHEMA: &str = "the plugin that serves has no GraphQL schema, as none of contract 1.0 has: this host's operator can swap to a newer one";

pub struct GraphQl {
    /// The newest that was needed, with the plugin's text for it.
    schema: Mutex<Option<(Arc<str>, Arc<Schema>)>>,
    large_bodies: Semaphore,
    waiting_lookups: Semaphore,
    lookup_slots: Arc<Semaphore>,
    feed_lookup_slots: Arc<Semaphore>,
    /// What running queries hold.
    results: Arc<Budget>,
    /// What subscriptions hold, and the buffers of sockets that have carried large messages.
    subscriptions: Arc<Budget>,
    feeds: Feeds,
}

/// How far a request gets without waiting for anything but the source.
enum Outcome {
    Reply(Reply),
    Mutation,
    Subscription,
}

impl GraphQl {
    pub fn new() -> Self {
        Self {
            schema: Mutex::default(),
            large_bodies: Semaphore::new(LARGE_BODIES),
            waiting_lookups: Semaphore::new(WAITING_LOOKUPS),
            lookup_slots: Semaphore::new(CONCURRENT_LOOKUPS.0).into(),
            feed_lookup_slots: Semaphore::new(CONCURRENT_LOOKUPS.1).into(),
            results: Budget::of(BUDGET_BYTES),
            subscriptions: Budget::of(BUDGET_BYTES),
            feeds: Feeds::default(),
        }
    }

    fn schema_of(&self, view: &View) -> Result<Arc<Schema>> {
        let text = view
            .schema()
            .ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, "disabled", NO_SCHEMA))?;
        let mut newest = self.schema.lock();
        Ok(match &*newest {
            Some((known, schema)) if known == text => schema.clone(),
            _ => newest
                .insert((text.clone(), Schema::new(text)?.into()))
                .1
                .clone(),
        })
    }
}

pub async fn answer(
    State(api): State<Arc<Api>>,
    (method, uri, headers): (Method, Uri, HeaderMap),
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
    body: Body,
) -> Response {
    let is_off = api.index.explorer().is_none();
    if is_off || api.index.view().is_some_and(|it| it.schema().is_none()) {
        // The plugin may have a route of this name.
        let own = plugin::answer(State(api), method, uri, headers).await;
        let why = if is_off { OFF } else { NO_SCHEMA };
        return match own.status() {
            StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => {
                Refusal::new(StatusCode::NOT_FOUND, "disabled", why).into_response()
            }
            _ => own,
        };
    }
    let accepts = |kind| {
        (headers.get(header::ACCEPT).and_then(|it| it.to_str().ok()))
            .is_some_and(|it| it.contains(kind))
    };
    let wants_page = accepts("text/html") && !has_query(&uri);
    let outcome = match (upgrade, method) {
        (Ok(upgrade), _) => socket::accept(api, upgrade),
        // The page names its files relative to itself.
        (_, Method::GET) if wants_page && uri.path().ends_with('/') => {
            Ok(Redirect::to("../graphql").into_response())
        }
        (_, Method::GET | Method::HEAD) if wants_page => Ok(page::explorer(&headers)),
        (_, Method::GET | Method::HEAD) => match params_in(&uri) {
            Ok(params) => respond(&api, params, false).await,
            Err(refusal) => Err(refusal),
        },
        (_, Method::POST) => post(&api, body).await,
        _ => Err(Refusal::not_allowed("GET, POST", "ask with GET or POST")),
    };
    outcome.unwrap_or_else(Refusal::into_response)
}

async fn post(api: &Arc<Api>, body: Body) -> Result<Response, Refusal> {
    let is_large = body
        .size_hint()
        .upper()
        .is_none_or(|it| it > SMALL_BODY_BYTES);
    let _permit = match is_large {
        true => {
            Some(lanes::take_turn(api.graphql.large_bodies.acquire(), "other large queries").await?)
        }
        false => None,
    };
    let too_large = || {
        Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "tooLarge",
            "a request may have 1 MiB at most",
        )
    };
    let body = read_bytes(body, BODY_BYTES).await?.ok_or_else(too_large)?;
    if body.trim_ascii_start().starts_with(b"[") {
        let why = "a batch of operations is not taken: send each alone, or join them with aliases";
        return Err(Refusal::new(StatusCode::BAD_REQUEST, "malformed", why));
    }
    let params = parse_json(&body, SHAPE)?;
    respond(api, params, true).await
}

async fn respond(api: &Arc<Api>, params: Params, may_mutate: bool) -> Result<Response, Refusal> {
    let params = Arc::new(params);
    let reply = match run(api, params.clone()).await? {
        Outcome::Reply(reply) => reply,
        Outcome::Mutation if may_mutate => mutation::run(api, params).await?,
        Outcome::Mutation => {
            return Err(Refusal::not_allowed(
                "POST",
                "a mutation must be sent with POST",
            ));
        }
        Outcome::Subscription => {
            let why = "a subscription needs a WebSocket to this address";
            return Err(Refusal::new(StatusCode::BAD_REQUEST, "malformed", why));
        }
    };
    let body = finished::held(api, reply.into_json().into_bytes()).map_err(Refusal::from)?;
    Ok(json(StatusCode::OK, body.into()))
}

async fn run(api: &Arc<Api>, params: Arc<Params>) -> Result<Outcome, Refusal> {
    lanes::run(
        api,
        Lane::Request,
        None,
        params,
        |operation, resolver, meter| {
            Ok(match operation.kind() {
                Kind::Query => Outcome::Reply(operation.execute(None, resolver, meter)?),
                Kind::Mutation => Outcome::Mutation,
                Kind::Subscription => Outcome::Subscription,
            })
        },
    )
    .await
}

fn parameters(uri: &Uri) -> form_urlencoded::Parse<'_> {
    form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes())
}

fn has_query(uri: &Uri) -> bool {
    parameters(uri).any(|(name, _)| name == "query")
}

fn params_in(uri: &Uri) -> Result<Params, Refusal> {
    let mut params = Params::default();
    for (name, value) in parameters(uri).filter(|(_, value)| !value.is_empty()) {
        let object = || {
            serde_json::from_str(&value).map_err(|error| {
                Refusal::new(
                    StatusCode::BAD_REQUEST,
                    "malformed",
                    format!("{name} must be a JSON object: {error}"),
                )
            })
        };
        match &*name {
            "query" => params.query = Some(value.to_string()),
            "operationName" => params.operation_name = Some(value.to_string()),
            "variables" => params.variables = object()?,
            "extensions" => params.extensions = object()?,
            _ => {}
        }
    }
    Ok(params)
}
