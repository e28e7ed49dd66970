//! Hands a request to the plugin, with the view of that moment.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, Uri, header};
use axum::response::Response;
use headers::{HeaderMapExt, IfNoneMatch};
use memo_sandbox::{self as sandbox, Busy, Request};

use super::refusal::{plugin_failure, refusal};
use super::{Api, entity_tag};

const URL_BYTES: usize = 4096;
const LARGE_REPLY_BYTES: usize = 256 << 10;
/// The rest, such as cookies and framing, are not a plugin's to set.
const ALLOWED_HEADERS: [HeaderName; 6] = [
    header::ALLOW,
    header::CACHE_CONTROL,
    header::CONTENT_SECURITY_POLICY,
    header::CONTENT_TYPE,
    header::LINK,
    header::LOCATION,
];

pub async fn answer(
    State(api): State<Arc<Api>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    let request = match request_for(&method, &uri) {
        Ok(request) => request,
        Err((status, detail)) => return refusal(&uri, status, detail),
    };
    if api.index.view().is_none() {
        let detail = "nothing is indexed yet: the node has not answered".into();
        return refusal(&uri, StatusCode::SERVICE_UNAVAILABLE, detail);
    }
    let cached = headers.typed_get();
    let response = api.in_slot(move |api| {
        // Only now, so that a request that waits holds no old view.
        let view = api.index.view().context("nothing is indexed")?;
        let reply = api.index.query(&view, &request)?;
        revalidated(api, reply, cached)
    });
    let response = response.await;
    response.unwrap_or_else(|error| plugin_failure(&uri, &error))
}

pub fn request_for(method: &Method, uri: &Uri) -> Result<Request, (StatusCode, String)> {
    let request = Request {
        method: match *method {
            Method::HEAD => Method::GET.to_string(),
            _ => method.to_string(),
        },
        path: uri.path().into(),
        query: uri.query().unwrap_or_default().into(),
    };
    if request.path.len() + request.query.len() > URL_BYTES {
        let detail = format!("the path and query may have {URL_BYTES} bytes at most");
        return Err((StatusCode::URI_TOO_LONG, detail));
    }
    Ok(request)
}

pub fn to_http(api: &Api, reply: sandbox::Response) -> Result<Response> {
    let body = held(api, reply.body)?;
    let mut response = Response::builder()
        .status(reply.status)
        .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff");
    for (name, value) in reply.headers {
        let name = HeaderName::try_from(name)?;
        if ALLOWED_HEADERS.contains(&name) {
            response = response.header(name, value);
        }
    }
    Ok(response.body(body)?)
}

/// A body that counts against a budget until the client has read it.
pub fn held(api: &Api, body: Vec<u8>) -> Result<Body> {
    let budget = match body.len() > LARGE_REPLY_BYTES {
        true => &api.large_replies,
        false => &api.replies,
    };
    ensure!(budget.has_room(), Busy("replies that are still unread"));
    Ok(budget.hold(body).into())
}

/// Gives a success its `ETag`, and makes it a 304 if the client has that one.
pub fn revalidated(
    api: &Api,
    reply: sandbox::Response,
    cached: Option<IfNoneMatch>,
) -> Result<Response> {
    if reply.status != StatusCode::OK {
        return to_http(api, reply);
    }
    let tag = entity_tag(&reply.body);
    let mut response = to_http(api, reply)?;
    if cached.is_some_and(|cached| !cached.precondition_passes(&tag)) {
        *response.status_mut() = StatusCode::NOT_MODIFIED;
        *response.body_mut() = Body::empty();
    }
    let headers = response.headers_mut();
    headers.typed_insert(tag);
    headers
        .entry(header::CACHE_CONTROL)
        .or_insert(HeaderValue::from_static("no-cache"));
    Ok(response)
}
