//! Hands a request to the plugin, with the view of that moment.

use std::sync::Arc;

use anyhow::Context;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::Response;
use headers::HeaderMapExt;
use memo_health::METRICS;
use memo_sandbox::Request;

use super::Api;
use super::finished::{Finished, Reply};
use super::refusal::refusal;
use super::reply_cache::Key;

const URL_BYTES: usize = 4096;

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
    // One that gives gzip a weight is left to the server's own compression.
    let encodings = headers
        .get(header::ACCEPT_ENCODING)
        .and_then(|it| it.to_str().ok());
    let is_gzipped = encodings.is_some_and(|all| all.split(',').any(|it| it.trim() == "gzip"));
    let key = (request.method == "GET").then(|| Key {
        url: [&*request.path, &request.query].join("?"),
        is_gzipped,
    });
    let compute = async {
        let reply = api.in_slot(move |api| {
            // Only now, so that a request that waits holds no old view.
            let view = api.index.view().context("nothing is indexed")?;
            METRICS.computed_replies.inc();
            Reply::new(api, api.index.query(&view, &request)?, is_gzipped)
        });
        Finished(reply.await.into())
    };
    let reply = match key {
        Some(key) => api.reply_cache.get(&api.index, key, compute).await,
        None => compute.await,
    };
    reply.respond(&uri, headers.typed_get())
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
