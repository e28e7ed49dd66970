//! The host's own fields: transactions, blocks and addresses.

mod blocks;
pub mod keys;
mod transactions;

use std::collections::HashMap;

use anyhow::Result;
use memo_decoder::{Address, Network};
use memo_graphql::{Batch, Call, Error, Meter, Results, Value, scalars};
use memo_index::{ChainReader, HistoryPage, OutPoint, Spend};

/// Base58 needs a checksum, and long division.
const ADDRESS_COST: usize = 10;
const HISTORY_SIZE: (usize, usize) = (1000, 1000);
const SPENDS_LEFT_OUT: &str = "some outputs' spends are null because their addresses have too many transactions to search: only an address's own txs are sure to show them";

/// A field's value or its own error, unless the whole query fails.
type Answer = Result<Result<Value, Error>>;

/// One field of one object.
struct Question<'q, 'a, 'm> {
    reader: &'q mut ChainReader<'a>,
    meter: &'q mut Meter<'m>,
    network: Network,
    spends: &'q HashMap<OutPoint, Spend>,
    /// Whether the query asks this object for `cash_token` too.
    asks_for_cash_token: bool,
    call: &'q Call,
    key: &'q [u8],
}

pub fn resolve(
    reader: &mut ChainReader,
    network: Network,
    level: &[Batch],
    results: &mut Results,
) -> Result<()> {
    let spends = load(reader, level, results.meter)?;
    if spends.values().any(|it| matches!(it, Spend::Unknown)) && results.warnings.is_empty() {
        results.warnings.push(SPENDS_LEFT_OUT.into());
    }
    for batch in level {
        let asks_for_cash_token = asks(batch, &["cash_token"]);
        for call in batch.calls.iter().filter(|it| it.is_hosts) {
            for (number, key) in batch.objects.iter().enumerate() {
                let mut question = Question {
                    reader,
                    meter: results.meter,
                    network,
                    spends: &spends,
                    asks_for_cash_token,
                    call,
                    key,
                };
                let answer = match batch.type_name.as_str() {
                    "Query" => question.of_query(),
                    "Lock" => question.of_lock(),
                    "Block" => question.of_block(),
                    "TxBlock" => Ok(question.of_tx_block()),
                    "Tx" => Ok(question.of_tx()),
                    "TxInput" => question.of_input(),
                    "TxOutput" => Ok(question.of_output()),
                    "CashTokenOutput" => Ok(question.of_cash_token()),
                    _ => Ok(Err(question.unknown())),
                };
                results.put(batch, call, number, answer?.unwrap_or_else(Value::from))?;
            }
        }
    }
    Ok(())
}

fn asks(batch: &Batch, fields: &[&str]) -> bool {
    batch
        .calls
        .iter()
        .any(|it| it.is_hosts && fields.contains(&it.name.as_str()))
}

/// Loads what the whole level needs, so that the source gets a few batches rather than many calls.
fn load(
    reader: &mut ChainReader,
    level: &[Batch],
    meter: &mut Meter,
) -> Result<HashMap<OutPoint, Spend>> {
    let objects = |type_name: &'static str, fields: &'static [&str]| {
        let batches = level
            .iter()
            .filter(move |it| it.type_name == type_name && asks(it, fields));
        batches.flat_map(|it| &it.objects).map(|it| &it[..])
    };
    reader.load_histories(objects("Lock", &["txs"]), meter)?;

    let roots = level
        .iter()
        .filter(|it| it.type_name == "Query")
        .flat_map(|it| &it.calls);
    let paid = objects("TxOutput", &["amount", "lock"])
        .filter(|it| reader.spent_output(keys::outpoint(it)).is_none());
    let whole = (objects("Tx", &["raw", "version", "locktime", "inputs", "outputs"]))
        .chain(objects(
            "TxInput",
            &["script", "sequence", "prev_hash", "prev_index", "output"],
        ))
        .chain(objects("TxOutput", &["script", "cash_token", "spends"]))
        .chain(objects(
            "CashTokenOutput",
            &["category", "amount", "nft", "capability", "commitment"],
        ))
        .chain(Vec::from_iter(paid));
    let named = roots
        .filter(|it| matches!(it.name.as_str(), "tx" | "txs"))
        .flat_map(keys::txids);
    reader.load_transactions(whole.map(keys::txid).chain(named), meter)?;
    reader.load_places(
        objects("Tx", &["blocks", "seen", "status"]).map(keys::txid),
        meter,
    )?;

    let seen = Vec::from_iter(
        objects("Tx", &["seen"]).filter_map(|it| reader.place(keys::txid(it)).ok()?.height()),
    );
    let headed =
        objects("Block", &["hash", "raw", "timestamp"]).chain(objects("TxBlock", &["block_hash"]));
    reader.load_headers(headed.map(keys::number).chain(seen), meter)?;
    let filled =
        objects("Block", &["size", "tx_count", "txs"]).chain(objects("TxBlock", &["index"]));
    reader.load_contents(filled.map(keys::number), meter)?;

    let outputs = Vec::from_iter(objects("TxOutput", &["spends"]).map(keys::outpoint));
    match outputs.is_empty() {
        true => Ok(HashMap::new()),
        false => reader.find_spends(&outputs, meter),
    }
}

impl Question<'_, '_, '_> {
    fn name(&self) -> &str {
        &self.call.name
    }

    fn unknown(&self) -> Error {
        Error::new(
            "internal",
            format!("the host has no resolver for {}", self.name()),
        )
    }

    fn status(&self, height: Option<u32>) -> Value {
        Value::of(match height {
            None => "PENDING",
            Some(height) if self.reader.is_final(height) => "FINAL",
            Some(_) => "CONFIRMED",
        })
    }

    fn of_query(&mut self) -> Answer {
        let found = |txid| {
            let tx = self.reader.transaction(txid);
            tx.map_or_else(Value::from, |_| Value::Object(keys::of_tx(txid)))
        };
        Ok(Ok(match self.name() {
            "tx" => keys::txids(self.call)
                .map(found)
                .next()
                .unwrap_or(Value::Null),
            "txs" => Value::List(keys::txids(self.call).map(found).collect()),
            "address" => keys::scripts(self.call)
                .next()
                .map_or(Value::Null, Value::Object),
            "addresses" => Value::objects(keys::scripts(self.call)),
            _ => return self.find_blocks(),
        }))
    }

    fn of_lock(&mut self) -> Answer {
        self.meter.spend(ADDRESS_COST)?;
        Ok(match self.name() {
            "address" => {
                Ok(scalars::address(self.key, self.network).map_or(Value::Null, Value::of))
            }
            "cashaddr" => Ok(Address::from_script(self.key, self.network)
                .map_or(Value::Null, |it| Value::of(it.to_string()))),
            "txs" => {
                let page = HistoryPage {
                    start: keys::integer(self.call, "start").filter(|&it| it > 0),
                    tx: keys::txids(self.call).next(),
                    limit: keys::limit(self.call, HISTORY_SIZE),
                };
                let txids = self.reader.history_page(self.key, &page, self.meter)?;
                txids.map(|it| Value::objects(it.into_iter().map(keys::of_tx)))
            }
            _ => Err(self.unknown()),
        })
    }
}
