//! Answers a level of a query from one view: the host's fields itself, and the plugin's in one call.

use std::sync::Arc;

use anyhow::{Context, Result};
use memo_graphql::{Batch, Call, Error, Resolver, Results, TooCostly, Value};
use memo_index::{ChainReader, Index, Txid, View};
use memo_sandbox::{GraphBatch, GraphField, GraphSession, GraphValue};

use super::chain::{self, keys};

/// For each value that the plugin gives, besides what the sandbox counts.
const PLUGIN_COST: usize = 5;

pub struct ViewResolver<'a> {
    pub index: &'a Index,
    pub view: &'a Arc<View>,
    pub reader: ChainReader<'a>,
    /// Made when it is first needed.
    session: Option<GraphSession>,
}

/// The plugin's part of a batch.
struct Share<'a> {
    batch: &'a Batch,
    calls: Vec<&'a Call>,
    /// Their numbers in the batch.
    objects: Vec<usize>,
}

impl<'a> ViewResolver<'a> {
    pub fn new(index: &'a Index, view: &'a Arc<View>, reader: ChainReader<'a>) -> Self {
        Self {
            index,
            view,
            reader,
            session: None,
        }
    }

    /// `txids` are the loaded transactions that the plugin is to be given.
    pub fn ask_plugin(&mut self, level: &[GraphBatch], txids: &[Txid]) -> Result<Vec<GraphValue>> {
        let session = match &mut self.session {
            Some(session) => session,
            none => none.insert(self.index.graph_session(self.view)?),
        };
        let raw = |txid: &'_ Txid| self.reader.transaction(*txid).map(|it| &*it.raw);
        let transactions =
            Vec::from_iter(txids.iter().filter_map(|it| Some((&it[..], raw(it).ok()?))));
        let values = session.resolve(level, &transactions)?;
        values.ok_or_else(|| TooCostly("it needs too much of the index".into()).into())
    }

    /// Leaves out the objects whose transaction cannot be had, and gives them that error.
    fn share_of<'b>(&self, batch: &'b Batch, results: &mut Results) -> Result<Share<'b>> {
        let calls = Vec::from_iter(batch.calls.iter().filter(|it| !it.is_hosts));
        let mut objects = Vec::new();
        for (number, key) in batch.objects.iter().enumerate() {
            match is_of_transaction(batch).then(|| self.reader.transaction(keys::txid(key))) {
                Some(Err(error)) => (calls.iter())
                    .try_for_each(|it| results.put(batch, it, number, error.clone().into()))?,
                _ => objects.push(number),
            }
        }
        results
            .meter
            .spend(calls.len() * objects.len() * PLUGIN_COST)?;
        Ok(Share {
            batch,
            calls,
            objects,
        })
    }
}

impl Resolver for ViewResolver<'_> {
    fn resolve(&mut self, level: &[Batch], results: &mut Results) -> Result<()> {
        chain::resolve(&mut self.reader, self.view.network(), level, results)?;

        let plugins = || {
            level
                .iter()
                .filter(|batch| batch.calls.iter().any(|it| !it.is_hosts))
        };
        let objects = plugins()
            .filter(|it| is_of_transaction(it))
            .flat_map(|it| &it.objects);
        let mut txids = Vec::from_iter(objects.map(|it| keys::txid(it)));
        txids.sort_unstable();
        txids.dedup();
        self.reader
            .load_transactions(txids.iter().copied(), results.meter)?;
        let shares = plugins()
            .map(|it| self.share_of(it, results))
            .collect::<Result<Vec<_>>>()?;
        if shares.is_empty() {
            return Ok(());
        }

        let asked = Vec::from_iter(shares.iter().map(|share| {
            GraphBatch {
                type_name: share.batch.type_name.to_string(),
                objects: share
                    .objects
                    .iter()
                    .map(|&it| share.batch.objects[it].clone())
                    .collect(),
                fields: share.calls.iter().map(|it| field_of(it)).collect(),
            }
        }));
        let mut values = self.ask_plugin(&asked, &txids)?.into_iter();
        for Share {
            batch,
            calls,
            objects,
        } in shares
        {
            for call in calls {
                for &object in &objects {
                    results.put(
                        batch,
                        call,
                        object,
                        value_of(values.next().context("a value is missing")?),
                    )?;
                }
            }
        }
        Ok(())
    }
}

fn is_of_transaction(batch: &Batch) -> bool {
    matches!(batch.type_name.as_str(), "Tx" | "TxOutput")
}

pub fn field_of(call: &Call) -> GraphField {
    GraphField {
        name: call.name.to_string(),
        arguments: serde_json::to_string(&call.arguments).expect("arguments are JSON"),
    }
}

pub fn value_of(value: GraphValue) -> Value {
    match value {
        GraphValue::Null => Value::Null,
        // As Rust's `None` is written.
        GraphValue::Json(json) if json == "null" => Value::Null,
        GraphValue::Json(json) => Value::Json(json),
        GraphValue::Object(key) => Value::Object(key),
        GraphValue::Objects(keys) => Value::List(
            keys.into_iter()
                .map(|it| it.map_or(Value::Null, Value::Object))
                .collect(),
        ),
        GraphValue::Error((code, message)) => Error::new(code, message).into(),
    }
}
