//! Reads the JSON of a POST.

use std::time::Duration;

use axum::body::{Body, BodyDataStream, HttpBody};
use axum::http::StatusCode;
use serde::de::DeserializeOwned;
use tokio::time::timeout;
use tokio_stream::StreamExt;

use super::refusal::Problem;

/// The largest transaction in hex, with room for the JSON and for line breaks.
const BODY_BYTES: usize = 256 << 10;
const DISCARDED_BYTES: usize = 16 << 20;
const BODY_TIME: Duration = Duration::from_secs(10);

/// `shape` is an example for the refusal.
pub async fn read_json<T: DeserializeOwned>(body: Body, shape: &str) -> Result<T, Problem> {
    parse_json(
        &read_bytes(body, BODY_BYTES).await?.ok_or_else(too_large)?,
        shape,
    )
}

pub fn parse_json<T: DeserializeOwned>(body: &[u8], shape: &str) -> Result<T, Problem> {
    // Some editors and shells save a file with a byte order mark.
    let json = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    serde_json::from_slice(json)
        .map_err(|error| Problem::malformed(format!("the body must be {shape}: {error}")))
}

/// `None` if it has over `limit` bytes.
pub async fn read_bytes(body: Body, limit: usize) -> Result<Option<Vec<u8>>, Problem> {
    (timeout(BODY_TIME, read(body, limit)).await)
        .map_err(|_| Problem::malformed("the body came too slowly"))?
}

async fn read(body: Body, limit: usize) -> Result<Option<Vec<u8>>, Problem> {
    let declared = body.size_hint().lower();
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    while declared.max(bytes.len() as u64) <= limit as u64 {
        match chunks.next().await {
            Some(chunk) => {
                bytes.extend(chunk.map_err(|_| Problem::malformed("the body was cut off"))?)
            }
            None => return Ok(Some(bytes)),
        }
    }
    // A client that is cut off while it writes sees a broken pipe, and never the refusal.
    tokio::spawn(timeout(BODY_TIME, discard(chunks)));
    Ok(None)
}

async fn discard(mut chunks: BodyDataStream) {
    let mut bytes = 0;
    while bytes < DISCARDED_BYTES
        && let Some(Ok(chunk)) = chunks.next().await
    {
        bytes += chunk.len();
    }
}

pub fn too_large() -> Problem {
    let detail = "a transaction may have 100,000 bytes at most, and a body 256 KiB";
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "tooLarge", detail)
}
