//! One generation of the state with the newest blocks layered on it. Indexing and
//! replaying are the same work: advancing it along a chain in the archive.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use itertools::Itertools;
use memo_health::Stage;
use memo_primitives::BlockId;
use memo_sandbox::{Applier, Plugin};
use memo_store::{BlockWrites, Chain, Committer, Draft, Generation, Stack, StateIdentity, Store};

use super::read_ahead::ReadAhead;
use crate::view::View;
use crate::write_buffer::WriteBuffer;

/// The newest blocks stay out of the state, so that a reorg only has to drop them.
pub const LAYERED_BLOCKS: u32 = 10;
/// A step ends after this long, so that readers see progress.
pub(super) const STEP_TIME: Duration = Duration::from_secs(1);

pub struct ConfirmedState {
    store: Store,
    plugin: Arc<Plugin>,
    /// Has no unwritten blocks between steps.
    state: Committer,
    /// Oldest first.
    layers: VecDeque<(BlockId, Arc<BlockWrites>)>,
    rejections: u64,
    is_checking: bool,
}

pub fn identity(plugin: &Plugin) -> StateIdentity {
    // No name has a line break, so each set of features gets one of its own.
    let parts = [&plugin.manifest.name].into_iter().chain(plugin.features());
    StateIdentity {
        plugin_name: { parts }.join("\n"),
        state_version: plugin.manifest.state_version,
        prefixes: plugin.prefixes.clone(),
    }
}

impl ConfirmedState {
    pub fn open(store: Store, plugin: Arc<Plugin>, generation: Generation) -> Result<Self> {
        Ok(Self {
            state: Committer::open(store.state.clone(), generation)?,
            store,
            plugin,
            layers: VecDeque::new(),
            rejections: 0,
            is_checking: false,
        })
    }

    /// As [`Applier::checking`].
    #[must_use]
    pub fn checking(self, is_checking: bool) -> Self {
        Self {
            is_checking,
            ..self
        }
    }

    /// For when blocks come one at a time.
    pub fn drop_cache(&mut self) {
        self.state.drop_cache();
    }

    pub fn generation(&self) -> &Generation {
        &self.state.generation
    }

    pub fn plugin(&self) -> &Arc<Plugin> {
        &self.plugin
    }

    pub fn tip(&self) -> Option<BlockId> {
        let newest = self.layers.back().map(|&(block, _)| block);
        newest.or(self.generation().cursor)
    }

    /// False once a reorg has reached below the layers.
    pub fn can_follow(&self, chain: &Chain) -> Result<bool> {
        (self.generation().cursor).map_or(Ok(true), |cursor| chain.contains(cursor))
    }

    /// Whether advancing it gives what a fresh index of `chain` would.
    pub fn fits(&self, chain: &Chain) -> Result<bool> {
        Ok(self.can_follow(chain)? && !self.starts_late(chain) && !self.predates(chain))
    }

    pub fn is_sound(&self, chain: &Chain) -> Result<bool> {
        Ok(self.fits(chain)? && !self.is_damaged())
    }

    /// Why it is not sound, unless the archive only starts lower now.
    pub fn fault(&self, chain: &Chain) -> Option<&'static str> {
        match self.starts_late(chain) {
            _ if self.is_damaged() => Some("the state is damaged"),
            _ if self.predates(chain) => Some("the node has told spent outputs that were unknown"),
            true => None,
            false => Some("a reorg has undone final blocks"),
        }
    }

    pub fn is_damaged(&self) -> bool {
        self.store.state.is_damaged(self.generation().id)
    }

    /// Counts the rejections in the blocks applied since the last call.
    pub fn take_rejections(&mut self) -> u64 {
        std::mem::take(&mut self.rejections)
    }

    fn starts_late(&self, chain: &Chain) -> bool {
        self.tip().is_some() && self.generation().start_height != chain.origin().start_height
    }

    fn predates(&self, chain: &Chain) -> bool {
        self.tip().is_some() && self.generation().revision < chain.revision()
    }

    /// `progress` is told the height after each step, and may end it.
    pub fn advance_to_tip(
        &mut self,
        chain: &Chain,
        mut progress: impl FnMut(Option<u32>) -> Result<()>,
    ) -> Result<()> {
        loop {
            self.advance(chain)?;
            if self.tip() == chain.tip() {
                return Ok(());
            }
            progress(self.tip().map(|tip| tip.height))?;
        }
    }

    pub fn advance(&mut self, chain: &Chain) -> Result<()> {
        let started = Instant::now();
        self.advance_until(chain, |_| started.elapsed() >= STEP_TIME)
    }

    /// Takes one step towards the tip of a chain that it can follow. `is_over` is told each
    /// final height that it reaches. The blocks before one that fails stay applied.
    pub fn advance_until(&mut self, chain: &Chain, is_over: impl FnMut(u32) -> bool) -> Result<()> {
        while let Some(&(newest, _)) = self.layers.back()
            && !chain.contains(newest)?
        {
            self.layers.pop_back();
        }
        if self.tip().is_none() {
            self.state.generation.start_height = chain.origin().start_height;
            self.state.generation.revision = chain.revision();
        }
        let applied = self.apply_blocks(chain, is_over);
        self.commit(Committer::finish).and(applied)
    }

    pub fn view(&self, archive: &Chain) -> Result<View> {
        // From the tip, so that replicas agree: the cursor stays higher after the chain has shrunk.
        let final_height = self
            .tip()
            .and_then(|tip| tip.height.checked_sub(LAYERED_BLOCKS));
        let final_height = final_height.filter(|&height| height >= self.generation().start_height);
        (self.layers.iter()).for_each(|(_, layer)| layer.prepare_for_scans());
        let stack = self.stack_on(self.state.stack());
        let mut origin = archive.origin().clone();
        if self.starts_late(archive) {
            origin.start_height = self.generation().start_height;
        }
        let mut chain = archive.with_origin(origin).ending_at(self.tip())?;
        if self.predates(archive) {
            chain = chain.with_revision(self.generation().revision);
        }
        View::new(self.plugin.clone(), chain, final_height, stack)
    }

    fn apply_blocks(&mut self, chain: &Chain, mut is_over: impl FnMut(u32) -> bool) -> Result<()> {
        let joins = self.plugin.takes_runs;
        match self.apply_runs(chain, joins, &mut is_over) {
            // Again block by block, to get as far as the one that fails. A check must not, since a
            // fresh instance may pass it.
            Err(_) if joins && !self.is_checking => {
                self.commit(Committer::finish)?;
                self.apply_runs(chain, false, &mut is_over)
            }
            applied => applied,
        }
    }

    /// If it `joins`, final blocks go to the plugin many at a time.
    fn apply_runs(
        &mut self,
        chain: &Chain,
        joins: bool,
        is_over: &mut impl FnMut(u32) -> bool,
    ) -> Result<()> {
        let mut next = (self.tip()).map_or(chain.origin().start_height, |tip| tip.height + 1);
        let (end, plugin) = (chain.next_height(), self.plugin.clone());
        let first_layered = end.saturating_sub(LAYERED_BLOCKS);
        let mut applier = Applier::new(&plugin, chain.origin().into()).checking(self.is_checking);
        thread::scope(|scope| {
            let joined_below = if joins { first_layered } else { 0 };
            let archive = ReadAhead::start(scope, (chain, &plugin.prefixes), next, joined_below)?;
            while next < end {
                let _queued = Stage::Apply.queue((end - next) as usize);
                let buffer = WriteBuffer(Draft::on(self.stack_on(self.state.stack_for_handlers())));
                let apply =
                    |run: &mut dyn Iterator<Item = _>| applier.apply(buffer, run)?.0.finish();
                let (last, writes) = (Stage::Apply.time(|| archive.next_run(apply)))
                    .with_context(|| format!("cannot index block {next}"))?;
                for prefix in plugin.rejection_prefixes() {
                    self.rejections += writes.count_under(prefix)? as u64;
                }
                self.layers.push_back((last, Arc::new(writes)));
                while let Some((block, writes)) =
                    (self.layers).pop_front_if(|(block, _)| block.height < first_layered)
                {
                    self.commit(|state| state.add(block, writes))?;
                }
                // The layered blocks are one step, so that no reader sees half of a reorg.
                if self.layers.is_empty() && is_over(last.height) {
                    break;
                }
                next = last.height + 1;
            }
            Ok(())
        })
    }

    fn commit(&mut self, write: impl FnOnce(&mut Committer) -> Result<()>) -> Result<()> {
        // The layers would rest on writes that were lost.
        write(&mut self.state).inspect_err(|_| self.layers.clear())
    }

    fn stack_on(&self, state: Stack) -> Stack {
        (self.layers.iter()).fold(state, |stack, (_, layer)| stack.under(layer.clone()))
    }
}
