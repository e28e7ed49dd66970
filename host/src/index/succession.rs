//! Which generation serves, and how another takes its place. Swaps, rollbacks,
//! upgrades, deep reorgs and repairs all come to this.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use anyhow::{Context, Result, anyhow, bail, ensure};
use tracing::{info, warn};

use super::replay::{Ending, Purpose, Replay, Ticket};
use super::{Confirmed, Update, startup};
use crate::sandbox::Plugin;
use crate::status::Status;
use crate::store::{Chain, Database, Generation, Roster, Seat};

pub struct Succession {
    pub serving: Confirmed,
    roster: Roster,
    replay: Option<Replay>,
    database: Arc<Database>,
    status: Arc<Status>,
    indexer: Sender<Update>,
}

impl Succession {
    pub fn new(
        (serving, roster): (Confirmed, Roster),
        database: Arc<Database>,
        status: Arc<Status>,
        indexer: Sender<Update>,
    ) -> Self {
        Self {
            serving,
            roster,
            replay: None,
            database,
            status,
            indexer,
        }
    }

    /// At start, with what [`startup::successor`] found.
    pub fn resume(&mut self, successor: Result<Option<Plugin>>) -> Result<()> {
        match successor {
            Ok(Some(plugin)) => {
                info!(
                    "swapping to plugin {} {}",
                    plugin.manifest.name, plugin.manifest.version
                );
                self.status.want_prefixes(&plugin.prefixes);
                self.swap(&Ticket::new(Arc::new(plugin), Purpose::Swap));
                Ok(())
            }
            // An interrupted rebuild, which `mend` takes up again.
            Ok(None)
                if !self
                    .database
                    .chain()?
                    .map_or(Ok(true), |it| self.serving.is_sound(&it))? =>
            {
                Ok(())
            }
            Ok(None) => self.forget_candidate(),
            Err(error) => {
                warn!("the interrupted swap is given up: {error:#}");
                self.forget_candidate()
            }
        }
    }

    /// Its outcome goes to the ticket.
    pub fn swap(&mut self, ticket: &Arc<Ticket>) {
        if self
            .replay
            .as_ref()
            .is_some_and(|replay| replay.ticket.purpose == Purpose::Swap)
        {
            let _ = ticket.outcome.set(Err("another swap is under way".into()));
            return;
        }
        self.stop();
        let begun = self.begin(ticket, true);
        self.settle(ticket, begun);
    }

    /// Whether a reader has met damage that nothing is mending yet.
    pub fn needs_repair(&self) -> bool {
        self.replay.is_none() && self.serving.is_damaged()
    }

    /// Starts or ends a rebuild, as the state that serves needs.
    pub fn mend(&mut self, chain: &Chain) -> Result<()> {
        let is_sound = self.serving.is_sound(chain)?;
        match self.replay.as_ref().map(|replay| replay.ticket.purpose) {
            // The chain has come back.
            Some(Purpose::Rebuild) if is_sound => {
                self.stop();
                self.forget_candidate()
            }
            None if !is_sound => {
                warn!(
                    "{}; rebuilding the state from the archive",
                    self.serving.fault(chain)
                );
                let ticket = Ticket::new(self.serving.plugin().clone(), Purpose::Rebuild);
                self.begin(&ticket, true).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// Acts on a replay that has ended.
    pub fn collect(&mut self) {
        let Some(replay) = self.replay.take_if(|replay| replay.has_ended()) else {
            return;
        };
        let ticket = replay.ticket.clone();
        let outcome = replay.join().and_then(|ending| match ending {
            Ending::AtTip(confirmed) => self.switch(&ticket, *confirmed),
            Ending::Outdated => self.begin(&ticket, false),
            Ending::Cancelled => Err(anyhow!("it was cancelled")),
        });
        self.settle(&ticket, outcome);
    }

    /// Leaves the candidate in the roster, so that the next start resumes it.
    pub fn stop(&mut self) {
        if let Some(replay) = self.replay.take() {
            replay.stop();
        }
        self.status.set_replay(None);
    }

    /// Returns whether the ticket's plugin serves already.
    fn begin(&mut self, ticket: &Arc<Ticket>, may_reuse: bool) -> Result<bool> {
        let (plugin, chain) = (&ticket.plugin, self.chain()?);
        ensure!(
            chain.origin().prefixes.cover(&plugin.prefixes),
            plugin.lacks(chain.origin())
        );
        let serving = self.serving.generation().clone();
        if serving.identity == plugin.identity() && self.serving.is_sound(&chain)? {
            let id = serving.id;
            let switched = self.switch(ticket, self.open(ticket, serving)?);
            if switched.is_err() {
                // The candidate may have moved the generation that both share.
                let moved = self
                    .database
                    .generation(id)?
                    .context("the state has gone")?;
                self.serving =
                    Confirmed::open(self.database.clone(), self.serving.plugin().clone(), moved)?;
            }
            return switched;
        }

        let mut reusable = None;
        let seats = [&self.roster.candidate, &self.roster.previous]
            .into_iter()
            .flatten();
        for seat in seats.filter(|seat| may_reuse && seat.generation != serving.id) {
            let generation = self.database.generation(seat.generation)?;
            reusable = reusable.or(generation
                .filter(|it| it.identity == plugin.identity() && !self.database.is_damaged(it.id)));
        }
        let generation =
            reusable.map_or_else(|| self.database.create_generation(plugin.identity()), Ok)?;
        self.save(Roster {
            candidate: Some(self.seat(ticket, generation.id)?),
            ..self.roster.clone()
        })?;
        self.start_replay(ticket, self.open(ticket, generation)?)
    }

    fn start_replay(&mut self, ticket: &Arc<Ticket>, confirmed: Confirmed) -> Result<bool> {
        let shared = (self.database.clone(), self.status.clone());
        let replay = Replay::start(ticket.clone(), confirmed, shared, self.indexer.clone())?;
        self.replay = Some(replay);
        self.status.set_replay(Some(ticket.clone()));
        Ok(false)
    }

    /// Between two blocks, since only this thread moves the generation that serves.
    fn switch(&mut self, ticket: &Arc<Ticket>, mut confirmed: Confirmed) -> Result<bool> {
        let chain = self.chain()?;
        if !confirmed.fits(&chain)? {
            return self.begin(ticket, false);
        }
        confirmed.advance(&chain)?;
        // The archive has outgrown it meanwhile, and a switch now would lower the height.
        if confirmed.tip() != chain.tip()
            && confirmed.generation().id != self.serving.generation().id
        {
            return self.start_replay(ticket, confirmed);
        }
        let (active, previous) = (self.roster.active.clone(), self.roster.previous.clone());
        self.save(Roster {
            previous: match active.plugin_sha256 == ticket.plugin.sha256 {
                true => previous,
                false => Some(active),
            },
            active: self.seat(ticket, confirmed.generation().id)?,
            candidate: None,
        })?;
        confirmed.take_rejections();
        self.serving = confirmed;
        Ok(true)
    }

    fn settle(&mut self, ticket: &Ticket, outcome: Result<bool>) {
        let plugin = &ticket.plugin.manifest;
        let outcome = match outcome {
            Ok(false) => return,
            Ok(true) => {
                match ticket.purpose {
                    Purpose::Swap => info!("plugin {} {} is serving", plugin.name, plugin.version),
                    Purpose::Rebuild => info!("the rebuilt state is serving"),
                }
                Ok(())
            }
            Err(error) => {
                warn!(
                    "the replay with {} {} has ended: {error:#}",
                    plugin.name, plugin.version
                );
                if let Err(error) = self.forget_candidate() {
                    warn!("{error:#}");
                }
                Err(format!("{error:#}"))
            }
        };
        self.status.rebuilding.recovered("rebuilding has ended");
        self.status.set_replay(None);
        let _ = ticket.outcome.set(outcome);
    }

    fn forget_candidate(&mut self) -> Result<()> {
        self.save(Roster {
            candidate: None,
            ..self.roster.clone()
        })
    }

    fn seat(&self, ticket: &Ticket, generation: u32) -> Result<Seat> {
        match ticket.purpose {
            Purpose::Swap => startup::seat(&self.database, &ticket.plugin, generation),
            Purpose::Rebuild => Ok(Seat {
                generation,
                ..self.roster.active.clone()
            }),
        }
    }

    fn open(&self, ticket: &Ticket, generation: Generation) -> Result<Confirmed> {
        Confirmed::open(self.database.clone(), ticket.plugin.clone(), generation)
    }

    fn save(&mut self, roster: Roster) -> Result<()> {
        self.database.save_roster(&roster)?;
        self.roster = roster;
        Ok(())
    }

    fn chain(&self) -> Result<Chain> {
        match self.database.chain()? {
            Some(chain) => Ok(chain),
            None => bail!("the node has not answered yet, so there is nothing to replay"),
        }
    }
}
