//! Hands a request to the plugin, with the view of that moment.

use std::sync::Arc;

use anyhow::Result;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderName, Method, StatusCode, Uri, header};
use axum::response::Response;
use tracing::warn;

use super::Api;
use super::refusal::refusal;
use crate::index::View;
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

pub async fn answer(State(api): State<Arc<Api>>, method: Method, uri: Uri) -> Response {
    let request = Request {
        method: match method {
            Method::HEAD => Method::GET.to_string(),
            method => method.to_string(),
        },
        path: uri.path().into(),
        query: uri.query().unwrap_or_default().into(),
    };
    if request.path.len() + request.query.len() > URL_BYTES {
        let detail = format!("the path and query may have {URL_BYTES} bytes at most");
        return refusal(&uri, StatusCode::URI_TOO_LONG, detail);
    }
    let Some(view) = api.status.view() else {
        let detail = "nothing is indexed yet: the node has not answered".into();
        return refusal(&uri, StatusCode::SERVICE_UNAVAILABLE, detail);
    };
    query(&api, view, request).await.unwrap_or_else(|error| {
        warn!("the plugin failed on {}: {error:#}", uri.path());
        let detail = format!(
            "the plugin could not answer this request: {}",
            error.root_cause()
        );
        refusal(&uri, StatusCode::SERVICE_UNAVAILABLE, detail)
    })
}

async fn query(api: &Api, view: Arc<View>, request: Request) -> Result<Response> {
    let context = view.context(api.status.node_height(), &api.plugin_settings);
    let slot = api.sandbox_slots.clone().acquire_owned().await?;
    let reply = tokio::task::spawn_blocking(move || {
        let _slot = slot;
        view.plugin.query(view.clone(), &context, &request)
    });
    to_http(reply.await??)
}

fn to_http(reply: sandbox::Response) -> Result<Response> {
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
