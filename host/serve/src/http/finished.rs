//! A plugin's reply with its tag and its encoding, ready to be sent any number of times.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Result, ensure};
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, Uri, header};
use axum::response::Response;
use flate2::Compression;
use flate2::write::GzEncoder;
use headers::{ETag, HeaderMapExt, IfNoneMatch};
use memo_sandbox::{self as sandbox, Busy};

use super::refusal::plugin_failure;
use super::{Api, entity_tag};

pub const LARGE_REPLY_BYTES: usize = 256 << 10;
/// A shorter body would only grow.
const GZIPPED_FROM_BYTES: usize = 32;
/// The rest, such as cookies and framing, are not a plugin's to set.
const ALLOWED_HEADERS: [HeaderName; 6] = [
    header::ALLOW,
    header::CACHE_CONTROL,
    header::CONTENT_SECURITY_POLICY,
    header::CONTENT_TYPE,
    header::LINK,
    header::LOCATION,
];

#[derive(Clone)]
pub struct Finished(pub Arc<Result<Reply>>);

pub struct Reply {
    status: StatusCode,
    headers: HeaderMap,
    /// Only a success has one.
    tag: Option<ETag>,
    body: Bytes,
}

impl Finished {
    pub fn bytes(&self) -> usize {
        (*self.0).as_ref().map_or(0, |it| it.body.len())
    }

    /// Whether the same view would give it again.
    pub fn is_repeatable(&self) -> bool {
        (*self.0)
            .as_ref()
            .is_ok_and(|it| !it.status.is_server_error())
    }

    pub fn respond(&self, uri: &Uri, cached: Option<IfNoneMatch>) -> Response {
        (*self.0)
            .as_ref()
            .map_or_else(|error| plugin_failure(uri, error), |it| it.respond(cached))
    }
}

impl Reply {
    pub fn new(api: &Api, reply: sandbox::Response, may_gzip: bool) -> Result<Self> {
        let (status, mut body) = (StatusCode::from_u16(reply.status)?, reply.body);
        let mut headers = HeaderMap::new();
        headers.insert(
            header::X_CONTENT_TYPE_OPTIONS,
            HeaderValue::from_static("nosniff"),
        );
        for (name, value) in reply.headers {
            let name = HeaderName::try_from(name)?;
            if ALLOWED_HEADERS.contains(&name) {
                headers.append(name, value.try_into()?);
            }
        }
        let tag = (status == StatusCode::OK).then(|| entity_tag(&body));
        if let Some(tag) = &tag {
            headers.typed_insert(tag.clone());
            headers
                .entry(header::CACHE_CONTROL)
                .or_insert(HeaderValue::from_static("no-cache"));
        }
        // A large one is gzipped on its way out, where that holds no slot of the sandbox.
        if may_gzip && (GZIPPED_FROM_BYTES..=LARGE_REPLY_BYTES).contains(&body.len()) {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(&body)?;
            body = encoder.finish()?;
            body.shrink_to_fit();
            headers.insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
            headers.insert(header::VARY, header::ACCEPT_ENCODING.into());
        }
        Ok(Self {
            status,
            headers,
            tag,
            body: held(api, body)?,
        })
    }

    /// A 304 if the client has it.
    pub fn respond(&self, cached: Option<IfNoneMatch>) -> Response {
        let mut response = Response::new(Body::from(self.body.clone()));
        (*response.status_mut(), *response.headers_mut()) = (self.status, self.headers.clone());
        if cached
            .zip(self.tag.as_ref())
            .is_some_and(|(cached, tag)| !cached.precondition_passes(tag))
        {
            (*response.status_mut(), *response.body_mut()) =
                (StatusCode::NOT_MODIFIED, Body::empty());
            response.headers_mut().remove(header::CONTENT_ENCODING);
        }
        response
    }
}

/// A body that counts against a budget until the last client has read it.
pub fn held(api: &Api, body: Vec<u8>) -> Result<Bytes> {
    let budget = match body.len() > LARGE_REPLY_BYTES {
        true => &api.large_replies,
        false => &api.replies,
    };
    ensure!(budget.has_room(), Busy("replies that are still unread"));
    Ok(budget.hold(body))
}
