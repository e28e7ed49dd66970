//! The host's own error replies, in the style of the routes that were asked for.

use axum::http::{HeaderName, StatusCode, Uri, header};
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
    match uri.path().starts_with("/v1/") {
        true => Problem {
            status,
            code: None,
            parameter: None,
            detail,
        }
        .into_response(),
        false => (status, retry_after(status), detail).into_response(),
    }
}

#[derive(Clone)]
pub struct Problem {
    pub status: StatusCode,
    /// For programs. It is stable, unlike `detail`.
    pub code: Option<&'static str>,
    pub detail: String,
    parameter: Option<&'static str>,
}

impl Problem {
    pub fn new(status: StatusCode, code: &'static str, detail: impl ToString) -> Self {
        Self {
            status,
            code: Some(code),
            parameter: None,
            detail: detail.to_string(),
        }
    }

    pub fn invalid(parameter: &'static str, detail: String) -> Self {
        Self {
            parameter: Some(parameter),
            ..Self::malformed(detail)
        }
    }

    pub fn malformed(detail: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "malformed", detail)
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let Self {
            status,
            code,
            detail,
            parameter,
        } = self;
        let mut problem = json!({
            "title": status.canonical_reason(),
            "status": status.as_u16(),
            "detail": detail,
        });
        for (name, value) in [("code", code), ("parameter", parameter)] {
            value.inspect(|&value| problem[name] = value.into());
        }
        let content_type = [(header::CONTENT_TYPE, "application/problem+json")];
        (
            status,
            retry_after(status),
            content_type,
            problem.to_string(),
        )
            .into_response()
    }
}

pub fn retry_after(status: StatusCode) -> Option<[(HeaderName, &'static str); 1]> {
    let seconds = match status {
        StatusCode::SERVICE_UNAVAILABLE => "5",
        StatusCode::TOO_MANY_REQUESTS => "1",
        _ => return None,
    };
    Some([(header::RETRY_AFTER, seconds)])
}
