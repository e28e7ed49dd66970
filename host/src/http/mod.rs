//! The public port. It is read-only; the plugin answers all but a few routes.

mod cors;
mod events;
mod plugin;
mod refusal;
mod server;

use std::sync::Arc;

use anyhow::Result;
use axum::extract::State;
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Router, middleware};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;
use tracing::warn;

use crate::sandbox::limits::{CONCURRENT_CATCH_UPS, CONCURRENT_REQUESTS};
use crate::status::{Health, Report, Status};

const JSON: &str = "application/json; charset=utf-8";
/// Connections that subscribers cannot take.
const REQUEST_CONNECTIONS: usize = 4096;
/// Open files that connections cannot take: RocksDB's, and those to the node.
const RESERVED_FILES: usize = 768;

struct Api {
    status: Arc<Status>,
    sandbox_slots: Arc<Semaphore>,
    /// Apart, so that a crowd that reconnects holds up no request.
    catch_up_slots: Arc<Semaphore>,
    subscriber_slots: Arc<Semaphore>,
    max_subscribers: usize,
}

pub async fn serve(
    listener: TcpListener,
    status: Arc<Status>,
    max_subscribers: usize,
) -> Result<()> {
    let (connections, max_subscribers) = fit_open_files(max_subscribers)?;
    let slots = |count| Arc::new(Semaphore::new(count));
    let api = Api {
        status,
        sandbox_slots: slots(CONCURRENT_REQUESTS),
        catch_up_slots: slots(CONCURRENT_CATCH_UPS),
        subscriber_slots: slots(max_subscribers),
        max_subscribers,
    };
    let router = Router::new()
        .route("/health", get(health))
        .route("/health/", get(health))
        .route("/v1/status", get(report))
        .route("/v1/events", get(events::subscribe))
        .method_not_allowed_fallback(read_only)
        .fallback(plugin::answer)
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
        .layer(middleware::from_fn(cors::allow_any_origin))
        .with_state(Arc::new(api));
    Ok(server::serve(listener, router, connections).await?)
}

/// How many connections, and how many subscribers among them, the system allows.
fn fit_open_files(subscribers: usize) -> Result<(usize, usize)> {
    let wanted = subscribers + REQUEST_CONNECTIONS;
    let files = rlimit::increase_nofile_limit((wanted + RESERVED_FILES) as u64)? as usize;
    let connections = wanted.min(files.saturating_sub(RESERVED_FILES).max(files / 4));
    if connections == wanted {
        return Ok((connections, subscribers));
    }
    warn!(
        "the limit of {files} open files allows only {connections} connections: raise it with ulimit -n or LimitNOFILE"
    );
    Ok((connections, subscribers.min(connections / 2)))
}

/// Runs `work`, which calls the plugin, off the server's threads once a slot is free.
async fn in_slot<T: Send + 'static>(
    slots: &Arc<Semaphore>,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let slot = slots.clone().acquire_owned().await?;
    let work = tokio::task::spawn_blocking(move || {
        let _slot = slot;
        work()
    });
    work.await?
}

async fn read_only(uri: Uri) -> Response {
    refusal::refusal(
        &uri,
        StatusCode::METHOD_NOT_ALLOWED,
        "Method Not Allowed".into(),
    )
}

async fn report(State(api): State<Arc<Api>>) -> Response {
    report_response(StatusCode::OK, &api.status.report())
}

async fn health(State(api): State<Arc<Api>>) -> Response {
    let report = api.status.report();
    let code = match report.status {
        Health::Ok => StatusCode::OK,
        _ => StatusCode::SERVICE_UNAVAILABLE,
    };
    report_response(code, &report)
}

fn report_response(code: StatusCode, report: &Report) -> Response {
    let headers = [
        (header::CONTENT_TYPE, JSON),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (code, headers, axum::Json(report)).into_response()
}
