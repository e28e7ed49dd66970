//! Decides which generation of the state serves, and replaces it. Swaps, rollbacks, upgrades, deep
//! reorgs and repairs all replay the archive into another generation, and then switch.

mod confirmed;
mod read_ahead;
mod replay;
mod scan;
pub mod startup;

use std::mem;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use memo_sandbox::Plugin;
use memo_store::{Chain, Generation, PluginRegistry, RegistryEntry, Store};
use tracing::{info, warn};

pub use self::confirmed::{ConfirmedState, LAYERED_BLOCKS, identity};
use self::replay::{OnEnd, Replay, ReplayOutcome};
pub use self::replay::{Purpose, RETRY_INTERVAL, ReplayHandle, ReplayHealth, ReplayReport};
pub use self::scan::Rescanner;

pub struct GenerationManager {
    pub serving: ConfirmedState,
    registry: PluginRegistry,
    replay: Option<Replay>,
    store: Store,
    pub health: Arc<ReplayHealth>,
    on_replayed: OnEnd,
    rescanner: Arc<dyn Rescanner>,
    /// The features that the settings ask for, in order.
    setting: Vec<String>,
}

impl GenerationManager {
    /// A replay's thread calls `on_replayed` when it ends. The owner must then call `collect`.
    pub fn new(
        (serving, registry): (ConfirmedState, PluginRegistry),
        (store, rescanner): (Store, Arc<dyn Rescanner>),
        setting: Vec<String>,
        on_replayed: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        Self {
            serving,
            registry,
            replay: None,
            store,
            health: Arc::default(),
            on_replayed: Arc::new(on_replayed),
            rescanner,
            setting,
        }
    }

    /// At start, with what [`startup::successor`] found.
    pub fn resume(&mut self, successor: Result<Option<Plugin>>) -> Result<()> {
        let successor = successor.or_else(|error| {
            warn!("the interrupted swap is given up: {error:#}");
            self.forget_candidate().map(|()| None)
        });
        match self.with_setting(successor?)? {
            Some(plugin) => {
                info!("swapping to plugin {plugin}");
                self.swap(&ReplayHandle::new(Arc::new(plugin), Purpose::Swap));
                Ok(())
            }
            // An interrupted rebuild, which `rebuild_if_needed` takes up again.
            None if !self
                .store
                .archive
                .chain()?
                .map_or(Ok(true), |it| self.serving.is_sound(&it))? =>
            {
                Ok(())
            }
            None => self.forget_candidate(),
        }
    }

    /// Only a change of the setting is acted on, so that a restart undoes no command.
    fn with_setting(&mut self, successor: Option<Plugin>) -> Result<Option<Plugin>> {
        let serving = self.serving.plugin().clone();
        let plugin = successor.as_ref().unwrap_or(&serving);
        if self.registry.setting.as_ref() == Some(&self.setting) {
            if plugin.features() != self.setting {
                warn!(
                    "PLUGIN_FEATURES is \"{}\", but a command has since chosen plugin {plugin}, which \
                     stays: correct the setting, or use `memo-host plugin enable` or `disable`",
                    self.setting.join(",")
                );
            }
            return Ok(successor);
        }
        let plugin = startup::with_setting(plugin, &self.setting)?;
        self.save(PluginRegistry {
            setting: None,
            ..self.registry.clone()
        })?;
        Ok((!plugin.is_same(&serving)).then_some(plugin))
    }

    /// Starts a swap, whose outcome will be set on the handle.
    pub fn swap(&mut self, handle: &Arc<ReplayHandle>) {
        if self
            .replay
            .as_ref()
            .is_some_and(|replay| replay.handle.purpose == Purpose::Swap)
        {
            let _ = handle.outcome.set(Err("another swap is under way".into()));
            return;
        }
        self.stop();
        let begun = self.begin(handle, true);
        self.finish(handle, begun);
    }

    /// Whether a reader has met damage that no rebuild is repairing yet.
    pub fn needs_repair(&self) -> bool {
        self.replay.is_none() && self.serving.is_damaged()
    }

    /// Starts or ends a rebuild, as the state that serves needs.
    pub fn rebuild_if_needed(&mut self, chain: &Chain) -> Result<()> {
        let is_sound = self.serving.is_sound(chain)?;
        match self.replay.as_ref().map(|replay| replay.handle.purpose) {
            // A second reorg has made the serving state valid again.
            Some(Purpose::Rebuild) if is_sound => {
                self.stop();
                self.forget_candidate()
            }
            None if !is_sound => {
                match self.serving.fault(chain) {
                    Some(fault) => warn!("{fault}; rebuilding the state from the archive"),
                    None => info!("older blocks have been fetched; rebuilding the state with them"),
                }
                let handle = ReplayHandle::new(self.serving.plugin().clone(), Purpose::Rebuild);
                self.begin(&handle, true).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// Acts on a replay that has ended.
    pub fn collect(&mut self) {
        let Some(replay) = self.replay.take_if(|replay| replay.has_ended()) else {
            return;
        };
        let handle = replay.handle.clone();
        let outcome = replay.join().and_then(|ending| match ending {
            ReplayOutcome::AtTip(confirmed) => self.switch(&handle, *confirmed),
            ReplayOutcome::Outdated => self.begin(&handle, false),
            ReplayOutcome::Cancelled => Err(anyhow!("it was cancelled")),
        });
        self.finish(&handle, outcome);
    }

    /// Leaves the candidate in the registry, so that the next start resumes it.
    pub fn stop(&mut self) {
        if let Some(replay) = self.replay.take() {
            replay.stop();
        }
        self.health.set_current(None);
    }

    /// Returns whether the handle's plugin serves already.
    fn begin(&mut self, handle: &Arc<ReplayHandle>, may_reuse: bool) -> Result<bool> {
        let (plugin, chain) = (&handle.plugin, self.chain()?);
        plugin.check_own_prefixes(chain.origin())?;
        let serving = self.serving.generation().clone();
        if serving.identity == identity(plugin) && self.serving.is_sound(&chain)? {
            let id = serving.id;
            let switched = self.switch(handle, self.open(handle, serving)?);
            if switched.is_err() {
                // The candidate may have moved the generation that both share.
                let moved = self
                    .store
                    .state
                    .generation(id)?
                    .context("the state has gone")?;
                self.serving =
                    ConfirmedState::open(self.store.clone(), self.serving.plugin().clone(), moved)?;
            }
            return switched;
        }

        let mut reusable = None;
        let entries = [&self.registry.candidate, &self.registry.previous]
            .into_iter()
            .flatten();
        for entry in entries.filter(|entry| may_reuse && entry.generation != serving.id) {
            let generation = self.store.state.generation(entry.generation)?;
            reusable = reusable.or(generation.filter(|it| {
                it.identity == identity(plugin) && !self.store.state.is_damaged(it.id)
            }));
        }
        let generation =
            reusable.map_or_else(|| self.store.state.create_generation(identity(plugin)), Ok)?;
        self.save(PluginRegistry {
            candidate: Some(self.entry(handle, generation.id)?),
            ..self.registry.clone()
        })?;
        self.start_replay(handle, self.open(handle, generation)?)
    }

    fn start_replay(
        &mut self,
        handle: &Arc<ReplayHandle>,
        confirmed: ConfirmedState,
    ) -> Result<bool> {
        let shared = (
            self.store.clone(),
            self.health.clone(),
            self.rescanner.clone(),
        );
        let replay = Replay::start(handle.clone(), confirmed, shared, self.on_replayed.clone())?;
        self.replay = Some(replay);
        self.health.set_current(Some(handle.clone()));
        Ok(false)
    }

    /// The switch falls between two blocks, since only the indexer's thread applies them.
    fn switch(
        &mut self,
        handle: &Arc<ReplayHandle>,
        mut confirmed: ConfirmedState,
    ) -> Result<bool> {
        let chain = self.chain()?;
        if !confirmed.fits(&chain)? {
            return self.begin(handle, false);
        }
        confirmed.advance(&chain)?;
        // The archive has outgrown it meanwhile, and a switch now would lower the height.
        if confirmed.tip() != chain.tip()
            && confirmed.generation().id != self.serving.generation().id
        {
            return self.start_replay(handle, confirmed);
        }
        let mut registry = self.registry.clone();
        let entry = self.entry(handle, confirmed.generation().id)?;
        let former = mem::replace(&mut registry.active, entry);
        if !former.is_same(&registry.active) {
            registry.previous = Some(former);
        }
        self.save(PluginRegistry {
            candidate: None,
            ..registry
        })?;
        confirmed.take_rejections();
        self.serving = confirmed;
        Ok(true)
    }

    fn finish(&mut self, handle: &ReplayHandle, outcome: Result<bool>) {
        let plugin = &handle.plugin;
        let outcome = match outcome {
            Ok(false) => return,
            Ok(true) => {
                match handle.purpose {
                    Purpose::Swap => info!("plugin {plugin} is serving"),
                    Purpose::Rebuild => info!("the rebuilt state is serving"),
                }
                Ok(())
            }
            Err(error) => {
                warn!("the replay with {plugin} has ended: {error:#}");
                if let Err(error) = self.forget_candidate() {
                    warn!("{error:#}");
                }
                Err(format!("{error:#}"))
            }
        };
        self.health.rebuilding.recovered("rebuilding has ended");
        self.health.set_current(None);
        let _ = handle.outcome.set(outcome);
    }

    fn forget_candidate(&mut self) -> Result<()> {
        let PluginRegistry {
            active, candidate, ..
        } = &self.registry;
        // Left to go on, the scan for a feature would widen the archive for good.
        if candidate
            .as_ref()
            .is_some_and(|it| it.features != active.features)
            && let Some(rescan) = self.store.archive.rescan()?
            && rescan.origin.start_height == self.chain()?.origin().start_height
        {
            self.rescanner.abandon_rescan();
        }
        self.save(PluginRegistry {
            candidate: None,
            ..self.registry.clone()
        })
    }

    fn entry(&self, handle: &ReplayHandle, generation: u32) -> Result<RegistryEntry> {
        match handle.purpose {
            Purpose::Swap => startup::entry(&self.store, &handle.plugin, generation),
            Purpose::Rebuild => Ok(RegistryEntry {
                generation,
                ..self.registry.active.clone()
            }),
        }
    }

    fn open(&self, handle: &ReplayHandle, generation: Generation) -> Result<ConfirmedState> {
        ConfirmedState::open(self.store.clone(), handle.plugin.clone(), generation)
    }

    fn save(&mut self, mut registry: PluginRegistry) -> Result<()> {
        if registry.active.features == self.setting {
            registry.setting = Some(self.setting.clone());
        }
        self.store.plugins.save_registry(&registry)?;
        self.registry = registry;
        Ok(())
    }

    fn chain(&self) -> Result<Chain> {
        match self.store.archive.chain()? {
            Some(chain) => Ok(chain),
            None => bail!("the node has not answered yet, so there is nothing to replay"),
        }
    }
}
