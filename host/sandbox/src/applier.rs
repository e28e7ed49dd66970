//! Gives a plugin's handlers their transactions: in runs if it takes them, or else one at a time.

use std::any::Any;
use std::collections::BTreeMap;
use std::{iter, mem};

use anyhow::{Context, Result, ensure};
use memo_health::METRICS;
use memo_primitives::Write;
use wasmtime::Store;
use wasmtime::component::Func;

use crate::contract::{self, Network, Transaction};
use crate::imports::{Access, Imports};
use crate::limits::{self, Budget};
use crate::plugin::Plugin;
use crate::state::StateWriter;

/// A run ends after this many bytes of transactions.
pub const RUN_BYTES: usize = 192 << 10;

type Writes = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

/// The context of an error that the plugin or the transaction is to blame for.
#[derive(Debug, thiserror::Error)]
#[error("the plugin failed on transaction {0}")]
pub struct PluginFailure(String);

pub struct Applier<'a> {
    plugin: &'a Plugin,
    network: Network,
    is_checking: bool,
    /// The instance for runs, and its `apply-run`.
    running: Option<(Store<Imports>, Func)>,
    /// During `apply`, unless an instance has it.
    state: Access,
}

impl<'a> Applier<'a> {
    pub fn new(plugin: &'a Plugin, network: Network) -> Self {
        Self {
            plugin,
            network,
            is_checking: false,
            running: None,
            state: Access::Nothing,
        }
    }

    /// If `is_checking`, it applies each transaction singly too, for its share of fuel, and fails
    /// where a run writes anything else.
    #[must_use]
    pub fn checking(self, is_checking: bool) -> Self {
        Self {
            is_checking,
            ..self
        }
    }

    /// Returns `state` with the writes of `transactions`.
    ///
    /// Unless the plugin takes runs, they must be all that it keeps of one block. They then get a
    /// fresh instance, so even a plugin that remembers things gives the same writes on every host.
    pub fn apply<S: StateWriter>(
        &mut self,
        state: S,
        transactions: impl IntoIterator<Item = Transaction>,
    ) -> Result<S> {
        self.state = Access::Write(Box::new(state));
        let applied = match self.plugin.takes_runs {
            true => runs(transactions.into_iter()).try_for_each(|run| self.apply_run(run)),
            false => self.apply_singly(transactions, |_| {}),
        };
        let state = mem::take(&mut self.state);
        applied?;
        let Access::Write(state) = state else {
            unreachable!("an instance keeps its access");
        };
        Ok(*(state as Box<dyn Any>)
            .downcast()
            .expect("it is the state that was given"))
    }

    fn apply_run(&mut self, run: Vec<Transaction>) -> Result<()> {
        let packed = self.call_apply_run(&run)?;
        // Only a transaction's own budget decides whether it fails, wherever runs begin and end.
        let Some(writes) = packed.as_deref().and_then(unpack_writes) else {
            return self.apply_singly(run, |_| {});
        };
        if self.is_checking {
            return self.check(run, &writes);
        }
        self.plugin.usage.lock().transactions += run.len() as u64;
        self.state.write(&writes)
    }

    /// `None` if the plugin has failed.
    fn call_apply_run(&mut self, run: &[Transaction]) -> Result<Option<Vec<u8>>> {
        let (mut store, function) = match self.running.take() {
            Some(running) => running,
            None => (self.plugin.linked)
                .optional(contract::APPLY_RUN, (Access::Nothing, Budget::for_run()))?
                .context("the plugin takes runs, and lacks `apply-run`")?,
        };
        let function_typed = function.typed::<_, (Vec<u8>,)>(&store)?;
        let budget = Budget::for_run();
        let allowed = budget.fuel;
        store.set_fuel(allowed)?;
        store.data_mut().budget = budget;
        mem::swap(&mut self.state, &mut store.data_mut().access);
        let called = function_typed.call(&mut store, (self.network, run));
        mem::swap(&mut self.state, &mut store.data_mut().access);
        count_fuel(allowed - store.get_fuel()?);
        match called {
            Ok((packed,)) if store.data_mut().budget.charge(packed.len()).is_ok() => {
                self.running = Some((store, function));
                Ok(Some(packed))
            }
            Err(error) if store.data().read_failed => {
                Err(anyhow::Error::from(error).context("cannot read the state"))
            }
            _ => Ok(None),
        }
    }

    /// With a fresh instance. `each` sees every write.
    fn apply_singly(
        &mut self,
        transactions: impl IntoIterator<Item = Transaction>,
        mut each: impl FnMut(Write),
    ) -> Result<()> {
        let mut transactions = transactions.into_iter().peekable();
        if transactions.peek().is_none() {
            return Ok(());
        }
        let access = mem::take(&mut self.state);
        let mut instance = (self.plugin.linked).instantiate(access, Budget::for_transaction(0))?;
        for transaction in transactions {
            let applied = instance.apply(self.network, &transaction);
            let imports = instance.store.data_mut();
            let (writes, used, allowed) = applied.map_err(|error| match imports.read_failed {
                true => error.context("cannot read the state"),
                false => error.context(PluginFailure(txid_of(&transaction))),
            })?;
            let writes = Vec::from_iter(writes.iter().map(|it| (&*it.key, it.value.as_deref())));
            writes.iter().copied().for_each(&mut each);
            imports.access.write(&writes)?;
            count_fuel(used);
            let usage = &mut *self.plugin.usage.lock();
            usage.transactions += 1;
            usage.apply_fuel += used;
            usage.largest_share = usage.largest_share.max(used as f64 / allowed as f64);
        }
        self.state = instance.store.into_data().access;
        Ok(())
    }

    fn check(&mut self, run: Vec<Transaction>, writes: &[Write]) -> Result<()> {
        let owned = |(key, value): Write| (Vec::from(key), value.map(Vec::from));
        let (first, mut expected) = (txid_of(&run[0]), Writes::new());
        // Each with an instance of its own, which remembers nothing.
        for transaction in run {
            self.apply_singly([transaction], |write| expected.extend([owned(write)]))?;
        }
        let mut given = Writes::new();
        given.extend(writes.iter().copied().map(owned));
        ensure!(
            given == expected,
            "the run from transaction {first} on writes something else than its transactions do \
             singly: handlers that take runs must remember nothing between transactions"
        );
        Ok(())
    }
}

fn runs(
    mut transactions: impl Iterator<Item = Transaction>,
) -> impl Iterator<Item = Vec<Transaction>> {
    iter::from_fn(move || {
        let (mut run, mut bytes) = (Vec::new(), 0);
        while bytes < RUN_BYTES
            && let Some(transaction) = transactions.next()
        {
            bytes += transaction.raw.len();
            run.push(transaction);
        }
        (!run.is_empty()).then_some(run)
    })
}

/// Those that `apply-run` returns. `None` if they are malformed, or past a limit.
pub fn unpack_writes(mut packed: &[u8]) -> Option<Vec<Write<'_>>> {
    fn bytes<'a>(packed: &mut &'a [u8], limit: usize) -> Option<&'a [u8]> {
        let length = u32::from_le_bytes(packed.split_off(..4)?.try_into().ok()?) as usize;
        packed.split_off(..length).filter(|_| length <= limit)
    }
    let mut writes = Vec::with_capacity(packed.len() / 64);
    while !packed.is_empty() {
        let key = bytes(&mut packed, limits::KEY_BYTES)?;
        let value = match packed.split_off_first()? {
            0 => None,
            1 => Some(bytes(&mut packed, limits::VALUE_BYTES)?),
            _ => return None,
        };
        writes.push((key, value));
    }
    Some(writes)
}

fn count_fuel(used: u64) {
    METRICS.fuel.with_label_values(&["apply"]).inc_by(used);
}

fn txid_of(transaction: &Transaction) -> String {
    const_hex::encode(Vec::from_iter(transaction.txid.iter().rev().copied()))
}
