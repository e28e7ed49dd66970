//! CORS exactly as PSF's server does it, which `tower-http` cannot be set to:
//! a preflight is 204, and other OPTIONS requests go on to the routes.

use axum::extract::Request;
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
    ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_REQUEST_HEADERS, ACCESS_CONTROL_REQUEST_METHOD,
    ORIGIN, VARY,
};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

/// Writes are let through so that a script can read why they are refused.
const METHODS: &str = "GET,HEAD,PUT,POST,DELETE,PATCH";

pub async fn allow_any_origin(request: Request, next: Next) -> Response {
    let headers = request.headers();
    let cross_origin = headers.contains_key(ORIGIN);
    let preflight = cross_origin
        && request.method() == Method::OPTIONS
        && headers.contains_key(ACCESS_CONTROL_REQUEST_METHOD);
    let mut response = if preflight {
        let requested = headers.get(ACCESS_CONTROL_REQUEST_HEADERS).cloned();
        let allowed = requested.map(|names| [(ACCESS_CONTROL_ALLOW_HEADERS, names)]);
        let methods = [(ACCESS_CONTROL_ALLOW_METHODS, METHODS)];
        (StatusCode::NO_CONTENT, methods, allowed, ()).into_response()
    } else {
        next.run(request).await
    };
    let headers = response.headers_mut();
    // In one line, since some clients read only the first.
    let vary = if headers.contains_key(VARY) {
        "Origin, Accept-Encoding"
    } else {
        "Origin"
    };
    headers.insert(VARY, HeaderValue::from_static(vary));
    if cross_origin {
        headers.insert(ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
        headers.insert(
            ACCESS_CONTROL_EXPOSE_HEADERS,
            HeaderValue::from_static("ETag, Retry-After"),
        );
    }
    response
}
