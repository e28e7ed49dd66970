//! The data of each confirmed event, a line each, in chain order.

use std::mem;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use memo_sandbox::{Request, Response, Transaction};
use serde::{Deserialize, Serialize};

use super::csv::Csv;
use crate::commands::{Message, SendMessage, progress};
use crate::view::View;

const CHUNK_BYTES: usize = 64 << 10;
/// Progress is sent also among empty blocks, since only a failed send shows that the operator has left.
const BLOCKS_PER_PROGRESS: u32 = 1000;

#[derive(Serialize, Deserialize)]
pub struct Selection {
    /// Heights, both included.
    pub from: Option<u32>,
    pub to: Option<u32>,
    /// Empty for all.
    pub kind: Vec<String>,
}

/// As JSON, unless there is a `csv`.
pub fn run(
    view: &Arc<View>,
    selection: &Selection,
    csv: Option<Csv>,
    send: SendMessage,
) -> Result<()> {
    let (chain, plugin, context) = (&view.chain, &view.plugin, view.context(None, &[]));
    let (from, to) = (
        selection.from.unwrap_or(0),
        selection.to.unwrap_or(u32::MAX),
    );
    ensure!(from <= to, "--from {from} is above --to {to}");
    let kinds = selection.kind.iter().map(|kind| ("action", kind));
    let request = Request {
        method: "GET".into(),
        path: "/v1/events".into(),
        query: form_urlencoded::Serializer::new(String::new())
            .extend_pairs(kinds)
            .finish(),
    };
    let filter = (plugin.subscribe(view.clone(), &context, &request)?).map_err(refusal)?;

    let mut lines = csv
        .as_ref()
        .map(Csv::header)
        .transpose()?
        .unwrap_or_default();
    let first = from.max(chain.origin().start_height);
    for (height, block) in (first..=to).zip(chain.blocks_from(first)) {
        let block = block?;
        for transaction in block.transactions {
            let transaction = Transaction::mined(transaction, height, &block.header);
            let events = plugin.announce(view.clone(), &context, &transaction)?;
            for event in events.iter().filter(|event| filter.passes(&event.tags)) {
                match &csv {
                    Some(csv) => lines += &csv.line(&event.data)?,
                    None => lines.extend([&event.data.replace(['\r', '\n'], " "), "\n"]),
                }
            }
            if lines.len() >= CHUNK_BYTES {
                send(Message::Output(mem::take(&mut lines)))?;
            }
        }
        if height % BLOCKS_PER_PROGRESS == 0 {
            send(progress("exporting", chain, Some(height)))?;
        }
    }
    send(Message::Output(lines))?;
    match chain
        .tip()
        .filter(|tip| selection.to.is_some_and(|to| to > tip.height))
    {
        Some(tip) => send(Message::Remark(format!(
            "the index ends at height {}, before --to",
            tip.height
        ))),
        None => Ok(()),
    }
}

fn refusal(response: Response) -> anyhow::Error {
    let problem: serde_json::Value = serde_json::from_slice(&response.body).unwrap_or_default();
    let body = String::from_utf8_lossy(&response.body);
    anyhow!(
        "--kind is refused: {}",
        problem["detail"].as_str().unwrap_or(&body)
    )
}
