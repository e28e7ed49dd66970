//! Makes instances of a component, and calls them.

use std::sync::Arc;

use anyhow::{Result, ensure};
use wasmtime::Store;
use wasmtime::component::{ComponentNamedList, Func, Lift, Lower};

use crate::contract::types::Write;
use crate::contract::{self, Network, Transaction};
use crate::imports::{Access, Imports};
use crate::limits::{self, Budget};

/// A component that fits the contract, with the features that its instances see.
#[derive(Clone)]
pub struct Linked {
    pub component: contract::PluginPre<Imports>,
    pub features: Arc<[String]>,
}

pub struct Instance {
    pub store: Store<Imports>,
    pub exports: contract::Plugin,
}

impl Linked {
    pub fn instantiate(&self, access: Access, budget: Budget) -> Result<Instance> {
        let mut store = self.store(access, budget)?;
        let exports = self.component.instantiate(&mut store)?;
        Ok(Instance { store, exports })
    }

    /// Calls an export that a plugin may lack, and then gives the default.
    pub fn call_optional<P: ComponentNamedList + Lower, R: Lift + Default + 'static>(
        &self,
        export: [&str; 2],
        means: (Access, Budget),
        parameters: P,
    ) -> Result<R> {
        let Some((mut store, function)) = self.optional(export, means)? else {
            return Ok(R::default());
        };
        let function = function.typed::<P, (R,)>(&store)?;
        Ok(function.call(&mut store, parameters)?.0)
    }

    /// An export that a plugin may lack, in a new instance.
    pub fn optional(
        &self,
        [interface, name]: [&str; 2],
        (access, budget): (Access, Budget),
    ) -> Result<Option<(Store<Imports>, Func)>> {
        let linked = self.component.instance_pre();
        let export = (linked.component().get_export_index(None, interface))
            .and_then(|interface| linked.component().get_export_index(Some(&interface), name));
        let Some(export) = export else {
            return Ok(None);
        };
        let mut store = self.store(access, budget)?;
        let function = linked.instantiate(&mut store)?.get_func(&mut store, export);
        Ok(function.map(|function| (store, function)))
    }

    fn store(&self, access: Access, budget: Budget) -> Result<Store<Imports>> {
        let fuel = budget.fuel;
        let imports = Imports {
            access,
            budget,
            features: self.features.clone(),
            read_failed: false,
        };
        let mut store = Store::new(self.component.engine(), imports);
        store.limiter(|imports| imports);
        store.set_hostcall_fuel(limits::MEMORY_BYTES);
        store.set_fuel(fuel)?;
        Ok(store)
    }
}

impl Instance {
    /// Returns its writes, the fuel that it used, and the fuel that it had.
    pub fn apply(
        &mut self,
        network: Network,
        transaction: &Transaction,
    ) -> Result<(Vec<Write>, u64, u64)> {
        let budget = Budget::for_transaction(transaction.raw.len());
        let allowed = budget.fuel;
        self.store.set_fuel(allowed)?;
        self.store.data_mut().budget = budget;
        let writes = (self.exports).call_apply(&mut self.store, network, transaction)?;

        let imports = self.store.data_mut();
        for write in &writes {
            let value_bytes = write.value.as_ref().map_or(0, Vec::len);
            ensure!(
                write.key.len() <= limits::KEY_BYTES && value_bytes <= limits::VALUE_BYTES,
                "it wrote a key of {} bytes with a value of {value_bytes}; the limits are {} and {}",
                write.key.len(),
                limits::KEY_BYTES,
                limits::VALUE_BYTES
            );
            imports.budget.charge(write.key.len() + value_bytes)?;
        }
        Ok((writes, allowed - self.store.get_fuel()?, allowed))
    }
}
