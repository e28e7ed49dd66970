//! The routes for load balancers and Prometheus.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use memo_health::{METRICS, METRICS_CONTENT_TYPE};
use memo_index::Health;
use serde::Serialize;
use serde_json::json;

use super::{Api, gauges};

pub async fn status(State(api): State<Arc<Api>>) -> Response {
    uncached(StatusCode::OK, api.index.status())
}

pub async fn health(State(api): State<Arc<Api>>) -> Response {
    let report = api.index.status();
    match report.status {
        Health::Ok => uncached(StatusCode::OK, report),
        _ => uncached(StatusCode::SERVICE_UNAVAILABLE, report),
    }
}

pub async fn liveness() -> Response {
    uncached(StatusCode::OK, json!({ "status": "alive" }))
}

pub async fn metrics(State(api): State<Arc<Api>>) -> Response {
    let text = (api.index.disk_use()).and_then(|disk| gauges::render(&api.index.status(), disk));
    match text {
        Ok(text) => ([(header::CONTENT_TYPE, METRICS_CONTENT_TYPE)], text).into_response(),
        Err(error) => (StatusCode::SERVICE_UNAVAILABLE, error.to_string()).into_response(),
    }
}

/// By status alone: the host does not know a plugin's routes, and a label per path would have no bound.
pub async fn time(request: Request, next: Next) -> Response {
    let started = Instant::now();
    let response = next.run(request).await;
    let seconds = METRICS
        .request_seconds
        .with_label_values(&[response.status().as_str()]);
    seconds.observe(started.elapsed().as_secs_f64());
    response
}

pub fn uncached(code: StatusCode, body: impl Serialize) -> Response {
    let headers = [
        (header::CONTENT_TYPE, "application/json; charset=utf-8"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (code, headers, axum::Json(body)).into_response()
}
