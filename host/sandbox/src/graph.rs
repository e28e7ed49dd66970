//! The plugin's part of GraphQL.

use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use memo_health::METRICS;
use wasmtime::component::{Func, TypedFunc};
use wasmtime::{Store, Trap};

use crate::contract;
use crate::contract::types::{Context, GraphBatch, GraphField, GraphValue, Subscription};
use crate::imports::{Access, Imports};
use crate::limits::{self, Budget, Exhausted};
use crate::plugin::Plugin;
use crate::state::StateReader;
use crate::tags::Filter;

/// A txid and its transaction.
pub type RawTransaction<'a> = (&'a [u8], &'a [u8]);
type Level<'a> = (&'a Context, &'a [GraphBatch], &'a [RawTransaction<'a>]);

/// One instance, for all the levels of one query.
pub struct GraphSession {
    store: Store<Imports>,
    function: Func,
    context: Context,
}

impl Plugin {
    pub fn graph_session(
        &self,
        state: Arc<dyn StateReader>,
        context: Context,
    ) -> Result<GraphSession> {
        let means = (Access::Read(state), Budget::for_graph());
        let (store, function) =
            (self.linked.optional(contract::RESOLVE, means)?).context("it has no resolver")?;
        Ok(GraphSession {
            store,
            function,
            context,
        })
    }

    /// The filter of a subscription's events, or the plugin's reason for having none.
    pub fn watch(
        &self,
        state: Arc<dyn StateReader>,
        context: &Context,
        (field, selected): (&GraphField, &[String]),
    ) -> Result<Result<Filter, String>> {
        let means = (Access::Read(state), Budget::for_request());
        let (mut store, function) =
            (self.linked.optional(contract::WATCH, means)?).context("it watches nothing")?;
        let function: TypedFunc<_, (Result<Subscription, String>,)> = function.typed(&store)?;
        let (outcome,) = function.call(&mut store, (context, field, selected))?;
        outcome.iter().try_for_each(limits::check_subscription)?;
        Ok(outcome.map(Filter::from))
    }
}

impl GraphSession {
    /// `None` if the query has used up what the sandbox allows it.
    pub fn resolve(
        &mut self,
        level: &[GraphBatch],
        transactions: &[RawTransaction],
    ) -> Result<Option<Vec<GraphValue>>> {
        let function: TypedFunc<Level, (Vec<GraphValue>,)> = self.function.typed(&self.store)?;
        self.store.data_mut().budget.restart_clock();
        let fuel = self.store.get_fuel()?;
        let outcome = function.call(&mut self.store, (&self.context, level, transactions));
        let used = fuel - self.store.get_fuel()?;
        METRICS.fuel.with_label_values(&["query"]).inc_by(used);
        let is_spent = |it: &(dyn std::error::Error + 'static)| {
            it.is::<Exhausted>() || it.downcast_ref() == Some(&Trap::OutOfFuel)
        };
        let (values,) = match outcome.map_err(anyhow::Error::from) {
            Err(error) if error.chain().any(is_spent) => return Ok(None),
            outcome => outcome?,
        };
        let wanted: usize = level
            .iter()
            .map(|it| it.fields.len() * it.objects.len())
            .sum();
        ensure!(
            values.len() == wanted,
            "it gave {} values for {wanted} fields",
            values.len()
        );
        Ok(Some(values))
    }
}
