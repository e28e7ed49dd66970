//! The web page at `/`, and the files that it loads.

use std::sync::LazyLock;

use axum::Router;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use headers::{ETag, HeaderMapExt, IfNoneMatch};

use super::entity_tag;

const INDEX: &str = include_str!("../../../../web-demo/index.html");
/// The page's styles and its bundled scripts, by their paths under `assets`.
static ASSETS: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

/// The page's own policy, and the one directive that a meta tag cannot carry.
static POLICY: LazyLock<String> = LazyLock::new(|| {
    let declared = INDEX
        .split_once(r#"http-equiv="Content-Security-Policy""#)
        .and_then(|(_, rest)| rest.split('"').nth(1));
    let declared = declared.expect("index.html declares its policy");
    format!("{declared}; frame-ancestors 'none'")
});

static EXPLORER: LazyLock<File> =
    LazyLock::new(|| File::at("/", include_bytes!("../../../../web-demo/graphql.html")));

#[derive(Clone)]
struct File {
    content: &'static [u8],
    content_type: &'static str,
    tag: ETag,
}

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let folders = [("assets", ASSETS), ("memo-decoder", memo_js::FILES)];
    let files = folders.into_iter().flat_map(|(folder, files)| {
        (files.iter()).map(move |(name, content)| (format!("/{folder}/{name}"), *content))
    });
    let files = files.chain([("/".into(), INDEX.as_bytes())]);
    files.fold(Router::new(), |router, (path, content)| {
        let file = File::at(&path, content);
        router.route(&path, get(async move |request| file.answer(&request)))
    })
}

/// The page for trying GraphQL.
pub fn explorer(request: &HeaderMap) -> Response {
    EXPLORER.clone().answer(request)
}

impl File {
    fn at(path: &str, content: &'static [u8]) -> Self {
        Self {
            content,
            content_type: content_type(path),
            tag: entity_tag(content),
        }
    }

    fn answer(self, request: &HeaderMap) -> Response {
        let headers = [
            (header::CONTENT_TYPE, self.content_type),
            (header::CONTENT_SECURITY_POLICY, &POLICY),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            // Most names carry no hash, and a new host must not meet an old module.
            (header::CACHE_CONTROL, "no-cache"),
        ];
        let cached = request.typed_get::<IfNoneMatch>();
        let mut response = if cached.is_some_and(|it| !it.precondition_passes(&self.tag)) {
            (StatusCode::NOT_MODIFIED, headers).into_response()
        } else {
            (headers, self.content).into_response()
        };
        response.headers_mut().typed_insert(self.tag);
        response
    }
}

fn content_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("/") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("txt") => "text/plain; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("wasm") => "application/wasm",
        _ => "application/octet-stream",
    }
}
