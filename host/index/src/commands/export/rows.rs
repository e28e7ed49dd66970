//! Has the plugin turn transactions into rows, many at a call.

use std::mem;

use anyhow::{Context, Result};
use bitcoin::Txid;
use bitcoin::hashes::Hash;
use memo_primitives::BlockId;
use memo_sandbox::{ActionRow, Network, Plugin, Transaction};
use serde_json::{Map, Value};

use super::nul;
use super::protocol::{BlockRows, Row};

/// Of raw transactions.
const BATCH_BYTES: usize = 128 << 10;
/// An event's fields that a row has as columns, or that a later block could change.
const LEFT_OUT: [&str; 7] = [
    "txid",
    "height",
    "time",
    "status",
    "item",
    "reference",
    "satoshis",
];

pub struct RowMaker<'a> {
    plugin: &'a Plugin,
    network: Network,
    /// Otherwise rows are made of its events.
    has_rows: bool,
    transactions: Vec<Transaction>,
    blocks: Vec<BlockId>,
    bytes: usize,
}

impl<'a> RowMaker<'a> {
    pub fn new(plugin: &'a Plugin, network: Network, has_rows: bool) -> Self {
        Self {
            plugin,
            network,
            has_rows,
            transactions: Vec::new(),
            blocks: Vec::new(),
            bytes: 0,
        }
    }

    pub fn add(&mut self, block: BlockId, transaction: Transaction) {
        if self.plugin.prefixes.match_transaction(&transaction.raw) {
            self.bytes += transaction.raw.len();
            self.transactions.push(transaction);
            self.blocks.push(block);
        }
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= BATCH_BYTES
    }

    /// The rows of all that was added since the last call.
    pub fn take(&mut self) -> Result<Vec<BlockRows>> {
        let (transactions, blocks) = (
            mem::take(&mut self.transactions),
            mem::take(&mut self.blocks),
        );
        self.bytes = 0;
        let Some((first, last)) = blocks.first().zip(blocks.last()) else {
            return Ok(Vec::new());
        };
        self.make(&transactions, &blocks).with_context(|| {
            format!(
                "plugin {} fails to make the rows of heights {} to {}",
                self.plugin, first.height, last.height
            )
        })
    }

    fn make(&self, transactions: &[Transaction], blocks: &[BlockId]) -> Result<Vec<BlockRows>> {
        let all = match self.has_rows {
            true => self.plugin.rows(self.network, transactions)?,
            false => transactions
                .iter()
                .map(|it| self.of_events(it))
                .collect::<Result<_>>()?,
        };
        let mut made = Vec::<BlockRows>::new();
        for ((transaction, &block), mut rows) in transactions.iter().zip(blocks).zip(all) {
            if made.last().is_none_or(|it| it.block != block) {
                made.push(BlockRows {
                    block,
                    time: (transaction.seen / 1000) as u32,
                    rows: Vec::new(),
                });
            }
            // The table's key allows one for an output.
            rows.sort_by_key(|it| it.output);
            rows.dedup_by_key(|it| it.output);
            for row in rows {
                made.last_mut().expect("one was added").rows.push(Row {
                    txid: Txid::from_slice(&transaction.txid)?,
                    vout: row.output,
                    position: transaction.rank,
                    action: nul::readable(&row.action),
                    author: row.author.as_deref().map(nul::readable),
                    data: nul::replace_in_json(row.data)?,
                });
            }
        }
        Ok(made)
    }

    fn of_events(&self, transaction: &Transaction) -> Result<Vec<ActionRow>> {
        let events = self.plugin.announce_alone(self.network, transaction)?;
        let rows = events.into_iter().map(|event| {
            let mut data: Map<String, Value> = serde_json::from_str(&event.data)?;
            let author = data.remove("author").unwrap_or_default();
            data.retain(|name, _| !LEFT_OUT.contains(&&**name));
            Ok(ActionRow {
                output: event.output,
                action: data
                    .get("action")
                    .and_then(Value::as_str)
                    .unwrap_or_default()
                    .into(),
                author: author["address"].as_str().map(String::from),
                data: Value::from(data).to_string(),
            })
        });
        rows.collect()
    }
}
