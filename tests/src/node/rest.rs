//! Raw blocks over the node's REST interface.

use super::faults::{Fault, served_bytes};
use super::http::Response;
use super::ledger::Ledger;

/// The hash in `/rest/block/HASH.bin`.
pub fn block_in(path: &str) -> Option<&str> {
    path.strip_prefix("/rest/block/")?.strip_suffix(".bin")
}

pub fn block(ledger: &Ledger, hash: &str, fault: Option<&Fault>) -> Response {
    let error = |status, text: String| Response::new(status, "text/plain", text + "\r\n");
    if fault == Some(&Fault::WarmingUp) {
        let stage = &ledger.config.warmup_message;
        return error(503, format!("Service temporarily unavailable: {stage}"));
    }
    match hash.parse().map(|hash| ledger.chain.get(&hash)) {
        Err(_) => error(400, format!("Invalid hash: {hash}")),
        Ok(None) => error(404, format!("{hash} not found")),
        Ok(Some(stored)) if ledger.config.is_pruned(stored.height) => {
            error(404, format!("{hash} not available (pruned data)"))
        }
        Ok(Some(stored)) => Response::new(
            200,
            "application/octet-stream",
            served_bytes(&stored.block, fault),
        ),
    }
}
