//! The public port. It is read-only; the plugin answers all but a few routes.

mod cors;
mod plugin;
mod refusal;

use std::sync::Arc;

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::sandbox::limits::CONCURRENT_REQUESTS;
use crate::status::{Health, Report, Status};

const JSON: &str = "application/json; charset=utf-8";

struct Api {
    status: Arc<Status>,
    plugin_settings: Vec<(String, String)>,
    sandbox_slots: Arc<Semaphore>,
}

pub async fn serve(
    listener: TcpListener,
    status: Arc<Status>,
    plugin_settings: Vec<(String, String)>,
) -> std::io::Result<()> {
    let api = Api {
        status,
        plugin_settings,
        sandbox_slots: Arc::new(Semaphore::new(CONCURRENT_REQUESTS)),
    };
    let router = Router::new()
        .route("/health", get(health))
        .route("/health/", get(health))
        .route("/v1/status", get(report))
        .fallback(plugin::answer)
        .layer(middleware::from_fn(cors::allow_any_origin))
        .with_state(Arc::new(api));
    let listener = listener.tap_io(|stream| {
        let _ = stream.set_nodelay(true);
    });
    axum::serve(listener, router).await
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
