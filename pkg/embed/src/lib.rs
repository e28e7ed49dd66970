//! The npm package's `slim.js` and `client.js` with all that they load, which a host
//! serves under `/memo-decoder/`.

/// Each file's path, as under `pkg/src`, and its content.
pub static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));
