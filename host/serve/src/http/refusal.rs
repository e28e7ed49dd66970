//! The host's own error replies, in the style of the routes that were asked for.

use axum::http::{HeaderValue, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use memo_sandbox::Busy;
use serde_json::json;
use tracing::warn;

/// The reply to a request on which the plugin has failed.
pub fn plugin_failure(uri: &Uri, error: &anyhow::Error) -> Response {
    // Unlogged, since these come in crowds.
    if let Some(busy) = error.chain().find(|cause| cause.is::<Busy>()) {
        return refusal(uri, StatusCode::SERVICE_UNAVAILABLE, busy.to_string());
    }
    warn!("the plugin failed on {}: {error:#}", uri.path());
    let detail = format!(
        "the plugin could not answer this request: {}",
        error.root_cause()
    );
    refusal(uri, StatusCode::SERVICE_UNAVAILABLE, detail)
}

/// `application/problem+json` under `/v1`, and plain text on PSF's routes.
pub fn refusal(uri: &Uri, status: StatusCode, detail: String) -> Response {
    let mut response = if uri.path().starts_with("/v1/") {
        let problem = json!({
            "title": status.canonical_reason(),
            "status": status.as_u16(),
            "detail": detail,
        });
        let content_type = [(header::CONTENT_TYPE, "application/problem+json")];
        (status, content_type, problem.to_string()).into_response()
    } else {
        (status, detail).into_response()
    };
    if status == StatusCode::SERVICE_UNAVAILABLE {
        let seconds = HeaderValue::from_static("5");
        response.headers_mut().insert(header::RETRY_AFTER, seconds);
    }
    response
}
