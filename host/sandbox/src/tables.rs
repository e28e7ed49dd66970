//! The plugin's part of an export.

use std::sync::Arc;

use anyhow::{Result, ensure};
use memo_primitives::KeyRange;
use wasmtime::component::TypedFunc;

use crate::contract::state::View;
use crate::contract::types::{ActionRow, Context, TableLayout};
use crate::contract::{self, Network, Transaction};
use crate::imports::Access;
use crate::limits::Budget;
use crate::plugin::Plugin;
use crate::state::{EachRow, StateReader};
use crate::tags::Event;

/// A state and an archive with nothing in them.
struct Empty;

impl Plugin {
    /// `None` for a plugin without the interface `tables`.
    pub fn layout(&self) -> Result<Option<TableLayout>> {
        let means = (Access::Nothing, Budget::for_transaction(0));
        let Some((mut store, function)) = self.linked.optional(contract::LAYOUT, means)? else {
            return Ok(None);
        };
        let function: TypedFunc<(), (TableLayout,)> = function.typed(&store)?;
        Ok(Some(function.call(&mut store, ())?.0))
    }

    /// Those of each transaction, by output. Only a plugin with a [`Self::layout`] has any.
    pub fn rows(
        &self,
        network: Network,
        transactions: &[Transaction],
    ) -> Result<Vec<Vec<ActionRow>>> {
        let size = transactions.iter().map(|it| it.raw.len()).sum();
        let means = (Access::Read(Arc::new(Empty)), Budget::for_transaction(size));
        let rows: Vec<_> =
            self.linked
                .call_optional(contract::ROWS, means, (network, transactions))?;
        ensure!(
            rows.len() == transactions.len(),
            "it gave rows for {} of {} transactions",
            rows.len(),
            transactions.len()
        );
        Ok(rows)
    }

    /// The events that a transaction would have in an empty index, so that they depend on it alone.
    pub fn announce_alone(
        &self,
        network: Network,
        transaction: &Transaction,
    ) -> Result<Vec<Event>> {
        let context = Context {
            network,
            start_height: 0,
            tip: None,
            final_height: None,
            node_height: None,
            settings: Vec::new(),
        };
        self.announce(Arc::new(Empty), &context, transaction)
    }
}

impl StateReader for Empty {
    fn get(&self, _: View, _: &[u8]) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    fn get_many(&self, _: View, keys: &[Vec<u8>]) -> Result<Vec<Option<Vec<u8>>>> {
        Ok(vec![None; keys.len()])
    }

    fn scan(&self, _: View, _: &KeyRange, _: EachRow) -> Result<()> {
        Ok(())
    }
}
