//! One generation of the state with the newest blocks layered on it. Indexing and
//! replaying are the same work: advancing it along a chain in the archive.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use itertools::Itertools;
use memo_primitives::BlockId;
use memo_sandbox::{Plugin, Transaction};
use memo_store::{Chain, Committer, Generation, Layer, Stack, StateIdentity, Store};

use crate::view::View;
use crate::write_buffer::WriteBuffer;

/// The newest blocks stay in memory, where a reorg only has to drop them.
pub const LAYERED_BLOCKS: u32 = 10;
/// A step ends after this long, so that readers see progress.
pub(super) const STEP_TIME: Duration = Duration::from_secs(1);

pub struct ConfirmedState {
    store: Store,
    plugin: Arc<Plugin>,
    /// Has no unwritten blocks between steps.
    state: Committer,
    /// Oldest first.
    layers: VecDeque<(BlockId, Arc<Layer>)>,
    rejections: u64,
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
        })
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

    /// Takes one step towards the tip of a chain that it can follow. `is_over` is told the height
    /// of each final block. The blocks before one that fails stay applied.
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
        let stack = self.stack();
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
        let tip_height = chain.tip().map_or(0, |tip| tip.height);
        let first = (self.tip()).map_or(chain.origin().start_height, |tip| tip.height + 1);
        for block in chain.blocks_from(first) {
            let block = block?;
            let id @ BlockId { height, .. } = block.id;
            let (kept, _) = chain.split(&self.plugin.prefixes, block.transactions)?;
            let transactions = (kept.into_iter())
                .map(|transaction| Transaction::mined(transaction, height, &block.header));
            let layer = (self.plugin)
                .apply(
                    chain.origin().into(),
                    WriteBuffer::on(self.stack()),
                    transactions,
                )
                .with_context(|| format!("cannot index block {height}"))?
                .into_writes();
            self.rejections += self.rejections_in(&layer);
            self.layers.push_back((id, Arc::new(layer)));

            while let Some((block, layer)) =
                (self.layers).pop_front_if(|(block, _)| block.height + LAYERED_BLOCKS <= tip_height)
            {
                self.state.add(block, Arc::unwrap_or_clone(layer));
            }
            // The layered blocks are one step, so that no reader sees half of a reorg.
            if self.layers.is_empty() && is_over(height) {
                break;
            }
            self.commit(Committer::write_ahead)?;
        }
        Ok(())
    }

    fn rejections_in(&self, layer: &Layer) -> u64 {
        let written = self.plugin.rejection_prefixes().flat_map(|prefix| {
            (layer.writes()).filter(|(key, value)| value.is_some() && key.starts_with(prefix))
        });
        written.count() as u64
    }

    fn commit(&mut self, write: fn(&mut Committer) -> Result<()>) -> Result<()> {
        // The layers would rest on writes that were lost.
        write(&mut self.state).inspect_err(|_| self.layers.clear())
    }

    fn stack(&self) -> Stack {
        let layers = self.layers.iter();
        layers.fold(self.state.stack(), |stack, (_, layer)| {
            stack.under(layer.clone())
        })
    }
}
