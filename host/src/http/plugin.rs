//! Hands a request to the plugin, with the view of that moment.

use std::sync::Arc;

use anyhow::Result;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, Uri, header};
use axum::response::Response;
use headers::{HeaderMapExt, IfNoneMatch};

use super::refusal::{plugin_failure, refusal};
use super::{Api, entity_tag, in_slot};
use crate::sandbox::{self, Request};

const URL_BYTES: usize = 4096;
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
    let Some(view) = api.status.view() else {
        let detail = "nothing is indexed yet: the node has not answered".into();
        return refusal(&uri, StatusCode::SERVICE_UNAVAILABLE, detail);
    };
    let (context, cached) = (api.status.context(&view), headers.typed_get());
    let query = move || revalidated(view.plugin.query(view.clone(), &context, &request)?, cached);
    let response = in_slot(&api.sandbox_slots, query).await;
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

pub fn to_http(reply: sandbox::Response) -> Result<Response> {
    let mut response = Response::builder()
        .status(reply.status)
        .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff");
    for (name, value) in reply.headers {
        let name = HeaderName::try_from(name)?;
        if ALLOWED_HEADERS.contains(&name) {
            response = response.header(name, value);
        }
    }
    Ok(response.body(Body::from(reply.body))?)
}

/// Gives a success its `ETag`, and makes it a 304 if the client has that one.
fn revalidated(reply: sandbox::Response, cached: Option<IfNoneMatch>) -> Result<Response> {
    if reply.status != StatusCode::OK {
        return to_http(reply);
    }
    let tag = entity_tag(&reply.body);
    let mut response = to_http(reply)?;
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
