//! Reads the JSON of a POST.

use std::time::Duration;

use axum::body::{Body, HttpBody, to_bytes};
use axum::http::StatusCode;
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use super::refusal::Problem;

/// The largest transaction in hex, with room for the JSON and for line breaks.
const BODY_BYTES: usize = 256 << 10;
const BODY_TIME: Duration = Duration::from_secs(10);

/// `shape` is an example for the refusal.
pub async fn read_json<T: DeserializeOwned>(body: Body, shape: &str) -> Result<T, Problem> {
    if body.size_hint().lower() > BODY_BYTES as u64 {
        return Err(too_large());
    }
    let body = (timeout(BODY_TIME, to_bytes(body, BODY_BYTES)).await)
        .map_err(|_| Problem::malformed("the body came too slowly"))?
        .map_err(|_| too_large())?;
    // Some editors and shells save a file with a byte order mark.
    let json = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body);
    serde_json::from_slice(json)
        .map_err(|error| Problem::malformed(format!("the body must be {shape}: {error}")))
}

pub fn too_large() -> Problem {
    let detail = "a transaction may have 100,000 bytes at most, and a body 256 KiB";
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "tooLarge", detail)
}
