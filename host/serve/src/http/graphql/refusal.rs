//! Why a request has no data, as GraphQL's errors and an HTTP status.

use std::fmt;

use axum::body::Body;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use memo_graphql::{Error, Reply, TooCostly};
use memo_sandbox::Busy;
use tracing::warn;

use crate::http::refusal::{Problem, retry_after};

#[derive(Debug)]
pub struct Refusal {
    /// 200 for one that was begun and given up.
    status: StatusCode,
    pub errors: Vec<Error>,
    allowed: Option<&'static str>,
}

impl Refusal {
    pub fn new(status: StatusCode, code: &'static str, message: impl ToString) -> Self {
        Self::of(status, vec![Error::new(code, message)])
    }

    pub fn of(status: StatusCode, errors: Vec<Error>) -> Self {
        Self {
            status,
            errors,
            allowed: None,
        }
    }

    pub fn unavailable(message: impl ToString) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", message)
    }

    pub fn not_allowed(allowed: &'static str, why: &str) -> Self {
        Self {
            allowed: Some(allowed),
            ..Self::new(StatusCode::METHOD_NOT_ALLOWED, "malformed", why)
        }
    }

    /// Whether the same request may pass later.
    pub fn is_transient(&self) -> bool {
        self.errors
            .iter()
            .any(|it| matches!(it.code(), "busy" | "unavailable"))
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::of(StatusCode::OK, vec![error])
    }
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self::of(problem.status, vec![problem.into()])
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::new(problem.code.unwrap_or("internal"), problem.detail)
    }
}

impl From<Busy> for Refusal {
    fn from(busy: Busy) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "busy", busy)
    }
}

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        if let Some(&Busy(with)) = error.chain().find_map(|it| it.downcast_ref()) {
            return Busy(with).into();
        }
        if let Some(costly) = error.downcast_ref::<TooCostly>() {
            return Self::new(StatusCode::OK, "tooCostly", costly);
        }
        error.downcast().unwrap_or_else(|error| {
            warn!("a GraphQL query failed: {error:#}");
            let message = format!(
                "the host could not answer this query: {}",
                error.root_cause()
            );
            Self::new(StatusCode::SERVICE_UNAVAILABLE, "internal", message)
        })
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let reply = match self.status {
            StatusCode::OK => Reply::failure(self.errors),
            _ => Reply::refusal(self.errors),
        };
        let allowed = self.allowed.map(|it| [(header::ALLOW, it)]);
        (allowed, json(self.status, reply.into_json().into())).into_response()
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.errors
            .iter()
            .take(1)
            .try_for_each(|it| out.write_str(&it.message))
    }
}

impl std::error::Error for Refusal {}

pub fn json(status: StatusCode, body: Body) -> Response {
    let headers = [
        (header::CONTENT_TYPE, "application/json; charset=utf-8"),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (status, retry_after(status), headers, body).into_response()
}
